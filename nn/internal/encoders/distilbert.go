package encoders

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

var distilBERTStack = stack{
	prefix: "transformer.layer",
	query:  "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
	mixer: "attention.out_lin", mixerNorm: "sa_layer_norm",
	up: "ffn.lin1", down: "ffn.lin2", downNorm: "output_layer_norm",
	countKey: "n_layers", activationKey: "activation", dropoutKey: "dropout",
}

func distilBERT(b *builder) (*graph.Value, func() *graph.Value) {
	b.prefix, b.epsilon, b.heads = "distilbert.", 1e-12, b.count("n_heads", 12)
	ids, padding := b.textInputs()
	x := b.embedding("embeddings.word_embeddings", ids)
	x = b.add(x, b.embedding("embeddings.position_embeddings", b.Positions(ids)))
	x = b.postNorm(distilBERTStack, x, padding)
	return x, b.textHead(x, "pre_classifier", ops.Relu, "classifier")
}
