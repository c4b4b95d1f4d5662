// Package surgery reads and rewrites whole op graphs: it finds a model's head
// and layers, exposes inner values, and frees a fixed batch axis.
package surgery

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Editor adds nodes to a graph. After the first error it adds none.
type Editor struct {
	*graph.Graph
	Err error
}

// Apply adds an op and returns its first result.
func (e *Editor) Apply(op graph.Op, in ...*graph.Value) *graph.Value {
	var out []*graph.Value
	if e.Err == nil {
		out, e.Err = e.AddNode("", op, in...)
	}
	if e.Err != nil {
		return &graph.Value{}
	}
	return out[0]
}

// Cast converts x, unless it has that type already.
func (e *Editor) Cast(x *graph.Value, to tensor.DType) *graph.Value {
	if x.DType == to {
		return x
	}
	return e.Apply(ops.Cast{To: to}, x)
}

// Binary applies fn to x and y.
func (e *Editor) Binary(fn ops.BinaryFn, x, y *graph.Value) *graph.Value {
	return e.Apply(ops.Binary{Fn: fn}, x, y)
}

// MeanOverTime averages x [batch, length, width] over the positions where mask
// [batch, length] is 1. A row with none gives zeros.
func (e *Editor) MeanOverTime(x, mask *graph.Value) *graph.Value {
	mask = e.Cast(mask, tensor.Float32)
	count := e.Apply(ops.Reduce{Fn: ops.ReduceSum, KeepDims: true}, mask, Ints(1))
	shares := e.Binary(ops.Div, mask, e.Binary(ops.Max, count, Scalar[float32](1)))
	return e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.MatMul{}, e.Apply(ops.Unsqueeze{}, shares, Ints(1)), x))
}

// Ints returns a constant vector.
func Ints(values ...int) *graph.Value {
	t := tensor.New(tensor.Int64, len(values))
	for i, v := range values {
		t.Ints[i] = int64(v)
	}
	return graph.Constant(t)
}

// Scalar returns a constant of rank 0.
func Scalar[T tensor.Element](value T) *graph.Value { return graph.Constant(tensor.Scalar(value)) }

// Floats returns a constant vector.
func Floats(values ...float32) *graph.Value {
	return graph.Constant(tensor.Tensor{Shape: []int{len(values)}, Floats: values})
}
