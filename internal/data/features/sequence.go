package features

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

const (
	maxSteps     = 1024
	maxStepWidth = 4096
	// FarthestStep is the most standard deviations from its mean at which a step's number is given.
	FarthestStep = 20
)

// Sequence says how a list of numbers, or of lists of them, becomes Length steps. Each has its
// standardised numbers, with 0 for a missing one, and then a 1. Zeros fill the end.
// Of a longer list the last steps are kept.
type Sequence struct {
	Length int       `json:"length"`
	Mean   []float32 `json:"mean"` // of each number in a step
	Scale  []float32 `json:"scale"`
}

func (s *Sequence) shape() []int { return []int{s.Length, len(s.Mean) + 1} }

func (s *Sequence) valid() bool {
	return s != nil && s.Length > 0 && s.Length <= maxSteps && len(s.Mean) > 0 && len(s.Scale) == len(s.Mean) && slices.Min(s.Scale) > 0
}

// isSequence reports whether a column of plain lists is one: if it is asked for, or their lengths vary.
func (d *decider) isSequence(c *columnProfile) bool {
	_, err := c.Vectors.usualLength()
	switch {
	case c.Asked == TypeVector || c.Vectors.Open > 0:
		return false
	case d.options.Sequences && err == nil:
		return true
	}
	return c.Asked == TypeSequence || errors.Is(err, errVariedLengths)
}

func (d *decider) decideSequence(c *columnProfile) (Column, error) {
	lengths, steps := c.steps()
	if len(steps) == 0 {
		return Column{}, errNoneOfType(c, TypeSequence)
	}
	s := &Sequence{Length: min(longest(lengths), maxSteps)}
	for place := range len(steps[0]) {
		var points []point
		var all span
		for _, step := range steps {
			if x := float64(step[place]); math.Abs(x) <= math.MaxFloat32 {
				points = append(points, point{x + 0, 1})
				all.add(x + 0)
			}
		}
		var mean, deviation float64
		if len(points) > 0 {
			values, clipped := newDistribution(points), Scaling{}
			clipped.Low, clipped.High = values.bounds(all)
			mean, deviation, _ = values.moments(&clipped)
		}
		if float32(deviation) == 0 {
			deviation = 1
		}
		s.Mean, s.Scale = append(s.Mean, float32(mean)), append(s.Scale, cellparse.Narrow(deviation))
	}
	return Column{Type: TypeSequence, Sequence: s}, nil
}

// steps gives how many lists have each length, and a sample of their steps, which are of the usual width.
func (c *columnProfile) steps() (lengths map[int]int64, steps [][]float32) {
	if c.Arrays.Filled == 0 {
		for _, item := range c.Vectors.Sample.Items() {
			steps = append(steps, item.Value[item.Key%uint64(len(item.Value)):][:1])
		}
		return c.Vectors.Lengths, steps
	}
	widths := map[int]int64{}
	for key, cells := range c.Arrays.Shapes {
		if shape := key.shape(); len(shape) > 0 && shape[0] > 0 {
			count(&lengths, shape[0], cells)
			widths[sizeOf(shape[1:])] += cells
		}
	}
	width := 0
	for _, other := range slices.Sorted(maps.Keys(widths)) {
		if widths[other] > widths[width] {
			width = other
		}
	}
	for _, item := range c.Arrays.Steps.Items() {
		if len(item.Value) == width {
			steps = append(steps, item.Value)
		}
	}
	return lengths, steps
}

// longest gives the longest length, unless that is more than twice what 99 in 100 lists keep within.
func longest(lengths map[int]int64) int {
	var total, seen int64
	for _, lists := range lengths {
		total += lists
	}
	sorted := slices.Sorted(maps.Keys(lengths))
	for _, length := range sorted {
		if seen += lengths[length]; 100*seen >= 99*total {
			return max(min(2*length, sorted[len(sorted)-1]), 1)
		}
	}
	return 1
}

func (e *encoder) encodeSequences(s slot, column arrow.Array) {
	var a cellparse.Array
	width := len(s.Sequence.Mean)
	for row := range e.rows {
		_, err := e.reader.ReadArray(&a, column, row)
		switch {
		case err != nil:
			e.reject(row, s.Name, err)
		case len(a.Values)%width != 0 || len(a.Shape) > 1 && sizeOf(a.Shape[1:]) != width:
			e.reject(row, s.Name, fmt.Errorf("a list of shape %v, where the model takes steps of %d numbers", a.Shape, width))
		default:
			s.Sequence.put(e.at(row, s), a.Values)
		}
	}
}

// put takes steps at the end that have no number for filling.
func (s *Sequence) put(dst []byte, values []float32) {
	width, end := len(s.Mean), len(values)
	for end > 0 && math.IsNaN(float64(values[end-1])) {
		end--
	}
	end = (end + width - 1) / width * width
	for step := range slices.Chunk(values[max(end-s.Length*width, 0):end], width) {
		for i, x := range step {
			if math.IsNaN(float64(x)) {
				x = s.Mean[i]
			}
			dst = putNumber(dst, min(max((x-s.Mean[i])/s.Scale[i], -FarthestStep), FarthestStep))
		}
		dst = putFlag(dst, true)
	}
}
