package onnx

import (
	"fmt"
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A lowering adds the core ops for a node, and returns the node's first result.
// It puts any others in n.results.
type lowering func(n *node) *graph.Value

// A node is an ONNX node being lowered. It keeps its first error and carries on
// with stand-in values, so that lowerings read as formulas.
type node struct {
	*importer
	proto     onnxpb.Node
	inputs    []*graph.Value
	results   map[int]*graph.Value
	consulted map[string]bool // attributes
	err       error
}

// failf records an error and returns a stand-in value.
func (n *node) failf(format string, args ...any) *graph.Value {
	if n.err == nil {
		n.err = fmt.Errorf(format, args...)
	}
	return scalar[float32](0)
}

// in returns an input that must be there.
func (n *node) in(i int) *graph.Value {
	if v := n.optional(i); v != nil {
		return v
	}
	return n.failf("input %d is missing", i+1)
}

// optional returns an input, or nil if it is left out.
func (n *node) optional(i int) *graph.Value {
	if i < len(n.inputs) {
		return n.inputs[i]
	}
	return nil
}

// apply adds an op that has one result.
func (n *node) apply(op graph.Op, in ...*graph.Value) *graph.Value {
	out, err := n.graph.AddNode(n.proto.Name, op, in...)
	if err != nil {
		if _, cause := op.Types(in); graph.OpName(op) == n.proto.Operator {
			err = cause // the error will name the node already
		}
		return n.failf("%w", err)
	}
	return out[0]
}

func scalar[T tensor.Element](v T) *graph.Value { return graph.Constant(tensor.Scalar(v)) }

func number(v float32) *graph.Value { return scalar(v) }

func integer(v int) *graph.Value { return scalar(int64(v)) }

// ints returns a constant vector.
func ints(values ...int) *graph.Value { return graph.Constant(tensor.Vector(widen(values)...)) }

func widen(values []int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}

// zero returns a scalar of x's type.
func zero(x *graph.Value) *graph.Value { return graph.Constant(tensor.New(x.DType)) }

// constantNumber returns the element of a float32 constant of rank 0.
func constantNumber(v *graph.Value) (float32, bool) {
	if v.Const == nil || len(v.Const.Shape) != 0 || v.DType != tensor.Float32 {
		return 0, false
	}
	return v.Const.Floats[0], true
}

var infinity = float32(math.Inf(1))

func (n *node) unary(fn ops.UnaryFn, x *graph.Value) *graph.Value {
	return n.apply(ops.Unary{Fn: fn}, x)
}

func (n *node) binary(fn ops.BinaryFn, x, y *graph.Value) *graph.Value {
	return n.apply(ops.Binary{Fn: fn}, x, y)
}

func (n *node) add(x, y *graph.Value) *graph.Value { return n.binary(ops.Add, x, y) }
func (n *node) sub(x, y *graph.Value) *graph.Value { return n.binary(ops.Sub, x, y) }
func (n *node) mul(x, y *graph.Value) *graph.Value { return n.binary(ops.Mul, x, y) }
func (n *node) div(x, y *graph.Value) *graph.Value { return n.binary(ops.Div, x, y) }

func (n *node) where(condition, x, y *graph.Value) *graph.Value {
	return n.apply(ops.Where{}, condition, x, y)
}

func (n *node) cast(x *graph.Value, to tensor.DType) *graph.Value {
	if x.DType == to {
		return x
	}
	if levels := n.levels[x]; levels != nil && to == tensor.Float32 {
		return levels
	}
	return n.apply(ops.Cast{To: to}, x)
}

// scaled returns factor*x.
func (n *node) scaled(x *graph.Value, factor float32) *graph.Value {
	if factor == 1 {
		return x
	}
	return n.mul(x, number(factor))
}

// reduce keeps the axes, with size 1.
func (n *node) reduce(fn ops.ReduceFn, x, axes *graph.Value) *graph.Value {
	return n.apply(ops.Reduce{Fn: fn, KeepDims: true}, x, axes)
}
