package encoders

import "github.com/gradbeam/gradbeam/nn/internal/graph"

func vit(b *builder) (*graph.Value, func() *graph.Value) {
	b.prefix, b.epsilon, b.heads = "vit.", b.number("layer_norm_eps", 1e-12), b.count("num_attention_heads", 12)
	x, width := b.patches("embeddings.patch_embeddings.projection", "embeddings.cls_token", "embeddings.position_embeddings")
	for _, layer := range b.layers("encoder.layer", "layernorm_before.weight", "num_hidden_layers") {
		x = b.add(b.selfAttention(layer, b.layerNorm(layer+".layernorm_before", x), width), x)
		y := b.activate("hidden_act", b.dense(layer+".intermediate.dense", b.layerNorm(layer+".layernorm_after", x)))
		x = b.add(b.dense(layer+".output.dense", y), x)
	}
	x = b.layerNorm("layernorm", x)
	return x, func() *graph.Value { return b.dense("classifier", b.first(x)) }
}
