package nn

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A sequence is a Value of shape [length, width]. One that comes from Tokens
// carries a mask, so that no result depends on how much padding there is.

// Tokens marks ids, an Int64 input of shape [length], as text that is filled up
// at its end with padding. Layers ignore the padding; a text of nothing else
// counts as one token.
func (b *Builder) Tokens(ids Value, padding int) Value {
	b.require(len(ids.shape) == 1, "tokens need one axis, but have shape %v", ids.shape)
	ids.mask = b.edit(func(e *surgery.Editor) *graph.Value {
		one := surgery.Scalar[int64](1)
		present := e.Apply(ops.Unary{Fn: ops.Not}, e.Binary(ops.Equal, ids.value, surgery.Scalar(int64(padding))))
		count := e.Apply(ops.Reduce{Fn: ops.ReduceSum, KeepDims: true}, e.Cast(present, tensor.Int64), surgery.Ints(1))
		return e.Cast(e.Binary(ops.Less, e.Positions(ids.value), e.Binary(ops.Max, count, one)), tensor.Float32)
	}).value
	return ids
}

func (b *Builder) requireSequence(x Value) bool {
	return b.require(len(x.shape) == 2, "needs text or a sequence, but its input has shape %v", x.shape)
}

// SequenceConv adds a convolution along a sequence, which keeps its length. Its
// weights are [filters, width, size].
func (b *Builder) SequenceConv(x Value, filters, size int) Value {
	if !b.requireSequence(x) || !b.require(min(filters, size) > 0, "filters and kernel must be at least 1") {
		return Value{}
	}
	name, width, swap := b.layer("conv"), x.shape[1], ops.Transpose{Perm: []int{0, 2, 1}}
	weight := b.param(name+".weight", Dense, heUniform(width*size), filters, width, size)
	bias := b.param(name+".bias", Dense, start{}, filters)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		in := x.value
		if x.mask != nil {
			in = e.Binary(ops.Mul, in, e.Apply(ops.Unsqueeze{}, x.mask, surgery.Ints(2)))
		}
		conv := ops.Conv{Window: ops.Window{Pads: []int{(size - 1) / 2, size / 2}}, Groups: 1}
		return e.Apply(swap, e.Apply(conv, e.Apply(swap, in), weight, bias))
	}).masked(x)
}

// MeanOverTime adds a layer that makes of a sequence the mean of its vectors.
func (b *Builder) MeanOverTime(x Value) Value {
	b.requireSequence(x)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		if x.mask == nil {
			return e.Apply(ops.Reduce{Fn: ops.ReduceMean}, x.value, surgery.Ints(1))
		}
		return e.MeanOverTime(x.value, x.mask)
	})
}

// MaxOverTime adds a layer that takes each feature's largest value in a sequence.
func (b *Builder) MaxOverTime(x Value) Value {
	b.requireSequence(x)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		if x.mask == nil {
			return e.Apply(ops.Reduce{Fn: ops.ReduceMax}, x.value, surgery.Ints(1))
		}
		return e.MaxOverTime(x.value, x.mask)
	})
}

// Cell is a kind of recurrent layer.
type Cell uint8

// The cells, as PyTorch defines them.
const (
	LSTM Cell = iota
	GRU
)

// Recurrence describes a recurrent layer.
type Recurrence struct {
	Cell          Cell
	Units         int
	Bidirectional bool // the result has the units of both directions
	EveryStep     bool // give a sequence of states, and not only the last
}

// Recurrent adds a recurrent layer on a sequence. Its weights are laid out as
// those of ONNX's LSTM and GRU.
func (b *Builder) Recurrent(x Value, r Recurrence) Value {
	if !b.requireSequence(x) || !b.require(r.Units > 0 && r.Units <= maxWeights, "units must be from 1 to %d", maxWeights) {
		return Value{}
	}
	op, kind, directions := ops.Recurrent{Cell: ops.LSTM, Hidden: r.Units, Direction: ops.Forward}, "lstm", 1
	if r.Cell == GRU {
		op.Cell, op.LinearBeforeReset, kind = ops.GRU, true, "gru"
	}
	if r.Bidirectional {
		op.Direction, directions = ops.Bidirectional, 2
	}
	name, gates, first := b.layer(kind), op.Cell.Gates()*r.Units, start{spread: 1 / math.Sqrt(float64(r.Units))}
	in := []*graph.Value{
		b.node(name+".steps", ops.Transpose{Perm: []int{1, 0, 2}}, x.value).value,
		b.param(name+".weight", Dense, heUniform(x.shape[1]), directions, gates, x.shape[1]),
		b.param(name+".recurrent", Dense, first, directions, gates, r.Units),
	}
	if b.err != nil {
		return Value{}
	}
	in = append(in, b.param(name+".bias", Dense, start{values: rememberingBias(op, directions)}, directions, 2*gates))
	if x.mask != nil {
		in = append(in, b.edit(func(e *surgery.Editor) *graph.Value {
			return e.Cast(e.Apply(ops.Reduce{Fn: ops.ReduceSum}, x.mask, surgery.Ints(1)), tensor.Int64)
		}).value)
	}
	states := b.node(name, op, in...).value
	y := b.edit(func(e *surgery.Editor) *graph.Value {
		if r.EveryStep {
			return e.Apply(ops.Reshape{}, e.Apply(ops.Transpose{Perm: []int{2, 0, 1, 3}}, states), surgery.Ints(0, 0, -1))
		}
		return e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.Transpose{Perm: []int{1, 0, 2}}, states.Node.Outputs[1]))
	})
	return y.masked(x)
}

// rememberingBias opens the gate that keeps the state, so that early steps get
// gradients from the start.
func rememberingBias(op ops.Recurrent, directions int) []float32 {
	gate, width := 0, 2*op.Cell.Gates()*op.Hidden
	if op.Cell == ops.LSTM {
		gate = 2
	}
	bias := make([]float32, directions*width)
	for i := range bias {
		if i%width/op.Hidden == gate {
			bias[i] = 1
		}
	}
	return bias
}

// masked gives a sequence the mask of the one that it was made from.
func (v Value) masked(from Value) Value {
	if len(v.shape) == 2 {
		v.mask = from.mask
	}
	return v
}
