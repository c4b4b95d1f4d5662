package features

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/twmb/murmur3"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	// The most values of a category: one that is asked for, one that names things,
	// and any other, which is more often a row's id that would be counted in vain.
	maxVocabulary, idVocabulary, usualVocabulary = 2_000_000, 250_000, 65_000
	// maxOneHot is the most values that a category has without an embedding.
	maxOneHot = 64
)

func (d *decider) decideCategory(c *columnProfile) (Column, error) {
	p := &c.Scalars
	words, exact := p.values()
	overflowed := p.Vocabulary.Trimmed || p.Keys.Trimmed
	unique := c.Asked == "" && nearlyAllSingle(words) && (!overflowed || !p.repeats())
	if unique && p.Words == 0 && c.Meaning == table.DeclaredText {
		return Column{}, unusable("strings of digits that differ in nearly every row; set data.columns to number or category to use them")
	}
	if unique {
		return Column{}, unusable("text that differs in nearly every row; set data.columns to text or category to use it")
	}
	column := Column{Type: TypeCategory, Indicator: p.present()+c.Vectors.Lists < d.Rows, Pooled: !exact, Names: c.Names}
	if len(words) == 1 && words[0].Count == d.Rows {
		return Column{}, errConstant
	}
	least := leastCount(words)
	switch {
	case overflowed && p.Vocabulary.Size == maxVocabulary:
		// The values that were met first are the commonest. The others are not known to be rare, so they are not pooled.
		least, column.Buckets = 1, int(min(max(p.distinct()-int64(len(words)), maxOneHot), maxVocabulary))
	case overflowed && p.repeats():
		d.spec.Undercounted = append(d.spec.Undercounted, c.Name)
	}
	for _, w := range words {
		if w.Count < least || len(column.Vocabulary) == maxVocabulary {
			column.Pooled = true
			break
		}
		column.Vocabulary = append(column.Vocabulary, w.Text)
	}
	if len(column.Vocabulary) == 0 {
		return Column{}, unusable("text in which no short value repeats")
	}
	column.Pooled = column.Pooled && column.Buckets == 0
	slices.Sort(column.Vocabulary)
	column.Embedded = len(column.Vocabulary) > maxOneHot
	if others := p.numbers() + p.Times; 4*others >= p.present() && p.Words > 0 && !p.hasKeys() && c.Meaning != table.DeclaredCategory {
		d.warn("column %q mixes %d words, such as %s, with %d numbers or dates, and is taken as categories "+
			"(set data.columns.%s to number or date to count the words as missing)",
			c.Name, p.Words, p.example(func(v cellparse.Value) bool { return v.Kind == cellparse.Word }), others, c.Name)
	}
	return column, nil
}

// leastCount is how often a value must come to be kept. Among many, the network could only
// memorise one that it sees once, and those pooled stand for new ones. But where nearly all of very many repeat, all are kept.
func leastCount(words []sketch.Word) int64 {
	const veryMany = 10_000
	nearlyAllRepeat := len(words) >= veryMany && words[len(words)*9/10].Count > 1
	return int64(1 + bit(len(words) > maxOneHot && !nearlyAllRepeat))
}

// bucketOf gives the index of a value that is not in the vocabulary. ONNX Runtime has the same hash.
func (c *Column) bucketOf(key string) uint32 {
	return uint32(1+len(c.Vocabulary)) + murmur3.StringSum32(key)%uint32(c.Buckets)
}

// values returns the column's values as words, the most frequent first. Dates,
// and numbers that are not keys, were not counted by value, so they come from the sample.
func (p *scalarProfile) values() (words []sketch.Word, exact bool) {
	words, exact = p.Vocabulary.Words()
	counts := map[string]int64{}
	var sampled int64
	keyed := p.hasKeys()
	if keyed {
		keys, all := p.Keys.Words()
		words, exact, sampled = append(words, keys...), exact && all, p.numbers()
	}
	for _, item := range p.Sample.Items() {
		if v := item.Value; (isTime(v) || v.IsNumber() && !keyed) && len(v.Text) <= maxWord && utf8.ValidString(v.Text) {
			counts[cellparse.Key(v.String())] += item.Count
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

// oneHotWidth is the column's part of the feature vector. Index 0 has no place
// there: it is all zeros, not a weight that was never trained.
func (c *Column) oneHotWidth() int {
	if c.Embedded {
		return 0
	}
	return c.Levels() - 1
}

func (e *encoder) encodeCategories(s slot, column arrow.Array) {
	var text textBuffer
	var unseen int64
	stored, _ := column.(*array.String)
	for row := range e.rows {
		var index uint32
		if stored != nil && stored.IsValid(row) {
			index = s.indices[stored.Value(row)] // Most cells are spelled as their value is.
		}
		var v cellparse.Value
		if index == 0 {
			v = cellparse.PreciseAt(column, row)
			word := text.of(v)
			if index = s.indices[word]; index == 0 {
				index = s.indices[cellparse.Key(word)]
			}
		}
		bin := s.bins[index]
		switch {
		case index != 0:
		case e.reader.Read(v).Kind == cellparse.Missing:
			index, bin = uint32(bit(s.Indicator)*(s.Levels()-1)), missingBin
		case s.Buckets > 0:
			index = s.bucketOf(cellparse.Key(text.of(v)))
		default:
			unseen++
		}
		e.counts[bin]++
		order.PutUint32(e.at(row, s), index)
	}
	count(&e.out.Unseen, s.Name, unseen)
}
