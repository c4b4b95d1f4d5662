// Package ipccheck vets the counts in Arrow's metadata. The library allocates by
// them unseen, so one damaged byte could ask for all memory, which no recover
// survives. An offset that leads outside the metadata panics, as it does there.
package ipccheck

import (
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Places of fields, and values of unions, in Schema.fbs, Message.fbs and File.fbs.
const (
	messageKind, messageHeader, messageMetadata        = 6, 8, 12
	footerSchema, footerDictionaries, footerMetadata   = 6, 8, 12
	schemaFields, schemaMetadata                       = 6, 8
	fieldKind, fieldType, fieldChildren, fieldMetadata = 8, 10, 14, 16
	unionIDs, dictionaryBatch, batchVariadicCounts     = 6, 6, 12
	dictionaryKind, batchKind, unionTypeKind           = 2, 3, 14
	fieldDictionary, dictionaryID                      = 12, 4
	binaryViewKind, stringViewKind                     = 23, 24
)

const maxDepth = 128

var errCounts = errors.New("its metadata is damaged")

// A File checks the metadata of one file or stream, whose schema must come first.
// Its zero value is ready.
type File struct {
	// The library reads a count of buffers for each column of views, even past the
	// end of their list. These say how many a batch, and each dictionary, must have.
	views           int
	dictionaryViews map[int64]int
}

// A checker counts items, of which each takes at least a byte.
type checker struct {
	*File
	left int64
}

func (f *File) start(data []byte) (*checker, flatbuffers.Table) {
	if f.dictionaryViews == nil {
		f.dictionaryViews = map[int64]int{}
	}
	return &checker{f, int64(len(data))}, flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
}

func (c *checker) spend(n int64) bool {
	if n < 0 || n > c.left {
		c.left = -1
	} else {
		c.left -= n
	}
	return c.left >= 0
}

func (c *checker) err() error {
	if c.left < 0 {
		return errCounts
	}
	return nil
}

// vector returns the place and length of a vector, which is empty once the counts are wrong.
func (c *checker) vector(t flatbuffers.Table, slot flatbuffers.VOffsetT) (at, n flatbuffers.UOffsetT) {
	o := flatbuffers.UOffsetT(t.Offset(slot))
	if o == 0 || !c.spend(int64(t.VectorLen(o))) {
		return 0, 0
	}
	return t.Vector(o), flatbuffers.UOffsetT(t.VectorLen(o))
}

func visit(t flatbuffers.Table, slot flatbuffers.VOffsetT, use func(flatbuffers.Table)) {
	if o := flatbuffers.UOffsetT(t.Offset(slot)); o != 0 {
		use(flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(o + t.Pos)})
	}
}

// Message checks a message's metadata, without its prefix.
func (f *File) Message(data []byte) error {
	c, message := f.start(data)
	c.vector(message, messageMetadata)
	visit(message, messageHeader, func(header flatbuffers.Table) {
		switch message.GetByteSlot(messageKind, 0) {
		case dictionaryKind:
			visit(header, dictionaryBatch, func(batch flatbuffers.Table) {
				c.batch(batch, f.dictionaryViews[header.GetInt64Slot(dictionaryID, 0)])
			})
		case batchKind:
			c.batch(header, f.views)
		default:
			c.schema(header)
		}
	})
	return c.err()
}

// Footer checks a file's footer, and returns the offsets of its dictionaries.
func (f *File) Footer(data []byte) (dictionaries []int64, err error) {
	const blockBytes = 24
	c, footer := f.start(data)
	c.vector(footer, footerMetadata)
	visit(footer, footerSchema, c.schema)
	at, n := c.vector(footer, footerDictionaries)
	for i := range n {
		dictionaries = append(dictionaries, footer.GetInt64(at+blockBytes*i))
	}
	return dictionaries, c.err()
}

func (c *checker) batch(batch flatbuffers.Table, views int) {
	at, n := c.vector(batch, batchVariadicCounts)
	if batch.Offset(batchVariadicCounts) != 0 && int(n) < views {
		c.left = -1
	}
	for i := range n {
		c.spend(batch.GetInt64(at + 8*i))
	}
}

func (c *checker) schema(schema flatbuffers.Table) {
	c.vector(schema, schemaMetadata)
	c.views = max(c.views, c.fields(schema, schemaFields, 0))
}

// fields returns how many columns of views they put in a batch.
func (c *checker) fields(parent flatbuffers.Table, slot flatbuffers.VOffsetT, depth int) (views int) {
	if depth > maxDepth {
		c.left = -1
	}
	at, n := c.vector(parent, slot)
	for i := range n {
		field := flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(at + 4*i)}
		c.vector(field, fieldMetadata)
		if field.GetByteSlot(fieldKind, 0) == unionTypeKind {
			visit(field, fieldType, func(union flatbuffers.Table) { c.vector(union, unionIDs) })
		}
		own := c.fields(field, fieldChildren, depth+1)
		if kind := field.GetByteSlot(fieldKind, 0); kind == binaryViewKind || kind == stringViewKind {
			own = 1
		}
		visit(field, fieldDictionary, func(encoding flatbuffers.Table) {
			id := encoding.GetInt64Slot(dictionaryID, 0)
			c.dictionaryViews[id], own = max(c.dictionaryViews[id], own), 0
		})
		views += own
	}
	return views
}
