package features

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/io/table"
)

// maxWord is the longest value, in bytes, that can be a category or a class.
const maxWord = 512

// A scalarProfile summarises single values before their type is known.
type scalarProfile struct {
	Integers, Reals, Times, Words int64

	Fractions bool            // some number is not whole
	Marks     cellparse.Marks // of all values together
	Spans     [readings]span

	Sample     sketch.Sample[cellparse.Value] // of the values that are not missing, by row
	Distinct   sketch.Sample[bool]            // of the integers, by value
	Vocabulary sketch.Counter                 // of the words
	Keys       sketch.Counter                 // of the whole numbers, if the column names things
}

func (c *columnProfile) addScalars(o Options, reader *cellparse.Reader, column arrow.Array, rows []row, share budget) {
	keyed := c.Asked == "" && (namesThings(c.Name) || c.Meaning != table.Undeclared)
	if c.Asked == TypeCategory || slices.Contains(o.Recount, c.Name) {
		share.words = maxVocabulary
	} else if !namesThings(c.Name) {
		share.words = min(share.words, usualVocabulary)
	}
	c.Scalars.limit(share)
	c.Literals.limit(share)
	c.Durations.limit(share)
	if o.holdsWords(c.Meaning) {
		c.Literals.addLiterals(reader, column, rows)
	}
	if c.Asked == TypeCategory || c.Asked == "" && c.Meaning == table.DeclaredCategory && !cellparse.IsText(column.DataType()) {
		c.Scalars.addCategories(reader, column, rows)
		return
	}
	if !keyed && (c.Asked == "" || c.Asked == TypeNumber) && c.Scalars.addFloats(reader, column, rows) {
		return
	}
	var vector []float32
	var array cellparse.Array
	var text textBuffer
	for _, r := range rows {
		v := reader.Read(cellparse.At(column, r.index))
		if duration, ok := cellparse.AsDuration(v); ok {
			c.Durations.add(r.key, duration)
		}
		switch {
		case v.Kind == cellparse.Missing:
		case c.Asked == TypeDate:
			v = cellparse.AsTime(v)
		case c.Asked == TypeText:
			c.Text.add(r.key, text.of(v))
		case v.Kind != cellparse.Word:
			if keyed {
				c.Scalars.addKey(r.key, v, &text)
			}
		case c.Asked != "" && c.Asked != TypeVector && c.Asked != TypeSequence:
		case isNested(v.Text) && c.Arrays.addCell(reader, &array, column, r):
			continue
		default:
			var isList bool
			if vector, isList = listIn(reader, vector, column, r.index, v); isList {
				c.Vectors.add(r.key, vector, share)
				continue
			}
			if mayBeSentence(v.Text) {
				c.Text.add(r.key, v.Text)
			}
		}
		c.Scalars.add(r.key, v)
	}
}

// addFloats is the short way for a column of floats. Once a fraction has been seen,
// most cells only widen the span. It reports false for any other column.
func (p *scalarProfile) addFloats(reader *cellparse.Reader, column arrow.Array, rows []row) bool {
	if column.NullN() > 0 || reader.HasSentinels() {
		return false
	}
	switch floats := column.(type) {
	case *array.Float32:
		addFloats(p, column, floats.Float32Values(), rows)
	case *array.Float64:
		addFloats(p, column, floats.Float64Values(), rows)
	default:
		return false
	}
	return true
}

func addFloats[T float32 | float64](p *scalarProfile, column arrow.Array, values []T, rows []row) {
	span := &p.Spans[settled]
	for _, r := range rows {
		if x := float64(values[r.index]); p.Fractions && span.Low <= x && x <= span.High && span.Count > 0 && !p.Sample.Wants(r.key) {
			p.Reals++
			span.Count++
		} else {
			p.add(r.key, cellparse.At(column, r.index))
		}
	}
}

// listIn reads the word v, the cell of that row, if it spells a list of numbers.
func listIn(reader *cellparse.Reader, buffer []float32, column arrow.Array, row int, v cellparse.Value) ([]float32, bool) {
	if v.Text[0] != '[' {
		return buffer, false
	}
	vector, _, err := reader.Vector(buffer, column, row)
	return vector, err == nil
}

// addLiterals adds the words that reader takes as missing.
func (p *scalarProfile) addLiterals(reader *cellparse.Reader, column arrow.Array, rows []row) {
	for _, r := range rows {
		if v := cellparse.At(column, r.index); v.Kind == cellparse.Word && reader.IsMissingWord(v.Text) {
			p.add(r.key, v)
		}
	}
}

// addCategories takes every value as a word.
func (p *scalarProfile) addCategories(reader *cellparse.Reader, column arrow.Array, rows []row) {
	var text textBuffer
	for _, r := range rows {
		if v := reader.Read(cellparse.PreciseAt(column, r.index)); v.Kind != cellparse.Missing {
			p.add(r.key, cellparse.Value{Kind: cellparse.Word, Text: text.of(v)})
		}
	}
}

func (p *scalarProfile) limit(share budget) {
	p.Sample.Limit(share.sample)
	p.Distinct.Limit(share.sample / 4)
	p.Vocabulary.Limit(share.words)
	p.Keys.Limit(share.words)
}

func (p *scalarProfile) add(key uint64, v cellparse.Value) {
	switch v.Kind {
	case cellparse.Missing:
		return
	case cellparse.Word:
		p.Words++
		// JSON could not store invalid UTF-8.
		if len(v.Text) <= maxWord && utf8.ValidString(v.Text) {
			p.Vocabulary.Add(key, cellparse.Key(v.Text), 0)
		}
	case cellparse.Time:
		p.Times++
	case cellparse.Integer:
		p.Integers++
		// Repeats among small integers, like pixels, show in Sample already.
		if p.Reals == 0 && math.Abs(v.Number) > math.MaxUint8 {
			p.Distinct.Add(mix.Hash(math.Float64bits(v.Number)), true)
		}
	case cellparse.Real:
		p.Reals++
		p.Fractions = p.Fractions || v.Number != math.Trunc(v.Number) && readingOf(v) == settled
	}
	p.Marks |= v.Marks
	if v.IsNumber() && !math.IsInf(v.Number, 0) {
		p.Spans[readingOf(v)].add(v.Number)
	}
	if p.Sample.Wants(key) {
		v.Text = strings.Clone(v.Text[:min(len(v.Text), maxWord+1)])
		p.Sample.AddNew(key, v)
	}
}

func (p *scalarProfile) merge(q *scalarProfile) {
	p.Integers += q.Integers
	p.Reals += q.Reals
	p.Times += q.Times
	p.Words += q.Words
	p.Fractions = p.Fractions || q.Fractions
	p.Marks |= q.Marks
	for i := range p.Spans {
		p.Spans[i].merge(q.Spans[i])
	}
	p.Sample.Merge(&q.Sample)
	p.Distinct.Merge(&q.Distinct)
	p.Vocabulary.Merge(&q.Vocabulary)
	p.Keys.Merge(&q.Keys)
}

// with returns the profile of p's and q's values together, and leaves both as they were.
func (p *scalarProfile) with(q *scalarProfile) scalarProfile {
	var both scalarProfile
	both.merge(p)
	both.merge(q)
	return both
}

func (p *scalarProfile) numbers() int64 { return p.Integers + p.Reals }

func (p *scalarProfile) present() int64 { return p.numbers() + p.Times + p.Words }

// span returns the range of the numbers once their spelling is known.
func (p *scalarProfile) span(s Spelling) span {
	var all span
	for r, part := range p.Spans {
		if s.groups(reading(r), false) {
			part.Low, part.High = cellparse.Value{Number: part.Low}.Grouped(), cellparse.Value{Number: part.High}.Grouped()
		}
		all.merge(part)
	}
	return all
}

// variety counts the sampled values that keep accepts, and the distinct ones among them.
func (p *scalarProfile) variety(keep func(cellparse.Value) bool) (total, distinct int64) {
	seen := map[cellparse.Value]bool{}
	for _, item := range p.Sample.Items() {
		if v := item.Value; keep(v) {
			total += item.Count
			seen[v] = true
		}
	}
	return total, int64(len(seen))
}

// mostly reports whether the n values that keep accepts make the column's type:
// nearly all are such, or they vary while the others are a placeholder or two.
func (p *scalarProfile) mostly(n int64, keep func(cellparse.Value) bool) bool {
	if n == 0 || 5*n >= 4*p.present() {
		return n > 0
	}
	_, kinds := p.variety(keep)
	_, others := p.variety(func(v cellparse.Value) bool { return !keep(v) })
	return kinds > 10 && others <= 2
}

// example returns a value that keep accepts, for a message.
func (p *scalarProfile) example(keep func(cellparse.Value) bool) string {
	for _, item := range p.Sample.Items() {
		if keep(item.Value) {
			return quote(item.Value.String())
		}
	}
	words, _ := p.Vocabulary.Words()
	if len(words) > 0 && keep(cellparse.Value{Kind: cellparse.Word, Text: words[0].Text}) {
		return quote(words[0].Text)
	}
	return "some"
}

func anyValue(cellparse.Value) bool { return true }

func isTime(v cellparse.Value) bool { return v.Kind == cellparse.Time }

func notNumber(v cellparse.Value) bool { return !v.IsNumber() }

func marked(marks cellparse.Marks) func(cellparse.Value) bool {
	return func(v cellparse.Value) bool { return v.Marks.Has(marks) }
}
