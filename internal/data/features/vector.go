package features

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// A vectorProfile summarises lists of numbers.
type vectorProfile struct {
	Lists    int64         // cells that are not null
	TooLong  int64         // of those
	Open     int64         // of those, the sparse vectors that state no length
	Lengths  map[int]int64 // how many of the other lists have each
	Elements []elementProfile
	Sample   sketch.Sample[[]float32] // of the lists that are not empty
	Sparse   sparseProfile
}

type elementProfile struct {
	Span span
	Gaps bool // it is missing in some list
}

func (p *vectorProfile) addColumn(reader *cellparse.Reader, column arrow.Array, rows []row, share budget, sparse bool) {
	var vector []float32
	var cell cellparse.Sparse
	sparse = sparse && cellparse.CanBeSparse(column)
	for _, r := range rows {
		if sparse {
			present, err := reader.Sparse(&cell, column, r.index)
			if present && err == nil && p.Sparse.add(r.key, &cell, cellparse.IsStoredSparse(column, r.index)) {
				p.Lists++
				continue
			}
		}
		var present bool
		var err error
		switch vector, present, err = reader.Vector(vector, column, r.index); {
		case errors.Is(err, cellparse.ErrLongVector):
			p.Lists++
			p.TooLong++
		case errors.Is(err, cellparse.ErrOpenVector):
			p.Lists++
			p.Open++
			p.addElements(r.key, vector, share)
		case present && err == nil:
			p.add(r.key, vector, share)
		}
	}
}

func (p *vectorProfile) add(key uint64, vector []float32, share budget) {
	p.Lists++
	count(&p.Lengths, len(vector), 1)
	if len(vector) > 0 {
		p.addElements(key, vector, share)
	}
}

func (p *vectorProfile) addElements(key uint64, vector []float32, share budget) {
	p.grow(len(vector))
	for i, x := range vector {
		switch x := float64(x); {
		case math.IsNaN(x):
			p.Elements[i].Gaps = true
		case !math.IsInf(x, 0):
			p.Elements[i].Span.add(x + 0) // -0 + 0 is 0.
		}
	}
	p.Sample.Limit(min(share.sample, budgetFor(max(len(vector), 1)).sample))
	if p.Sample.Wants(key) {
		p.Sample.Add(key, slices.Clone(vector))
	}
}

func (p *vectorProfile) grow(length int) {
	if more := length - len(p.Elements); more > 0 {
		p.Elements = append(p.Elements, make([]elementProfile, more)...)
	}
}

func (p *vectorProfile) merge(q *vectorProfile) {
	p.Lists += q.Lists
	p.TooLong += q.TooLong
	p.Open += q.Open
	p.grow(len(q.Elements))
	for length, lists := range q.Lengths {
		count(&p.Lengths, length, lists)
	}
	for i, element := range q.Elements {
		p.Elements[i].Span.merge(element.Span)
		p.Elements[i].Gaps = p.Elements[i].Gaps || element.Gaps
	}
	p.Sample.Merge(&q.Sample)
	p.Sparse.merge(&q.Sparse)
}

// usualLength returns the length of nearly all lists that are not empty.
func (p *vectorProfile) usualLength() (int, error) {
	filled := p.Lists - p.Lengths[0]
	switch {
	case filled == 0, len(p.Elements) == 0 && p.TooLong == 0:
		return 0, errEmpty
	case 2*p.TooLong > filled:
		return 0, unusable(cellparse.ErrLongVector.Error())
	case p.Open > 0:
		return len(p.Elements), nil
	}
	for length, lists := range p.Lengths {
		if length > 0 && 20*lists >= 19*filled {
			return length, nil
		}
	}
	return 0, errVariedLengths
}

func (d *decider) decideVector(c *columnProfile) (Column, error) {
	p := &c.Vectors
	if p.Sparse.Thin > 0 {
		return p.Sparse.decide()
	}
	length, err := p.usualLength()
	if err != nil {
		return Column{}, err
	}
	column := Column{Type: TypeVector, Indicator: p.Lists < d.Rows, Empty: p.Lengths[0] > 0, Open: p.Open > 0}
	varies := false
	var points []point
	for i, element := range p.Elements[:length] {
		points = points[:0]
		for _, item := range p.Sample.Items() {
			switch {
			case column.Open && i >= len(item.Value):
				points = append(points, point{0, item.Count})
			case (column.Open || len(item.Value) == length) && math.Abs(float64(item.Value[i])) <= math.MaxFloat32:
				points = append(points, point{float64(item.Value[i]) + 0, item.Count})
			}
		}
		if element.Span.Count < p.Open {
			element.Span.add(0)
		}
		column.Numbers = append(column.Numbers, fitScaling(points, element.Span))
		varies = varies || element.Span.Low < element.Span.High
		if element.Gaps {
			column.Gaps = append(column.Gaps, i)
		}
	}
	if !varies && column.numbers() == length {
		return Column{}, errConstant
	}
	d.warnOfStrays(c, "list of numbers", p.Lists, anyValue)
	return column, nil
}

func (e *encoder) encodeVectors(s slot, column arrow.Array) {
	var vector []float32
	var unparsed int64
	reader := e.reader.WithCuts(s.ElementCuts)
	for row := range e.rows {
		var present bool
		var err error
		vector, present, err = reader.Vector(vector, column, row)
		if s.Open && errors.Is(err, cellparse.ErrOpenVector) {
			// Elements past the end were all 0 in training.
			vector, err = append(vector, make([]float32, max(len(s.Numbers)-len(vector), 0))...)[:len(s.Numbers)], nil
		}
		switch {
		case errors.Is(err, cellparse.ErrNotVector):
			unparsed++
			vector, present = vector[:0], false
		case err != nil:
			e.reject(row, s.Name, err)
			continue
		case len(vector) != 0 && len(vector) != len(s.Numbers):
			e.reject(row, s.Name, fmt.Errorf("a list of %d numbers, where the model takes %d", len(vector), len(s.Numbers)))
			continue
		}
		e.putVector(e.at(row, s), s.Column, vector, present)
		e.counts[bit(len(vector) > 0)*s.edges.bin(measureVector(vector, len(s.Numbers)))]++
	}
	count(&e.out.Unparsed, s.Name, unparsed)
}

// putVector takes a vector of the column's length, or an empty one.
func (l *layout) putVector(dst []byte, c *Column, vector []float32, present bool) {
	for i := range c.Numbers {
		x := notANumber
		if len(vector) > 0 {
			x = vector[i] + 0
		}
		dst = putNumber(dst, l.value(&c.Numbers[i], x, math.IsNaN(float64(x))))
	}
	for _, i := range c.Gaps {
		dst = putFlag(dst, len(vector) > 0 && math.IsNaN(float64(vector[i])))
	}
	if c.Indicator {
		// An empty list is new to a model without Empty, and is nearest to a missing one.
		dst = putFlag(dst, !present || len(vector) == 0 && !c.Empty)
	}
	if c.Empty {
		putFlag(dst, present && len(vector) == 0)
	}
}
