package features

import (
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
)

// The sizes of a record's parts.
const (
	numberBytes = 4
	indexBytes  = 4
)

// A layout is a Spec worked out for use: where each column lies in a record,
// and the tables in which words are looked up.
type layout struct {
	size    int // bytes in a record
	numbers int // the float32s that a record starts with
	width   int // those and the one-hot categories: the length of the feature vector
	raw     bool
	tails   bool
	slots   []slot
	images  []string
	truths  int          // where they begin, unless the Spec is plain
	classes []classIndex // of each label that is a column
	reader  *cellparse.Reader
	// tokenizer gives nil where vocabularies were fitted.
	tokenizer func() (*tokenizer.Tokenizer, error)
}

// A slot is a column's place in a record.
type slot struct {
	*Column
	offset int
	*lookups
}

type lookups struct {
	// indices numbers Vocabulary from 1. Training reads only records, so it is made on demand.
	indices map[string]uint32
	once    sync.Once
	bins    []uint8 // by index
	edges   edges
	// alsoMissing are the words that count as missing even if Vocabulary has them.
	alsoMissing []string
}

func newSlot(c *Column) slot {
	return slot{Column: c, lookups: &lookups{edges: newEdges(c.Usual.Edges)}}
}

// withIndices returns s, ready to look words up.
func (s slot) withIndices() slot {
	s.once.Do(func() {
		s.indices, s.bins = make(map[string]uint32, len(s.Vocabulary)), s.categoryBins()
		for i, word := range s.Vocabulary {
			s.indices[word] = uint32(i + 1)
		}
		for _, word := range s.alsoMissing {
			delete(s.indices, word)
		}
	})
	return s
}

func (s *Spec) layout() *layout {
	s.once.Do(func() { s.compiled = newLayout(s) })
	return s.compiled
}

// Images names the columns of images.
func (s *Spec) Images() []string { return s.layout().images }

func newLayout(s *Spec) *layout {
	l := &layout{raw: s.Raw, reader: cellparse.NewReader(slices.Concat(s.Missing, s.AlsoMissing))}
	l.tokenizer = sync.OnceValues(func() (t *tokenizer.Tokenizer, err error) {
		if s.Tokenizer != "" {
			t, err = tokenizer.Parse([]byte(s.Tokenizer))
		}
		return t, err
	})
	for i := range s.Columns {
		l.slots = append(l.slots, newSlot(&s.Columns[i]))
		l.slots[i].alsoMissing = s.AlsoMissing
		l.slots[i].offset = l.numbers * numberBytes
		l.numbers += s.Columns[i].numbers()
	}
	l.size, l.width = l.numbers*numberBytes, l.numbers
	for i := range l.slots {
		switch slot := &l.slots[i]; slot.Type {
		case TypeCategory:
			slot.offset = l.size
			l.size += indexBytes
			l.width += slot.oneHotWidth()
		case TypeVector:
			if slot.Sparse != nil {
				slot.offset, l.tails = l.size, true
				l.size += 2 * indexBytes
			}
		case TypeText:
			slot.offset = l.size
			l.size += indexBytes * slot.Text.Length
		case TypeSequence, TypeTensor:
			slot.offset = l.size
			l.size += numberBytes * slot.floats()
		}
	}
	for i := range l.slots {
		if slot := &l.slots[i]; slot.Type == TypeImage {
			slot.offset = l.size
			l.size += slot.Image.Size()
			l.images = append(l.images, slot.Name)
		}
	}
	for _, label := range s.Labelled() {
		l.classes = append(l.classes, newClassIndex(label.Classes))
	}
	if l.truths = l.size; !s.IsPlain() {
		l.size += numberBytes * s.Truths()
	}
	l.size += indexBytes * bit(l.tails)
	return l
}
