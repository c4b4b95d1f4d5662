package features

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
	"github.com/gradbeam/gradbeam/internal/features/sketch"
	"github.com/gradbeam/gradbeam/internal/mix"
)

// maxWord is the longest value, in bytes, that can be a category or a class.
const maxWord = 512

// A scalarProfile summarises single values before their type is known.
type scalarProfile struct {
	Integers, Reals, Times, Words int64

	Fractions bool       // some number is not whole
	Marks     cell.Marks // of all values together
	Spans     [readings]span

	Sample     sketch.Sample[cell.Value] // of the values that are not missing, by row
	Distinct   sketch.Sample[bool]       // of the integers, by value
	Vocabulary sketch.Counter            // of the words
}

// A span is the exact range of some finite numbers.
type span struct {
	Count     int64
	Low, High float64
}

func (s *span) add(x float64) {
	if s.Count == 0 || x < s.Low {
		s.Low = x
	}
	if s.Count == 0 || x > s.High {
		s.High = x
	}
	s.Count++
}

func (s *span) merge(t span) {
	if t.Count > 0 {
		s.add(t.Low)
		s.add(t.High)
		s.Count += t.Count - 2
	}
}

func (c *columnProfile) addScalars(reader *cell.Reader, column arrow.Array, rows []row, share budget) {
	c.Scalars.limit(share)
	if c.Asked == typeCategory {
		c.Scalars.addCategories(reader, column, rows)
		return
	}
	var vector []float32
	for _, r := range rows {
		v := reader.Read(cell.At(column, r.index))
		if c.Asked == typeDate {
			v = cell.AsTime(v)
		}
		if v.Kind == cell.Word && v.Text[0] == '[' && c.Asked == "" {
			var err error
			if vector, _, err = reader.Vector(vector, column, r.index); err == nil {
				c.Vectors.add(r.key, vector, share)
				continue
			}
		}
		c.Scalars.add(r.key, v)
	}
}

// addCategories takes every value as a word.
func (p *scalarProfile) addCategories(reader *cell.Reader, column arrow.Array, rows []row) {
	var text textBuffer
	for _, r := range rows {
		if v := reader.Read(cell.PreciseAt(column, r.index)); v.Kind != cell.Missing {
			p.add(r.key, cell.Value{Kind: cell.Word, Text: text.of(v)})
		}
	}
}

func (p *scalarProfile) limit(share budget) {
	p.Sample.Limit(share.sample)
	p.Distinct.Limit(share.sample / 4)
	p.Vocabulary.Limit(share.words)
}

func (p *scalarProfile) add(key uint64, v cell.Value) {
	switch v.Kind {
	case cell.Missing:
		return
	case cell.Word:
		p.Words++
		// JSON could not store invalid UTF-8.
		if p.Vocabulary.Wants(key) && len(v.Text) <= maxWord && utf8.ValidString(v.Text) {
			p.Vocabulary.Add(key, cell.Key(v.Text), 0)
		}
	case cell.Time:
		p.Times++
	case cell.Integer:
		p.Integers++
		// Repeats among small integers, like pixels, show in Sample already.
		if p.Reals == 0 && math.Abs(v.Number) > math.MaxUint8 {
			p.Distinct.Add(mix.Hash(math.Float64bits(v.Number)), true)
		}
	case cell.Real:
		p.Reals++
		p.Fractions = p.Fractions || v.Number != math.Trunc(v.Number) && readingOf(v) == settled
	}
	p.Marks |= v.Marks
	if v.IsNumber() && !math.IsInf(v.Number, 0) {
		p.Spans[readingOf(v)].add(v.Number)
	}
	if p.Sample.Wants(key) {
		v.Text = strings.Clone(v.Text[:min(len(v.Text), maxWord+1)])
		p.Sample.Add(key, v)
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
}

func (p *scalarProfile) numbers() int64 { return p.Integers + p.Reals }

func (p *scalarProfile) present() int64 { return p.numbers() + p.Times + p.Words }

// span returns the range of the numbers once their spelling is known.
func (p *scalarProfile) span(s Spelling) span {
	var all span
	for r, part := range p.Spans {
		if s.groups(reading(r), false) {
			part.Low, part.High = cell.Value{Number: part.Low}.Grouped(), cell.Value{Number: part.High}.Grouped()
		}
		all.merge(part)
	}
	return all
}

// variety counts the sampled values that keep accepts, and the distinct ones among them.
func (p *scalarProfile) variety(keep func(cell.Value) bool) (total, distinct int64) {
	seen := map[cell.Value]bool{}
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
func (p *scalarProfile) mostly(n int64, keep func(cell.Value) bool) bool {
	if n == 0 || 5*n >= 4*p.present() {
		return n > 0
	}
	_, kinds := p.variety(keep)
	_, others := p.variety(func(v cell.Value) bool { return !keep(v) })
	return kinds > 10 && others <= 2
}

// example returns a value that keep accepts, for a message.
func (p *scalarProfile) example(keep func(cell.Value) bool) string {
	for _, item := range p.Sample.Items() {
		if keep(item.Value) {
			return quote(item.Value.String())
		}
	}
	words, _ := p.Vocabulary.Words()
	if len(words) > 0 && keep(cell.Value{Kind: cell.Word, Text: words[0].Text}) {
		return quote(words[0].Text)
	}
	return "some"
}

func isTime(v cell.Value) bool { return v.Kind == cell.Time }

func notNumber(v cell.Value) bool { return !v.IsNumber() }

func marked(marks cell.Marks) func(cell.Value) bool {
	return func(v cell.Value) bool { return v.Marks.Has(marks) }
}
