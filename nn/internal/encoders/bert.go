package encoders

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

var bertStack = stack{
	prefix: "encoder.layer",
	query:  "attention.self.query", key: "attention.self.key", value: "attention.self.value",
	mixer: "attention.output.dense", mixerNorm: "attention.output.LayerNorm",
	up: "intermediate.dense", down: "output.dense", downNorm: "output.LayerNorm",
	countKey: "num_hidden_layers", activationKey: "hidden_act", dropoutKey: "hidden_dropout_prob",
}

func (b *builder) likeBERT(prefix string) {
	b.only(b.config, "position_embedding_type", "absolute")
	b.only(b.config, "is_decoder", false)
	b.prefix, b.epsilon, b.heads = prefix, b.number("layer_norm_eps", 1e-12), b.count("num_attention_heads", 12)
}

func bert(b *builder) (*graph.Value, func() *graph.Value) {
	b.likeBERT("bert.")
	ids, padding := b.textInputs()
	x := b.embedding("embeddings.word_embeddings", ids)
	x = b.add(x, b.embedding("embeddings.token_type_embeddings", b.tokenInput("token_type_ids")))
	x = b.add(x, b.embedding("embeddings.position_embeddings", b.Positions(ids)))
	x = b.postNorm(bertStack, x, padding)
	return x, b.textHead(x, "pooler.dense", ops.Tanh, "classifier")
}
