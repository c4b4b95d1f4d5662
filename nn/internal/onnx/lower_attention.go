package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// The inputs of Attention.
const (
	queryInput = iota
	keyInput
	valueInput
	maskInput
	pastKeyInput
	pastValueInput
	keyCountsInput
)

// lowerAttention works on [batch, heads, length, size]. Inputs that come with
// numbers of heads are [batch, length, heads*size].
func lowerAttention(n *node) *graph.Value {
	n.ignore("softmax_precision")
	q, k, v := n.in(queryInput), n.in(keyInput), n.in(valueInput)
	packed := n.int("q_num_heads", 0) != 0
	if packed {
		q, k, v = n.splitHeads(q, "q_num_heads"), n.splitHeads(k, "kv_num_heads"), n.splitHeads(v, "kv_num_heads")
	}
	if past := n.optional(pastKeyInput); past != nil {
		k, v = n.concat(2, past, k), n.concat(2, n.in(pastValueInput), v)
	}
	n.results[1], n.results[2] = k, v
	y := n.apply(ops.MatMul{}, n.attentionWeights(q, n.shareHeads(k, q)), n.shareHeads(v, q))
	if packed {
		return n.regroup(n.transpose(y, 0, 2, 1, 3), 0, 0, -1)
	}
	return y
}

func (n *node) splitHeads(x *graph.Value, attribute string) *graph.Value {
	return n.transpose(n.regroup(x, 0, 0, n.size(attribute), -1), 0, 2, 1, 3)
}

// shareHeads repeats each head of x until there are as many as q has.
func (n *node) shareHeads(x, q *graph.Value) *graph.Value {
	copies := n.concat(0, n.div(n.dim(q, 1), n.dim(x, 1)), ints(1, 1))
	return n.reshape(n.apply(ops.Expand{}, n.unsqueeze(x, 2), copies), n.dim(x, 0), n.dim(q, 1), n.dims(x, 2, toEnd))
}

func (n *node) attentionWeights(q, k *graph.Value) *graph.Value {
	scale := n.unary(ops.Reciprocal, n.unary(ops.Sqrt, n.cast(n.dim(q, 3), tensor.Float32)))
	if given := n.float("scale", 0); given != 0 {
		scale = number(given)
	}
	scores := n.mul(n.apply(ops.MatMul{}, q, n.transpose(k, 0, 1, 3, 2)), scale)
	capped := scores
	if limit := n.float("softcap", 0); limit > 0 {
		capped = n.scaled(n.unary(ops.Tanh, n.scaled(scores, 1/limit)), limit)
	}
	biased, weights := capped, n.apply(ops.Softmax{Axis: -1}, capped)
	if bias := n.attentionBias(scores); bias != nil {
		// A query that may see no key gets zeros. Softmax must not meet its row
		// of -Inf, as NaN would reach the gradients.
		blind := n.binary(ops.Equal, n.reduce(ops.ReduceMax, bias, ints(-1)), number(-infinity))
		biased = n.add(capped, bias)
		weights = n.apply(ops.Softmax{Axis: -1}, n.add(capped, n.where(blind, number(0), bias)))
		weights = n.mul(weights, n.where(blind, number(0), number(1)))
	}
	stages := map[int]*graph.Value{0: scores, 1: capped, 2: biased, 3: weights}
	n.results[3] = stages[n.int("qk_matmul_output_mode", 0)]
	return weights
}

// attentionBias returns what is added to scores: -Inf where a query may not see
// a key. It is nil if there is no mask of any kind.
func (n *node) attentionBias(scores *graph.Value) *graph.Value {
	var bias *graph.Value
	allow := func(visible *graph.Value) {
		if bias == nil {
			bias = number(0)
		}
		bias = n.where(visible, bias, number(-infinity))
	}
	if mask := n.optional(maskInput); mask != nil {
		if mask.DType == tensor.Bool {
			allow(mask)
			mask = bias
		}
		missing := n.concat(0, ints(0), n.sub(n.dim(scores, 3), n.dim(mask, -1)))
		bias = n.apply(ops.Pad{Mode: ops.PadConstant}, mask, missing, number(-infinity), ints(-1))
	}
	keys, earlier := n.positions(scores, -1), integer(0) // earlier counts the keys before the first query
	if past := n.optional(pastKeyInput); past != nil {
		earlier = n.dim(past, 2)
	}
	if counts := n.optional(keyCountsInput); counts != nil {
		counts = n.along(counts, scores, 0)
		allow(n.binary(ops.Less, keys, counts))
		earlier = n.sub(counts, n.dim(scores, 2))
	}
	if n.flag("is_causal") {
		allow(n.binary(ops.LessOrEqual, keys, n.add(n.positions(scores, 2), earlier)))
	}
	return bias
}
