package encoders

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

func mpnet(b *builder) (*graph.Value, func() *graph.Value) {
	b.likeBERT("mpnet.")
	s := bertStack
	s.query, s.key, s.value = "attention.attn.q", "attention.attn.k", "attention.attn.v"
	s.mixer, s.mixerNorm = "attention.attn.o", "attention.LayerNorm"

	ids, padding := b.textInputs()
	x := b.embedding("embeddings.word_embeddings", ids)
	x = b.add(x, b.embedding("embeddings.position_embeddings", b.positionsAfter(1, ids)))
	x = b.postNorm(s, x, b.distanceBias(ids), padding)
	return x, b.textHead(x, "classifier.dense", ops.Tanh, "classifier.out_proj")
}

// farthest is the distance from which all share a bucket.
const farthest = 128

// distanceBias is what each head has learnt to add for a distance: [1, heads, length, length].
func (b *builder) distanceBias(ids *graph.Value) *graph.Value {
	buckets := make([]int, 2*farthest+1)
	for i := range buckets {
		buckets[i] = bucketOf(i - farthest)
	}
	near := b.Binary(ops.Min, b.Binary(ops.Max, b.distances(ids), integer(-farthest)), integer(farthest))
	bucket := b.Apply(ops.Gather{}, surgery.Ints(buckets...), b.add(near, integer(farthest)))
	return b.unsqueeze(b.transpose(b.embedding("encoder.relative_attention_bias", bucket), 2, 0, 1), 0)
}

// bucketOf gives each direction 16 buckets: one for each of the first 8 distances, then two for each doubling.
func bucketOf(distance int) int {
	const each, exact = 16, 8
	switch {
	case distance > 0:
		return each + bucketOf(-distance)
	case -distance < exact:
		return -distance
	}
	return min(exact+int(2*math.Log2(float64(-distance)/exact)), each-1)
}
