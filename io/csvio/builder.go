package csvio

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

// A batch ends at either bound.
const (
	batchRows  = 8192
	batchBytes = 2 << 20
)

// A column is the two buffers of an Arrow string array.
type column struct {
	data    []byte
	offsets []int32
}

// A builder gathers rows into a batch, with no allocation for each cell.
type builder struct {
	schema  *arrow.Schema
	columns []column
	origins []table.Origin
	lines   []int64
	rejects []table.Reject
	held    int
}

func newBuilder(schema *arrow.Schema) *builder {
	b := &builder{schema: schema, columns: make([]column, schema.NumFields())}
	for i := range b.columns {
		b.columns[i].offsets = []int32{0}
	}
	return b
}

func (b *builder) add(s *scanner, origin table.Origin) {
	// Most cells are short. Copying a fixed 16 bytes, of which the next cell
	// overwrites the excess, takes two instructions where append makes a call.
	const short = 16
	text := s.text[:cap(s.text)]
	for i, cell := range s.cells[:len(b.columns)] {
		c := &b.columns[i]
		at, from, n := len(c.data), int(cell.from), int(cell.to-cell.from)
		if n <= short && at+short <= cap(c.data) && from+short <= len(text) {
			chunk := [short]byte(text[from : from+short])
			*(*[short]byte)(c.data[at : at+short]) = chunk
			c.data = c.data[:at+n]
		} else {
			c.data = append(c.data, text[from:from+n]...)
		}
		c.offsets = append(c.offsets, int32(at+n))
	}
	b.origins = append(b.origins, origin)
	b.lines = append(b.lines, s.line)
	b.held += len(s.text) + len(b.columns)
}

func (b *builder) empty() bool { return len(b.origins)+len(b.rejects) == 0 }

func (b *builder) full() bool {
	return len(b.origins)+len(b.rejects) >= batchRows || b.held >= gather.Widened(batchBytes, len(b.columns))
}

// batch hands over the buffers. After a full batch it makes new ones a little
// larger, which the next batch then seldom outgrows.
func (b *builder) batch() table.Batch {
	rows, more := len(b.origins), b.full()
	roomFor := func(n int) int {
		if more {
			return n + n/8 + 16
		}
		return 1
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(c.offsets)), memory.NewBufferBytes(c.data)}
		arrays[i] = array.NewStringData(array.NewData(arrow.BinaryTypes.String, rows, buffers, nil, 0, 0))
		b.columns[i] = column{data: make([]byte, 0, roomFor(len(c.data))), offsets: make([]int32, 1, roomFor(rows))}
	}
	batch := table.Batch{Record: array.NewRecordBatch(b.schema, arrays, int64(rows)), Origins: b.origins, Rejects: b.rejects}.WithLines(b.lines)
	b.origins, b.lines = make([]table.Origin, 0, roomFor(rows)), make([]int64, 0, roomFor(rows))
	b.rejects, b.held = nil, 0
	return batch
}
