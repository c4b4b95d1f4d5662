package architecture

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn"
)

// The outputs of an autoencoder.
const (
	EmbeddingOutput = "embedding"
	ScoreOutput     = "score"
)

// ResolveAutoencoder fills in the widths of one for these inputs.
func (d Design) ResolveAutoencoder(inputs []Input) (Design, error) {
	width := 0
	for _, in := range inputs {
		size := 1
		for _, n := range in.Shape {
			size *= n
		}
		width += size
	}
	switch {
	case d.Layers != nil || d.Dropout != nil || d.Trainable != "" || d.From != "":
		return d, errors.New("an autoencoder takes only model.hidden and model.embedding")
	case d.Embedding < 0 || slices.ContainsFunc(d.Hidden, func(units int) bool { return units < 1 }):
		return d, fmt.Errorf("hidden is %v and embedding %d, but each width must be at least 1", d.Hidden, d.Embedding)
	case d.Hidden == nil && width > 128:
		d.Hidden = []int{256, 128}
	case d.Hidden == nil:
		d.Hidden = []int{64, 32}
	}
	// Wider, it would copy an unusual row as well as any other.
	d.Embedding = cmp.Or(d.Embedding, max(min(int(math.Sqrt(float64(width))+0.5), width/2, maxEmbeddingWidth), 1))
	return d, nil
}

// Autoencoder makes a model that squeezes its inputs into an embedding and restores them from that.
// A row's score is the mean square of what it gets wrong.
func Autoencoder(d Design, inputs []Input, seed uint64) (*nn.Model, error) {
	a := newAssembler(d)
	var parts []nn.Value
	for _, in := range inputs {
		parts = append(parts, a.Flatten(a.input(in)))
	}
	given := a.Concat(parts...)
	x := given
	for _, units := range d.Hidden {
		x = a.Activate(a.Dense(x, units), nn.ReLU)
	}
	embedding := a.Dense(x, d.Embedding)
	x = embedding
	for _, units := range slices.Backward(d.Hidden) {
		x = a.Activate(a.Dense(x, units), nn.ReLU)
	}
	if err := a.Err(); err != nil {
		return nil, err
	}
	score := a.MeanSquare(a.Dense(x, given.Shape()[0]), given)
	return a.ModelOf(seed, nn.Output{Name: EmbeddingOutput, Value: embedding}, nn.Output{Name: ScoreOutput, Value: score})
}
