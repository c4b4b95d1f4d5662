package encoders

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// roberta is also XLM-R and CamemBERT. Their tokens are all of one type.
func roberta(b *builder) (*graph.Value, func() *graph.Value) {
	b.likeBERT("roberta.")
	ids, padding := b.textInputs()
	x := b.embedding("embeddings.word_embeddings", ids)
	x = b.add(x, b.embedding("embeddings.token_type_embeddings", surgery.Ints(0)))
	x = b.add(x, b.embedding("embeddings.position_embeddings", b.positionsAfter(b.count("pad_token_id", 1), ids)))
	x = b.postNorm(bertStack, x, padding)
	return x, b.textHead(x, "classifier.dense", ops.Tanh, "classifier.out_proj")
}
