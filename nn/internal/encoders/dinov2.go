package encoders

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

func dinov2(b *builder) (*graph.Value, func() *graph.Value) {
	b.prefix, b.epsilon, b.heads = "dinov2.", b.number("layer_norm_eps", 1e-6), b.count("num_attention_heads", 12)
	x, width := b.patches("embeddings.patch_embeddings.projection", "embeddings.cls_token", "embeddings.position_embeddings")
	for _, layer := range b.layers("encoder.layer", "norm1.weight", "num_hidden_layers") {
		y := b.selfAttention(layer, b.layerNorm(layer+".norm1", x), width)
		x = b.add(b.scaled(layer+".layer_scale1.lambda1", y), x)
		y = b.dinoFeedForward(layer+".mlp", b.layerNorm(layer+".norm2", x))
		x = b.add(b.scaled(layer+".layer_scale2.lambda1", y), x)
	}
	x = b.layerNorm("layernorm", x)
	return x, func() *graph.Value {
		patches := b.Apply(ops.Reduce{Fn: ops.ReduceMean}, b.slice(x, 1, 1, math.MaxInt32), surgery.Ints(1))
		return b.dense("classifier", b.Apply(ops.Concat{Axis: 1}, b.first(x), patches))
	}
}

func (b *builder) dinoFeedForward(name string, x *graph.Value) *graph.Value {
	if !b.flag("use_swiglu_ffn") {
		return b.dense(name+".fc2", b.activate("hidden_act", b.dense(name+".fc1", x)))
	}
	gate := b.unary(ops.Silu, b.densePart(name+".weights_in", x, 0, 2))
	return b.dense(name+".weights_out", b.mul(gate, b.densePart(name+".weights_in", x, 1, 2)))
}
