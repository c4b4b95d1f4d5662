package features

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// A shapeKey is a rank, and then a shape.
type shapeKey [1 + cellparse.MaxRank]int

func keyOf(shape []int) (k shapeKey) {
	k[0] = copy(k[1:], shape)
	return k
}

func (k shapeKey) shape() []int { return k[1:][:k[0]] }

// An arrayProfile summarises cells that are arrays of numbers.
type arrayProfile struct {
	Cells     int64
	Shapes    map[shapeKey]int64
	Span      span
	Fractions bool
	// Means and Squares add up each cell's mean and mean square.
	Means, Squares sketch.Sum
	Filled         int64
	// Steps has, of some cells, the numbers at one place on the first axis.
	Steps sketch.Sample[[]float32]
}

// isNested reports whether a cell's text may spell lists within a list.
func isNested(text string) bool { return text[0] == '[' && strings.Contains(text[1:], "[") }

// declaredShape gives that of the arrays which a column has as flat lists, if its file says.
func declaredShape(field arrow.Field) (shape []int) {
	if text, ok := field.Metadata.GetValue(bridge.ShapeKey); ok && json.Unmarshal([]byte(text), &shape) == nil && len(shape) <= cellparse.MaxRank {
		return shape
	}
	return nil
}

func (p *arrayProfile) addColumn(reader *cellparse.Reader, field arrow.Field, column arrow.Array, rows []row) {
	var a cellparse.Array
	declared := declaredShape(field)
	for _, r := range rows {
		p.addCell(reader, &a, column, r, declared...)
	}
}

// addCell reports whether the cell is an array, which it leaves in a.
func (p *arrayProfile) addCell(reader *cellparse.Reader, a *cellparse.Array, column arrow.Array, r row, declared ...int) bool {
	if present, err := reader.ReadArray(a, column, r.index); !present || err != nil {
		return false
	}
	if len(declared) > 0 && sizeOf(declared) == len(a.Values) {
		a.Shape = append(a.Shape[:0], declared...)
	}
	p.Cells++
	count(&p.Shapes, keyOf(a.Shape), 1)
	var n, sum, squares float64
	for _, value := range a.Values {
		if x := float64(value); math.Abs(x) <= math.MaxFloat32 {
			p.Span.add(x + 0)
			p.Fractions = p.Fractions || x != math.Trunc(x)
			n, sum, squares = n+1, sum+x, squares+float64(x*x)
		}
	}
	if n == 0 {
		return true
	}
	p.Filled++
	p.Means.Add(sum / n)
	p.Squares.Add(squares / n)
	if len(a.Shape) == 0 {
		return true
	}
	width := len(a.Values) / a.Shape[0]
	if p.Steps.Limit(2048); width <= maxStepWidth && p.Steps.Wants(r.key) {
		step := int(mix.Hash(r.key) % uint64(a.Shape[0]))
		p.Steps.Add(r.key, slices.Clone(a.Values[step*width:][:width]))
	}
	return true
}

func (p *arrayProfile) merge(q *arrayProfile) {
	p.Cells, p.Filled, p.Fractions = p.Cells+q.Cells, p.Filled+q.Filled, p.Fractions || q.Fractions
	for shape, cells := range q.Shapes {
		count(&p.Shapes, shape, cells)
	}
	p.Span.merge(q.Span)
	p.Means.Merge(&q.Means)
	p.Squares.Merge(&q.Squares)
	p.Steps.Merge(&q.Steps)
}

// usualShape returns the commonest shape, and whether nearly all cells have it.
func (p *arrayProfile) usualShape() (shape []int, fixed bool) {
	if p.Cells == 0 {
		return nil, false
	}
	k := slices.MaxFunc(slices.Collect(maps.Keys(p.Shapes)), func(a, b shapeKey) int {
		return cmp.Or(cmp.Compare(p.Shapes[a], p.Shapes[b]), slices.Compare(a[:], b[:]))
	})
	return k.shape(), 20*p.Shapes[k] >= 19*p.Cells
}

func (p *arrayProfile) meanAndDeviation() (mean, deviation float64) {
	mean = p.Means.Float64() / float64(p.Filled)
	return mean, math.Sqrt(max(p.Squares.Float64()/float64(p.Filled)-float64(mean*mean), 0))
}

func (p *arrayProfile) isBinary() bool { return !p.Fractions && p.Span.Low >= 0 && p.Span.High <= 1 }
