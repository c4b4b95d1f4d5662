package features

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
	"github.com/gradbeam/gradbeam/internal/features/sketch"
)

// idName matches id, user_id and PassengerId, and pandas' name for its index.
var idName = regexp.MustCompile(`(?i:(^|[ _.-])id|^(|index|idx|key|row|unnamed: 0))$|[a-z](Id|ID)$`)

// isBoolean reports whether the column holds only 0, 1 and words for them.
func (p *scalarProfile) isBoolean() bool {
	s := p.span(Spelling{})
	if p.Times > 0 || p.Fractions || s.Count < p.numbers() || s.Low < 0 || s.High > 1 {
		return false
	}
	words, _ := p.Vocabulary.Words()
	var letters string
	for _, w := range words {
		if len(w.Text) == 1 {
			letters += strings.ToLower(w.Text)
		}
	}
	// The letters f and n together are codes for something else.
	paired := strings.Trim(letters, "tf") == "" || strings.Trim(letters, "yn") == ""
	return paired && p.truths().Count == p.Words
}

// truths returns the range of the words that are booleans.
func (p *scalarProfile) truths() span {
	var s span
	words, _ := p.Vocabulary.Words()
	for _, w := range words {
		if x, ok := cell.Boolean(w.Text); ok {
			s.merge(span{w.Count, x, x})
		}
	}
	return s
}

// isID reports whether a column of numbers names rows rather than measures them.
func (p *scalarProfile) isID(name string) bool {
	// In a table smaller than this, measurements are often all distinct.
	const manyRows = 1000
	if p.Reals > 0 || p.Marks.Has(cell.Huge) {
		return p.Reals == 0
	}
	total, distinct := p.variety(cell.Value.IsNumber)
	if idName.MatchString(strings.TrimSpace(name)) && 20*distinct >= 19*total {
		return true
	}
	s := p.Spans[settled]
	n, room := float64(s.Count), s.High-s.Low+1
	repeats := slices.ContainsFunc(p.Distinct.Items(), func(item sketch.Item[bool]) bool { return item.Count > 1 })
	if distinct < total || repeats || room < n {
		return false
	}
	// Measurements this crowded would have been expected to coincide five times.
	crowded := n*(n-1)/2 >= 5*room
	return crowded || n >= manyRows || p.Marks.Has(cell.Padded)
}

func (d *decider) decideNumber(c *columnProfile, columnType string) (Column, error) {
	p := &c.Scalars
	if c.Asked == "" && columnType == typeNumber && p.isID(c.Name) {
		return Column{}, unusable("integers that look like ids; set data.columns to number or category to use them")
	}
	column := Column{Type: columnType, Spelling: d.numberSpelling(c.Name, p)}
	all, fitting := p.span(column.Spelling), p.numbers()
	if columnType == typeBoolean {
		truths := p.truths()
		all.merge(truths)
		fitting += truths.Count
	}
	if all.Count == 0 {
		return Column{}, errNoneOfType(c, columnType)
	}
	all.Low, all.High = float64(cell.Narrow(all.Low)), float64(cell.Narrow(all.High))
	column.Indicator = fitting < d.Rows
	if all.Low == all.High && !column.Indicator {
		return Column{}, errConstant
	}
	d.warnOfStrays(c, columnType, fitting, func(v cell.Value) bool {
		_, ok := column.number(v, false)
		return !ok
	})
	var points []point
	for _, item := range p.Sample.Items() {
		if x, ok := column.number(item.Value, false); ok && !math.IsInf(float64(x), 0) {
			points = append(points, point{float64(x), item.Count})
		}
	}
	column.Numbers = []Scaling{fitScaling(points, all)}
	return column, nil
}

// number reads a cell of a number or boolean column.
func (c *Column) number(v cell.Value, likelyDecimal bool) (x float32, ok bool) {
	if v.IsNumber() {
		return cell.Narrow(c.Spelling.number(v, likelyDecimal)), true
	}
	if c.Type != typeBoolean {
		return 0, false
	}
	truth, ok := cell.Boolean(v.Text)
	return float32(truth), ok
}

func (e *encoder) encodeNumbers(s slot, column arrow.Array) {
	scaling := &s.Numbers[0]
	// Where training never reached a thousand, 1,234 is a fraction in any file.
	likelyDecimal := e.semicolons || -1000 < scaling.Low && scaling.High < 1000
	var unparsed int64
	for row := range e.rows {
		v := e.reader.Read(cell.At(column, row))
		x, ok := s.number(v, likelyDecimal)
		if !ok {
			x = scaling.Fill
			unparsed += int64(bit(v.Kind != cell.Missing))
		}
		dst := putNumber(e.at(row, s), scaling.apply(x))
		if s.Indicator {
			putFlag(dst, !ok)
		}
	}
	count(&e.out.Unparsed, s.Name, unparsed)
}
