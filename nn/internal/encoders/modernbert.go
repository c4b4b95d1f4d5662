package encoders

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// The kinds of ModernBERT's layers.
const (
	globalLayer = "full_attention"
	localLayer  = "sliding_attention"
)

func modernBERT(b *builder) (*graph.Value, func() *graph.Value) {
	b.only(b.config, "rope_scaling", nil)
	b.prefix, b.epsilon, b.heads = "model.", b.number("norm_eps", 1e-5), b.count("num_attention_heads", 12)
	ids, padding := b.textInputs()
	size := b.headSize(b.stored("embeddings.tok_embeddings.weight", 2).Shape[1])
	global := attention{size, []*graph.Value{padding}, b.rotary(ids, size, globalLayer, b.number("global_rope_theta", 160_000))}
	local := attention{size, []*graph.Value{b.window(ids), padding}, b.rotary(ids, size, localLayer, b.number("local_rope_theta", 10_000))}

	x := b.dropout("embedding_dropout", b.layerNorm("embeddings.norm", b.embedding("embeddings.tok_embeddings", ids)))
	for i, layer := range b.layers("layers", "attn.Wqkv.weight", "num_hidden_layers") {
		y, a := x, global
		if i > 0 {
			y = b.layerNorm(layer+".attn_norm", x)
		}
		if b.isLocal(i) {
			a = local
		}
		qkv, gated := layer+".attn.Wqkv", layer+".mlp.Wi"
		y = b.attend(a, b.densePart(qkv, y, 0, 3), b.densePart(qkv, y, 1, 3), b.densePart(qkv, y, 2, 3))
		x = b.add(b.dense(layer+".attn.Wo", y), x)
		y = b.layerNorm(layer+".mlp_norm", x)
		y = b.mul(b.activate("hidden_activation", b.densePart(gated, y, 0, 2)), b.densePart(gated, y, 1, 2))
		x = b.add(b.dense(layer+".mlp.Wo", b.dropout("mlp_dropout", y)), x)
	}
	x = b.layerNorm("final_norm", x)
	return x, func() *graph.Value { return b.modernHead(x) }
}

func (b *builder) isLocal(layer int) bool {
	if kinds := setting[[]any](b.config, "layer_types", nil); layer < len(kinds) {
		return kinds[layer] == localLayer
	}
	return layer%max(b.count("global_attn_every_n_layers", 3), 1) != 0
}

// window is the bias that hides distant keys: [length, length]. Inference knows it by this form, and does not compute it.
func (b *builder) window(ids *graph.Value) *graph.Value {
	far := b.Binary(ops.Greater, b.unary(ops.Abs, b.distances(ids)), integer(b.count("local_attention", 128)/2))
	return b.Apply(ops.Where{}, far, surgery.Scalar(unseen), surgery.Scalar[float32](0))
}

// rotary turns elements i and i+size/2 of each head by an angle that grows with the position.
func (b *builder) rotary(ids *graph.Value, size int, kind string, theta float32) func(*graph.Value) *graph.Value {
	own := b.section("rope_parameters").section(kind)
	b.only(own, "rope_type", "default")
	base, half := float64(own.number("rope_theta", float64(theta))), size/2
	speeds := tensor.New(tensor.Float32, size)
	for i := range half {
		speeds.Floats[half+i] = float32(math.Pow(base, -float64(i)/float64(half)))
		speeds.Floats[i] = -speeds.Floats[half+i] // which gives the sine its sign
	}
	angles := b.mul(b.unsqueeze(b.Cast(b.Positions(ids), tensor.Float32), 1), graph.Constant(speeds))
	cos, sin := b.unary(ops.Cos, angles), b.unary(ops.Sin, angles)
	return func(x *graph.Value) *graph.Value {
		swapped := b.Apply(ops.Concat{Axis: 3}, b.slice(x, 3, half, size), b.slice(x, 3, 0, half))
		return b.add(b.mul(x, cos), b.mul(swapped, sin))
	}
}

func (b *builder) modernHead(x *graph.Value) *graph.Value {
	switch {
	case b.Head == TokenHead:
	case b.text("classifier_pooling", "cls") == "mean":
		x = b.MeanOverTime(x, b.mask)
	default:
		x = b.first(x)
	}
	return b.dense("classifier", b.layerNorm("head.norm", b.activate("classifier_activation", b.dense("head.dense", x))))
}
