package encoders

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// timmHeadSize is the same from the tiny models to the large ones.
const timmHeadSize = 64

func timmViT(b *builder) (*graph.Value, func() *graph.Value) {
	b.only(b.config, "global_pool", "token")
	x, width := b.patches("patch_embed.proj", "cls_token", "pos_embed")
	b.epsilon, b.heads = 1e-6, b.section("model_args").count("num_heads", width/timmHeadSize)
	a := attention{size: b.headSize(width)}
	for _, block := range b.numbered("blocks", "norm1.weight") {
		y, qkv := b.layerNorm(block+".norm1", x), block+".attn.qkv"
		y = b.attend(a, b.densePart(qkv, y, 0, 3), b.densePart(qkv, y, 1, 3), b.densePart(qkv, y, 2, 3))
		x = b.add(b.scaled(block+".ls1.gamma", b.dense(block+".attn.proj", y)), x)
		y = b.unary(ops.Gelu, b.dense(block+".mlp.fc1", b.layerNorm(block+".norm2", x)))
		x = b.add(b.scaled(block+".ls2.gamma", b.dense(block+".mlp.fc2", y)), x)
	}
	x = b.layerNorm("norm", x)
	return x, func() *graph.Value { return b.dense("head", b.first(x)) }
}
