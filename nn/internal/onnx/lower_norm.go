package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// epsilon also accepts stash_type: every sum is in float32 or better.
func (n *node) epsilon() float32 {
	n.ignore("stash_type")
	return n.float("epsilon", 1e-5)
}

func lowerBatchNorm(n *node) *graph.Value {
	if n.flag("training_mode") {
		return n.failf("training_mode is not supported (export the model in evaluation mode)")
	}
	return n.apply(ops.BatchNorm{Epsilon: n.epsilon(), Momentum: n.float("momentum", 0.9)}, n.inputs...)
}

func lowerLayerNorm(n *node) *graph.Value {
	x, axis := n.in(0), n.int("axis", -1)
	if len(n.proto.Outputs) > 1 {
		axes := n.axesFrom(x, axis)
		mean := n.reduce(ops.ReduceMean, x, axes)
		n.results[1], n.results[2] = mean, n.unary(ops.Reciprocal, n.rootMeanSquare(n.sub(x, mean), axes))
	}
	return n.apply(ops.LayerNorm{Axis: axis, Epsilon: n.epsilon()}, n.inputs...)
}

func (n *node) rootMeanSquare(x, axes *graph.Value) *graph.Value {
	return n.unary(ops.Sqrt, n.add(n.reduce(ops.ReduceMean, n.mul(x, x), axes), number(n.epsilon())))
}

func lowerRMSNorm(n *node) *graph.Value {
	x := n.in(0)
	return n.mul(n.div(x, n.rootMeanSquare(x, n.axesFrom(x, n.int("axis", -1)))), n.in(1))
}

func lowerInstanceNorm(n *node) *graph.Value {
	return n.scaleChannels(n.standardise(n.in(0)))
}

// lowerGroupNorm scales each channel, or before opset 21 each group.
func lowerGroupNorm(n *node) *graph.Value {
	x := n.in(0)
	groups := n.standardise(n.regroup(x, 0, n.size("num_groups"), -1))
	if n.opset < 21 {
		return n.reshape(n.scaleChannels(groups), n.shape(x))
	}
	return n.scaleChannels(n.reshape(groups, n.shape(x)))
}

// standardise gives each x[i, j] mean 0 and variance 1.
func (n *node) standardise(x *graph.Value) *graph.Value {
	return n.apply(ops.LayerNorm{Axis: 2, Epsilon: n.epsilon()}, x, number(1))
}

// scaleChannels applies the node's scale and bias along axis 1.
func (n *node) scaleChannels(x *graph.Value) *graph.Value {
	return n.add(n.mul(x, n.along(n.in(1), x, 1)), n.along(n.in(2), x, 1))
}

func lowerLpNorm(n *node) *graph.Value {
	x, axis := n.in(0), ints(n.int("axis", -1))
	var norm *graph.Value
	switch p := n.int("p", 2); p {
	case 1:
		norm = n.reduce(ops.ReduceSum, n.unary(ops.Abs, x), axis)
	case 2:
		norm = n.unary(ops.Sqrt, n.reduce(ops.ReduceSum, n.mul(x, x), axis))
	default:
		return n.failf("p = %d is not supported", p)
	}
	return n.div(x, n.where(n.binary(ops.Equal, norm, zero(x)), number(1), norm))
}
