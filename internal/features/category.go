package features

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
	"github.com/gradbeam/gradbeam/internal/features/sketch"
)

const (
	// maxVocabulary keeps a category's indices within a uint16.
	maxVocabulary = 65000
	// maxOneHot is the most values that a category has without an embedding.
	maxOneHot = 64
)

func (d *decider) decideCategory(c *columnProfile) (Column, error) {
	p := &c.Scalars
	words, exact := p.values()
	if c.Asked == "" && p.isUnique(words, exact) {
		return Column{}, unusable("text that differs in nearly every row; set data.columns to category to use it")
	}
	column := Column{Type: typeCategory, Indicator: p.present()+c.Vectors.Lists < d.Rows, Pooled: !exact}
	if len(words) == 1 && words[0].Count == d.Rows {
		return Column{}, errConstant
	}
	for _, w := range words {
		// The network could only memorise a value that it sees once.
		if len(words) > maxOneHot && w.Count < 2 || len(column.Vocabulary) == maxVocabulary {
			column.Pooled = true
			break
		}
		column.Vocabulary = append(column.Vocabulary, w.Text)
	}
	if len(column.Vocabulary) == 0 {
		return Column{}, unusable("text in which no short value repeats")
	}
	slices.Sort(column.Vocabulary)
	column.Embedded = len(column.Vocabulary) > maxOneHot
	if others := p.numbers() + p.Times; 4*others >= p.present() {
		d.warn("column %q mixes %d words, such as %s, with %d numbers or dates, and is taken as categories "+
			"(set data.columns.%s to number or date to count the words as missing)",
			c.Name, p.Words, p.example(func(v cell.Value) bool { return v.Kind == cell.Word }), others, c.Name)
	}
	return column, nil
}

// values returns the column's values as words, the most frequent first. Numbers
// and dates were not counted by value, so they come from the sample.
func (p *scalarProfile) values() (words []sketch.Word, exact bool) {
	words, exact = p.Vocabulary.Words()
	counts := map[string]int64{}
	var sampled int64
	for _, item := range p.Sample.Items() {
		if v := item.Value; v.Kind != cell.Word && len(v.Text) <= maxWord && utf8.ValidString(v.Text) {
			counts[cell.Key(v.String())] += item.Count
			sampled += item.Count
		}
	}
	for _, w := range words {
		counts[w.Text] += w.Count
	}
	words = words[:0]
	for text, n := range counts {
		words = append(words, sketch.Word{Text: text, Count: n})
	}
	sketch.SortWords(words)
	return words, exact && sampled == p.numbers()+p.Times
}

// isUnique reports whether nearly every row has a value of its own, given what
// values returned.
func (p *scalarProfile) isUnique(words []sketch.Word, exact bool) bool {
	total, distinct := p.present(), int64(len(words))
	if !exact {
		total, distinct = p.variety(func(cell.Value) bool { return true })
	}
	return total > 2 && 20*distinct >= 19*total
}

// oneHotWidth is the column's part of the feature vector. Index 0 has no place
// there: it is all zeros, not a weight that was never trained.
func (c *Column) oneHotWidth() int {
	if c.Embedded {
		return 0
	}
	return c.levels() - 1
}

func indexVocabulary(vocabulary []string) map[string]uint16 {
	indices := make(map[string]uint16, len(vocabulary))
	for i, word := range vocabulary {
		indices[word] = uint16(i + 1)
	}
	return indices
}

func (e *encoder) encodeCategories(s slot, column arrow.Array) {
	var text textBuffer
	var unseen int64
	for row := range e.rows {
		v := cell.PreciseAt(column, row)
		index, known := s.indices[cell.Key(text.of(v))]
		switch {
		case known:
		case e.reader.Read(v).Kind != cell.Missing:
			unseen++
		case s.Indicator:
			index = uint16(s.levels() - 1)
		}
		order.PutUint16(e.at(row, s), index)
	}
	count(&e.out.Unseen, s.Name, unseen)
}
