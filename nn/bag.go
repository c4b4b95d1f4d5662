package nn

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// bagSpread is small, so that a word that training hardly saw says next to nothing.
const bagSpread = 0.01

// A Bag describes a layer that adds up vectors for the words of a text, as fastText does.
type Bag struct {
	// Parts lists, for each id, the same number of rows of one table, which make up its vector.
	Parts [][]int
	// Weights says how much each id counts.
	Weights []float32
	// Pairs is how many more rows the pairs of neighbouring words are hashed to. It may be 0.
	Pairs int
	Width int
}

// Bag adds a layer that makes a vector of the result of [Builder.Tokens]: a sum
// over its words, whose weights are scaled to a length of 1.
func (b *Builder) Bag(tokens Value, bag Bag) Value {
	if !b.require(tokens.mask != nil && len(tokens.shape) == 1 && len(bag.Parts) > 0 && len(bag.Weights) == len(bag.Parts), "a bag of words needs text") {
		return Value{}
	}
	parts, rows := tensor.New(tensor.Int64, len(bag.Parts), len(bag.Parts[0])), 0
	for id, own := range bag.Parts {
		for i, row := range own {
			parts.Ints[id*len(own)+i], rows = int64(row), max(rows, row+1)
		}
	}
	table := b.param(b.layer("bag")+".weight", Rows, start{spread: bagSpread}, rows+bag.Pairs, bag.Width)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		indices := e.Apply(ops.Gather{}, graph.Constant(parts), tokens.value)
		if bag.Pairs > 0 {
			pairs := e.Binary(ops.Add, hashPairs(e, tokens.value, bag.Pairs), surgery.Scalar(int64(rows)))
			indices = e.Apply(ops.Concat{Axis: 2}, indices, e.Apply(ops.Unsqueeze{}, pairs, surgery.Ints(2)))
		}
		weights := e.Apply(ops.Gather{}, graph.Constant(tensor.Tensor{Shape: []int{len(bag.Weights)}, Floats: bag.Weights}), tokens.value)
		shares := e.Apply(ops.Unsqueeze{}, e.UnitLength(e.Binary(ops.Mul, weights, tokens.mask)), surgery.Ints(2))
		shares = e.Apply(ops.Reshape{}, e.Apply(ops.Expand{}, shares, e.Apply(ops.Shape{}, indices)), surgery.Ints(0, 1, -1))
		vectors := e.Apply(ops.Gather{}, table, e.Apply(ops.Flatten{Axis: 1}, indices))
		return e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.MatMul{}, shares, vectors))
	})
}

// hashPairs gives each word a bucket by its id and that of the word before.
func hashPairs(e *surgery.Editor, ids *graph.Value, buckets int) *graph.Value {
	const prime = 1_000_003
	before := e.Apply(ops.Pad{Mode: ops.PadConstant}, ids, surgery.Ints(0, 1, 0, -1))
	mixed := e.Binary(ops.Add, e.Binary(ops.Mul, before, surgery.Scalar[int64](prime)), ids)
	return e.Binary(ops.Mod, mixed, surgery.Scalar(int64(buckets)))
}
