package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Recurrent (x, w, r, [bias], [lengths], [h], [c], [peepholes]) is ONNX's LSTM,
// GRU or RNN on x [steps, batch, width], with the usual activations. It gives
// every step's state, the last one and, of an LSTM, the last memory. Only an LSTM
// takes c and peepholes.
type Recurrent struct {
	Cell              Cell
	Hidden            int
	Direction         Direction
	LinearBeforeReset bool // a GRU resets after multiplying by r, as PyTorch's does
}

// The places of some inputs of Recurrent.
const (
	Lengths    = 4
	FirstState = 5
)

// Cell is a kind of recurrent layer, under its name in ONNX.
type Cell string

// The cells.
const (
	LSTM Cell = "LSTM" // gates i, o, f and c
	GRU  Cell = "GRU"  // gates z, r and h
	RNN  Cell = "RNN"
)

// Gates returns how many blocks of Hidden rows the cell's weights have.
func (c Cell) Gates() int {
	switch c {
	case LSTM:
		return 4
	case GRU:
		return 3
	default:
		return 1
	}
}

// Direction is the order in which steps are taken, under its name in ONNX.
type Direction string

// The directions.
const (
	Forward       Direction = "forward"
	Reverse       Direction = "reverse"
	Bidirectional Direction = "bidirectional"
)

func init() { register(Recurrent{Cell: LSTM}, Recurrent{Cell: GRU}, Recurrent{Cell: RNN}) }

// String returns the cell's name.
func (op Recurrent) String() string { return string(op.Cell) }

// Types implements graph.Op.
func (op Recurrent) Types(in []*graph.Value) ([]tensor.DType, error) {
	pattern, results := "fff|fif", 2
	if op.Cell == LSTM {
		pattern, results = "fff|fifff", 3
	}
	types, err := signature(in, pattern, 'f')
	return slices.Repeat(types, results), err
}

// Lower implements graph.Op. One product serves the inputs of all steps, and only
// the rest goes step by step.
func (op Recurrent) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	backwards := map[Direction][]bool{Forward: {false}, Reverse: {true}, Bidirectional: {false, true}}[op.Direction]
	op.checkShapes(in, len(backwards))
	x, hidden, gates := in[0], op.Hidden, op.Cell.Gates()*op.Hidden
	steps, batch := x.Shape[0], x.Shape[1]
	var states, last, memory []*plan.Var
	for direction, reverse := range backwards {
		part := func(input int, shape ...int) *plan.Var {
			if v := optional(in, input); v != nil {
				return b.Reshape(narrow(b, v, 0, direction, 1), shape...)
			}
			return filled(b, 0, shape...)
		}
		biases := part(3, 2*gates)
		bias, ownBias := narrow(b, biases, 0, 0, gates), narrow(b, biases, 0, gates, gates)
		k := recurrence{Cell: op.Cell, Reverse: reverse, ResetsProduct: op.Cell == GRU && op.LinearBeforeReset}
		var extra *plan.Var
		switch {
		case k.ResetsProduct:
			extra = ownBias
		case optional(in, 7) != nil:
			extra = part(7, 3*hidden)
			fallthrough
		default:
			bias = binary(b, Add, bias, ownBias)
		}
		fromInput := binary(b, Add, apply(b, MatMul{}, x, flipped(b, part(1, gates, x.Shape[2]))), bias)
		each, one := plan.Floats(steps, batch, hidden), plan.Floats(batch, hidden)
		out := b.EmitAll(k, []plan.Type{each, one, one, fromInput.Type, each, each},
			fromInput, flipped(b, part(2, gates, hidden)), extra, optional(in, Lengths), part(FirstState, batch, hidden), part(FirstState+1, batch, hidden))
		states = append(states, b.Reshape(out[0], steps, 1, batch, hidden))
		last, memory = append(last, b.Reshape(out[1], 1, batch, hidden)), append(memory, b.Reshape(out[2], 1, batch, hidden))
	}
	results := vars(apply(b, Concat{1}, states...), apply(b, Concat{0}, last...))
	if op.Cell == LSTM {
		results = append(results, apply(b, Concat{0}, memory...))
	}
	return results
}

func (op Recurrent) checkShapes(in []*plan.Var, directions int) {
	x, gates := in[0], op.Cell.Gates()*op.Hidden
	if x.Rank() != 3 || x.Shape[0] == 0 || op.Hidden < 1 || directions == 0 {
		plan.Failf("cannot run %d units %s over shape %v, which needs steps, a batch and a width", op.Hidden, op.Direction, x.Shape)
	}
	state := []int{directions, x.Shape[1], op.Hidden}
	for i, want := range [][]int{
		x.Shape, {directions, gates, x.Shape[2]}, {directions, gates, op.Hidden}, {directions, 2 * gates},
		x.Shape[1:2], state, state, {directions, 3 * op.Hidden},
	} {
		if v := optional(in, i); v != nil && !slices.Equal(v.Shape, want) {
			plan.Failf("input %d has shape %v, not %v", i+1, v.Shape, want)
		}
	}
}
