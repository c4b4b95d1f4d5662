package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func init() {
	for _, cell := range []Cell{LSTM, GRU, RNN} {
		addCase(string(cell), func(c *testCase) *graph.Value { return c.recurrent(cell) })
	}
}

// recurrent leaves out inputs at random, and joins some of the results.
func (c *testCase) recurrent(cell Cell) *graph.Value {
	op := Recurrent{cell, c.between(1, 3), []Direction{Forward, Reverse, Bidirectional}[c.IntN(3)], cell == GRU && c.coin()}
	steps, batch, width, gates, directions := c.between(1, 4), c.between(1, 3), c.between(1, 3), cell.Gates()*op.Hidden, 1
	if op.Direction == Bidirectional {
		directions = 2
	}
	if c.IntN(8) == 0 {
		batch += rowsPerTask
	}
	small := func(shape ...int) *graph.Value { return c.param(graph.Dense, -1, 1, shape...) }
	lengths := tensor.New(tensor.Int64, batch)
	for i := range lengths.Ints {
		lengths.Ints[i] = int64(c.between(0, steps))
	}
	in := []*graph.Value{
		small(steps, batch, width), small(directions, gates, width), small(directions, gates, op.Hidden),
		small(directions, 2*gates), graph.Constant(lengths), small(directions, batch, op.Hidden),
	}
	if cell == LSTM {
		in = append(in, small(directions, batch, op.Hidden))
	}
	for i := 3; i < len(in); i++ {
		if c.IntN(3) == 0 {
			in[i] = nil
		}
	}
	var flat []*graph.Value
	for _, v := range c.applyAll(op, in...) {
		flat = append(flat, c.apply(Reshape{}, v, c.ints(-1)))
	}
	first := c.IntN(len(flat))
	return c.apply(Concat{}, flat[first:c.between(first+1, len(flat))]...)
}
