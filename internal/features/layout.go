package features

import "github.com/gradbeam/gradbeam/internal/features/cell"

// The sizes of a record's parts.
const (
	numberBytes = 4
	indexBytes  = 2
)

// A layout is a Spec worked out for use: where each column lies in a record,
// and the tables in which words are looked up.
type layout struct {
	size    int // bytes in a record
	numbers int // the float32s that a record starts with
	width   int // those and the one-hot categories: the length of the feature vector
	slots   []slot
	classes classIndex
	reader  *cell.Reader
}

// A slot is a column's place in a record.
type slot struct {
	*Column
	offset  int
	indices map[string]uint16 // of a category's values
}

func (s *Spec) layout() *layout {
	s.once.Do(func() { s.compiled = newLayout(s) })
	return s.compiled
}

func newLayout(s *Spec) *layout {
	l := &layout{classes: newClassIndex(s.Label.Classes), reader: cell.NewReader(s.Missing)}
	for i := range s.Columns {
		l.slots = append(l.slots, slot{Column: &s.Columns[i], offset: l.numbers * numberBytes})
		l.numbers += s.Columns[i].numbers()
	}
	l.size, l.width = l.numbers*numberBytes, l.numbers
	for i := range l.slots {
		if slot := &l.slots[i]; slot.Type == typeCategory {
			slot.offset, slot.indices = l.size, indexVocabulary(slot.Vocabulary)
			l.size += indexBytes
			l.width += slot.oneHotWidth()
		}
	}
	for i := range l.slots {
		if slot := &l.slots[i]; slot.Type == typeImage {
			slot.offset = l.size
			l.size += slot.Image.Size()
		}
	}
	return l
}
