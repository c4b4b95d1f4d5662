package features

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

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
		if x, ok := cellparse.Boolean(w.Text); ok {
			s.merge(span{w.Count, x, x})
		}
	}
	return s
}

func (d *decider) decideNumber(c *columnProfile, columnType string) (Column, error) {
	p := &c.Scalars
	if c.Asked == "" && columnType == TypeNumber && p.isID(c.Name) {
		return Column{}, unusable("integers that look like ids; set data.columns to number or category to use them")
	}
	spelling, err := d.numberSpelling(c.Name, p)
	if err != nil {
		return Column{}, err
	}
	column := Column{Type: columnType, Spelling: spelling, Duration: p.Marks.Has(cellparse.Elapsed)}
	all, fitting := p.span(column.Spelling), p.numbers()
	if columnType == TypeBoolean {
		truths := p.truths()
		all.merge(truths)
		fitting += truths.Count
	}
	if all.Count == 0 {
		return Column{}, errNoneOfType(c, columnType)
	}
	all.Low, all.High = float64(cellparse.Narrow(all.Low)), float64(cellparse.Narrow(all.High))
	column.Indicator = fitting < d.Rows
	column.Whole = columnType == TypeNumber && !p.Fractions && !p.Marks.Has(cellparse.EitherPoint|cellparse.EitherComma)
	if all.Low == all.High && !column.Indicator {
		return Column{}, errConstant
	}
	d.warnOfStrays(c, columnType, fitting, func(v cellparse.Value) bool {
		_, ok := column.number(v, false)
		return !ok
	})
	points := column.sampleNumbers(p)
	column.Placeholders = placeholdersIn(points)
	column.Numbers = []Scaling{fitScaling(points, all)}
	return column, nil
}

// sampleNumbers returns the finite values in a column's sample.
func (c *Column) sampleNumbers(p *scalarProfile) (points []point) {
	for _, item := range p.Sample.Items() {
		if x, ok := c.number(item.Value, false); ok && !math.IsInf(float64(x), 0) {
			points = append(points, point{float64(x), item.Count})
		}
	}
	return points
}

// number reads a cell of a number or boolean column.
func (c *Column) number(v cellparse.Value, likelyDecimal bool) (x float32, ok bool) {
	if c.Duration {
		v, _ = cellparse.AsDuration(v)
	}
	if v.IsNumber() {
		return c.Cuts.Narrow(c.Spelling.number(v, likelyDecimal)), true
	}
	if c.Type != TypeBoolean && !c.Truths {
		return 0, false
	}
	truth, ok := cellparse.Boolean(v.Text)
	return c.Cuts.Narrow(truth), ok
}

func (e *encoder) encodeNumbers(s slot, column arrow.Array) {
	scaling := &s.Numbers[0]
	// Where training never reached a thousand, 1,234 is a fraction in any file.
	likelyDecimal := e.semicolons || -1000 < scaling.Low && scaling.High < 1000
	// Where it saw whole numbers only, 3.750 between semicolons is 3750 if that is
	// nearer to their median, by ratio.
	var groupedBelow float64
	if s.Whole && e.semicolons && s.Spelling.Thousands == "" {
		groupedBelow = math.Abs(float64(scaling.Fill)) / math.Sqrt(1000)
	}
	mayGroup := s.Spelling.Thousands == "." || groupedBelow > 1
	byCell := mayGroup || s.Cuts != nil
	e.plain = e.reader.Plain(e.plain, column)
	if e.raw && !byCell && s.numbers() == 1 && e.holdNumbers(s) {
		return
	}
	var unparsed int64
	for row, x := range e.plain {
		ok := true
		if math.IsNaN(float64(x)) || byCell {
			v := e.reader.Read(cellparse.At(column, row))
			if v.Marks.Has(cellparse.EitherPoint) && math.Abs(v.Number) < groupedBelow {
				v.Number, v.Marks = v.Grouped(), 0
			}
			if x, ok = s.number(v, likelyDecimal); !ok {
				unparsed += int64(bit(v.Kind != cellparse.Missing))
			}
		}
		e.counts[bit(ok)*s.edges.bin(x)]++
		placeholder := -1
		if ok {
			placeholder = slices.Index(s.Placeholders, x)
		}
		missing := !ok || placeholder >= 0
		dst := putNumber(e.at(row, s), e.value(scaling, x, missing))
		if s.Indicator {
			dst = putFlag(dst, missing)
		}
		s.putPlaceholders(dst, placeholder)
	}
	count(&e.out.Unparsed, s.Name, unparsed)
}

// A heldColumn is raw numbers that wait to be put at an offset of each record.
type heldColumn struct {
	offset  int
	numbers []float32
}

// holdNumbers is the short way for raw numbers. It does nothing unless all are plain.
func (e *encoder) holdNumbers(s slot) bool {
	// Equal bins in a row would wait for each other, so the rows take turns at four tallies.
	var counts [4][maxBins]int64
	edges := s.edges
	for row, x := range e.plain {
		if math.IsNaN(float64(x)) {
			return false
		}
		counts[row%len(counts)][edges.bin(x)%maxBins]++
	}
	for bin := range e.counts {
		e.counts[bin] = counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin]
	}
	e.held = append(e.held, heldColumn{s.offset, e.plain})
	spare, _ := spareNumbers.Get().(*[]float32)
	if e.plain = nil; spare != nil {
		e.plain = *spare
	}
	return true
}

var spareNumbers sync.Pool

// putHeld fills a few records at a time, which stay in the cache for all columns.
func (e *encoder) putHeld() {
	const tileRows = 64
	size := e.size
	for first := 0; first < e.rows; first += tileRows {
		for _, c := range e.held {
			records := e.records[first*size+c.offset:]
			for row, x := range c.numbers[first:min(first+tileRows, e.rows)] {
				order.PutUint32(records[row*size:row*size+numberBytes], math.Float32bits(x))
			}
		}
	}
	for _, c := range e.held {
		spareNumbers.Put(new(c.numbers))
	}
}
