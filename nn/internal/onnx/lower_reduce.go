package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func reduction(fn ops.ReduceFn) lowering {
	return func(n *node) *graph.Value {
		x := n.in(0)
		if x.DType == tensor.Bool { // any and all; of no elements they give the lowest and highest int64
			return n.binary(ops.Greater, n.reduceAsAsked(fn, n.cast(x, tensor.Int64)), integer(0))
		}
		return n.reduceAsAsked(fn, x)
	}
}

// reduceAsAsked reduces x as the node's attributes and axes say.
func (n *node) reduceAsAsked(fn ops.ReduceFn, x *graph.Value) *graph.Value {
	return n.apply(n.reduceOp(fn), x, n.list(1, "axes"))
}

func (n *node) reduceOp(fn ops.ReduceFn) ops.Reduce {
	return ops.Reduce{Fn: fn, KeepDims: n.int("keepdims", 1) != 0, NoopWithoutAxes: n.flag("noop_with_empty_axes")}
}

func lowerReduceL1(n *node) *graph.Value {
	return n.reduceAsAsked(ops.ReduceSum, n.unary(ops.Abs, n.in(0)))
}

func lowerReduceL2(n *node) *graph.Value { return n.unary(ops.Sqrt, lowerReduceSumSquare(n)) }

func lowerReduceSumSquare(n *node) *graph.Value {
	return n.reduceAsAsked(ops.ReduceSum, n.mul(n.in(0), n.in(0)))
}

func lowerReduceLogSum(n *node) *graph.Value {
	return n.unary(ops.Log, n.reduceAsAsked(ops.ReduceSum, n.in(0)))
}

// lowerReduceLogSumExp takes the largest element out first, lest Exp overflow.
func lowerReduceLogSumExp(n *node) *graph.Value {
	x, largest := n.in(0), n.reduceOp(ops.ReduceMax)
	largest.KeepDims = true
	shift := n.apply(largest, x, n.list(1, "axes"))
	shift = n.where(n.binary(ops.Less, n.unary(ops.Abs, shift), number(infinity)), shift, zero(x))
	result := n.unary(ops.Log, n.reduceAsAsked(ops.ReduceSum, n.unary(ops.Exp, n.sub(x, shift))))
	return n.add(result, n.reshape(shift, n.shape(result)))
}

func lowerCumSum(n *node) *graph.Value {
	return n.apply(ops.CumSum{Exclusive: n.flag("exclusive"), Reverse: n.flag("reverse")}, n.inputs...)
}

// arg lowers ArgMax and ArgMin, which find what fn gives.
func arg(fn ops.ReduceFn) lowering {
	return func(n *node) *graph.Value {
		axis := n.int("axis", 0)
		index := n.indexOf(fn, n.in(0), axis, n.flag("select_last_index"))
		if n.int("keepdims", 1) == 0 {
			return n.apply(ops.Squeeze{}, index, ints(axis))
		}
		return index
	}
}

// indexOf finds the first or last extreme element along an axis, and keeps the
// axis. NaN counts as extreme, so that there always is one.
func (n *node) indexOf(fn ops.ReduceFn, x *graph.Value, axis int, last bool) *graph.Value {
	found := n.binary(ops.Equal, x, n.reduce(fn, x, ints(axis)))
	if x.DType == tensor.Float32 {
		found = n.binary(ops.Or, found, n.unary(ops.IsNaN, x))
	}
	pick, elsewhere := ops.ReduceMin, tensor.MaxSize
	if last {
		pick, elsewhere = ops.ReduceMax, -1
	}
	return n.reduce(pick, n.where(found, n.positions(x, axis), integer(elsewhere)), ints(axis))
}

func lowerHardmax(n *node) *graph.Value {
	return n.alongAxis(func(x *graph.Value, axis int) *graph.Value {
		return n.cast(n.binary(ops.Equal, n.positions(x, axis), n.indexOf(ops.ReduceMax, x, axis, false)), x.DType)
	})
}

func softmax(log bool) lowering {
	return func(n *node) *graph.Value {
		return n.alongAxis(func(x *graph.Value, axis int) *graph.Value {
			return n.apply(ops.Softmax{Axis: axis, Log: log}, x)
		})
	}
}

// alongAxis applies f along the node's axis. Before opset 13 that axis stood
// for itself and all after it.
func (n *node) alongAxis(f func(x *graph.Value, axis int) *graph.Value) *graph.Value {
	x := n.in(0)
	if n.opset >= 13 || n.int("axis", 1) == -1 {
		return f(x, n.int("axis", -1))
	}
	return n.reshape(f(n.apply(ops.Flatten{Axis: n.int("axis", 1)}, x), -1), n.shape(x))
}
