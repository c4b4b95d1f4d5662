package encoders

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// unseen is added to the score of a key that a query must not see.
const unseen float32 = -1e30

func (b *builder) tokenInput(name string) *graph.Value {
	return b.AddInput(name, tensor.Int64, graph.Free("batch"), graph.Free("length"))
}

// textInputs returns the ids, and the bias that hides padding from attention.
func (b *builder) textInputs() (ids, padding *graph.Value) {
	ids, b.mask = b.tokenInput("input_ids"), b.tokenInput("attention_mask")
	absent := b.Binary(ops.Sub, surgery.Scalar[float32](1), b.Cast(b.unsqueeze(b.mask, 1, 2), tensor.Float32))
	return ids, b.mul(absent, surgery.Scalar(unseen))
}

// distances gives each key's position less each query's: [length, length].
func (b *builder) distances(ids *graph.Value) *graph.Value {
	positions := b.Positions(ids)
	return b.Binary(ops.Sub, positions, b.unsqueeze(positions, 1))
}

// positionsAfter numbers the tokens from padding+1 on, as fairseq does.
func (b *builder) positionsAfter(padding int, ids *graph.Value) *graph.Value {
	present := b.Cast(b.unary(ops.Not, b.Binary(ops.Equal, ids, integer(padding))), tensor.Int64)
	return b.add(b.mul(b.Apply(ops.CumSum{}, present, integer(1)), present), integer(padding))
}

// A stack is the layers of the first transformer, which normalise after each residual.
// Its fields are the names of tensors within a layer, and keys of config.json.
type stack struct {
	prefix                   string
	query, key, value, mixer string
	mixerNorm                string
	up, down, downNorm       string

	countKey, activationKey, dropoutKey string
}

// postNorm adds the layers to the sum of the embeddings.
func (b *builder) postNorm(s stack, x *graph.Value, biases ...*graph.Value) *graph.Value {
	a := attention{size: b.headSize(b.stored("embeddings.word_embeddings.weight", 2).Shape[1]), biases: biases}
	x = b.dropout(s.dropoutKey, b.layerNorm("embeddings.LayerNorm", x))
	for _, layer := range b.layers(s.prefix, s.query+".weight", s.countKey) {
		layer += "."
		y := b.attend(a, b.dense(layer+s.query, x), b.dense(layer+s.key, x), b.dense(layer+s.value, x))
		x = b.layerNorm(layer+s.mixerNorm, b.add(b.dropout(s.dropoutKey, b.dense(layer+s.mixer, y)), x))
		y = b.dense(layer+s.down, b.activate(s.activationKey, b.dense(layer+s.up, x)))
		x = b.layerNorm(layer+s.downNorm, b.add(b.dropout(s.dropoutKey, y), x))
	}
	return x
}

// textHead classifies each token, or else the first after a hidden layer.
func (b *builder) textHead(x *graph.Value, hidden string, fn ops.UnaryFn, last string) func() *graph.Value {
	return func() *graph.Value {
		if b.Head == TokenHead {
			return b.dense("classifier", x)
		}
		return b.dense(last, b.unary(fn, b.dense(hidden, b.first(x))))
	}
}
