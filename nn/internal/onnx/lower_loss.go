package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func lowerCrossEntropy(n *node) *graph.Value {
	n.results[1] = n.apply(ops.Softmax{Axis: 1, Log: true}, n.in(0))
	return n.negativeLogLikelihood(n.results[1])
}

func lowerNegativeLogLikelihood(n *node) *graph.Value { return n.negativeLogLikelihood(n.in(0)) }

// negativeLogLikelihood takes logarithms of probabilities, with the classes on axis 1.
// Its mean is over the weights of the targets that are not ignored.
func (n *node) negativeLogLikelihood(logs *graph.Value) *graph.Value {
	targets := n.cast(n.in(1), tensor.Int64)
	ignored := n.binary(ops.Equal, targets, integer(n.int("ignore_index", toEnd)))
	targets = n.where(ignored, integer(0), targets)
	weights := number(1)
	if byClass := n.optional(2); byClass != nil {
		weights = n.apply(ops.Gather{}, byClass, targets)
	}
	weights = n.where(ignored, number(0), weights)
	picked := n.reshape(n.apply(ops.GatherElements{Axis: 1}, logs, n.unsqueeze(targets, 1)), n.shape(targets))
	losses := n.mul(n.where(ignored, number(0), n.unary(ops.Neg, picked)), weights)
	sum := ops.Reduce{Fn: ops.ReduceSum}
	switch choice(n, "reduction", "mean", "sum", "none") {
	case "mean":
		return n.div(n.apply(sum, losses), n.apply(sum, weights))
	case "sum":
		return n.apply(sum, losses)
	}
	return losses
}
