package architecture

import (
	"cmp"

	"github.com/gradbeam/gradbeam/nn"
)

func isSparse(in Input) bool { return in.Sparse > 0 }

// sparse adds a sparse vector's inputs and first layer. With no layers after it, that gives a part of the logits.
// Otherwise it is an embedding, as wide as a modest number of weights allows.
func (a *assembler) sparse(indices, values Input) {
	const mostWeights, narrowest, widest, spread = 1 << 24, 4, 128, 0.01
	at, x := a.Input(indices.Name, nn.Int64, indices.Shape...), a.Input(values.Name, nn.Float32, values.Shape...)
	if len(a.design.Layers) == 0 {
		a.terms = append(a.terms, a.SparseDense(at, x, indices.Sparse, a.outputs, 0))
		return
	}
	width := cmp.Or(a.design.Embedding, min(max(mostWeights/indices.Sparse, narrowest), widest))
	a.waiting = append(a.waiting, a.SparseDense(at, x, indices.Sparse, width, spread))
}

// withTerms adds the sparse vectors' parts of the logits to the head's, if the other inputs give it one.
func (a *assembler) withTerms(logits ...nn.Value) nn.Value {
	terms := append(logits, a.terms...)
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = a.Add(sum, term)
	}
	if len(logits) == 0 {
		return a.Bias(sum)
	}
	return sum
}
