package neural

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/nn"
)

// In an untrained model, the embedding of a category with very many values is hollow: it has only
// paletteRows rows, and each value begins with one of them. So no process has to hold the whole table to begin with.
const (
	leastHollow = 1 << 16
	paletteRows = 1 << 12
)

// hollowed gives the inputs to build an untrained model for.
func hollowed(inputs []features.Input) []features.Input {
	for i, in := range inputs {
		if len(in.Shape) == 0 && in.Levels >= leastHollow {
			inputs[i].Levels = paletteRows
		}
	}
	return inputs
}

// A table is a hollow embedding, at its full size.
type table struct {
	span
	width   int
	palette []float32
	// index is where a record has the number of its row.
	index int
}

// grow sets t.initial to the untrained network with its embeddings at their full size. Their
// place in its weights is never written, so it takes no memory: firstRows gives what belongs there.
func (t *training) grow() error {
	hollow, spec := t.start.Network(), t.start.Spec()
	heights, indices := map[int]int{}, map[int]int{}
	for i, in := range spec.Inputs() {
		if p := hollow.TableOf(i); p >= 0 && len(in.Shape) == 0 && hollow.Params()[p].Shape[0] < in.Levels {
			heights[p] = in.Levels
			indices[p], _ = spec.Span(in.Column)
		}
	}
	if t.initial = hollow; len(heights) == 0 {
		return nil
	}
	var err error
	t.initial, err = hollow.WithHeights(heights, func(size int) (weights []float32, err error) {
		weights, t.arena, err = untouched(size)
		return weights, err
	})
	if err != nil {
		return err
	}
	for i, p := range t.initial.Params() {
		first := spanOf(hollow.Params()[i]).of(hollow.Weights())
		if heights[i] > 0 {
			t.tables = append(t.tables, table{spanOf(p), p.Shape[1], first, indices[i]})
		} else {
			copy(spanOf(p).of(t.initial.Weights()), first)
		}
	}
	return nil
}

func spanOf(p nn.Param) span { return span{p.Offset, p.Size()} }

// untouched gives zeros that take memory only where they are written, for as long as their arena is kept.
func untouched(size int) ([]float32, *learn.Arena, error) {
	arena, err := learn.NewArena(4*int64(size), 1)
	if err != nil {
		return nil, nil, err
	}
	return learn.Take[float32](arena, size), arena, nil
}

// firstRows puts the first values of hollow embeddings into weights, which are those of sp.
func (t *training) firstRows(sp span, weights []float32) {
	for _, tb := range t.tables {
		common := tb.overlap(sp)
		for at := common.Offset; at < common.Offset+common.Size; at += tb.width {
			// Row 0 is for values that training never saw.
			row := uint64((at - tb.Offset) / tb.width)
			if row > 0 {
				row = 1 + mix.Hash(row)%uint64(len(tb.palette)/tb.width-1)
			}
			copy(weights[at-sp.Offset:][:tb.width], tb.palette[int(row)*tb.width:])
		}
	}
}

// copyInitial fills weights with the untrained model's, but for its hollow embeddings.
func (t *training) copyInitial(weights []float32) {
	for _, p := range t.initial.Params() {
		if !slices.ContainsFunc(t.tables, func(tb table) bool { return tb.span == spanOf(p) }) {
			copy(spanOf(p).of(weights), spanOf(p).of(t.initial.Weights()))
		}
	}
}
