package architecture

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

const (
	maxEmbeddingWidth = 32
	wordWidth         = 64
	// Embeddings that are multiplied start smaller, as their first values are noise
	// that rare rows keep. The gain on their products makes up for it, so that
	// tastes are learnt within a few epochs.
	interactionStart = 0.3
	interactionGain  = 32
)

// Input is one input of a model.
type Input = features.Input

func isSequence(in Input) bool { return in.IsText() || len(in.Shape) == 2 }
func isCategory(in Input) bool { return in.Levels > 0 && len(in.Shape) == 0 }

// A tower is an input that goes through the first layers by itself.
type tower struct {
	nn.Value
	text bool
}

// inputs returns what the first layer gets: the images if there are any, else
// each sequence, else the vectors and embeddings. The rest are left waiting.
func (a *assembler) inputs(inputs []Input) ([]tower, error) {
	if len(inputs) == 0 {
		return nil, errors.New("the model has no inputs")
	}
	hasImages := slices.ContainsFunc(inputs, Input.IsImage)
	var images []nn.Value
	var sequences []tower
	for i, in := range inputs {
		if isSparse(in) { // they come last
			for pair := range slices.Chunk(inputs[i:], 2) {
				a.sparse(pair[0], pair[1])
			}
			break
		}
		switch x := a.embedded(a.input(in), in); {
		case in.IsImage():
			images = append(images, x)
		case isSequence(in) && !hasImages && (in.IsText() || !a.design.startsWithBag()):
			sequences = append(sequences, tower{x, in.IsText()})
		default:
			a.waiting = append(a.waiting, a.summary(x, in))
		}
	}
	switch {
	case hasImages:
		return []tower{{Value: a.Concat(images...)}}, a.Err()
	case len(sequences) > 0:
		return sequences, a.Err()
	case len(a.waiting) == 0:
		return nil, a.Err()
	}
	x := a.Concat(a.waiting...)
	a.waiting, a.first, a.numbers = nil, x, inputs[0].Numbers
	return []tower{{Value: x}}, a.Err()
}

func (a *assembler) embedNumbers(x nn.Value, steps int) (nn.Value, error) {
	if a.numbers == 0 || !slices.Equal(x.Shape(), a.first.Shape()) {
		return x, errors.New("must be the first layer, on a table with columns of numbers")
	}
	return a.EmbedNumbers(x, a.numbers, steps), nil
}

func (a *assembler) input(in Input) nn.Value {
	switch {
	case in.IsText():
		return a.Tokens(a.Input(in.Name, nn.Int64, in.Shape...), in.Padding)
	case in.Levels > 0:
		return a.Input(in.Name, nn.Int64)
	case in.Steps:
		return a.Steps(a.Input(in.Name, nn.Float32, in.Shape...))
	}
	return a.Input(in.Name, nn.Float32, in.Shape...)
}

// embedded looks up indices, and leaves numbers as they are.
func (a *assembler) embedded(x nn.Value, in Input) nn.Value {
	width := min(maxEmbeddingWidth, int(math.Ceil(1.5*math.Sqrt(float64(in.Levels)))))
	switch {
	case in.Levels == 0:
		return x
	case in.IsText() && a.design.startsWithBag():
		return a.bagOf(x, in)
	case in.IsText():
		return a.Embedding(x, in.Levels, cmp.Or(a.design.Embedding, wordWidth))
	case a.design.interacts():
		width = maxEmbeddingWidth
	}
	x = a.Embedding(x, in.Levels, cmp.Or(a.design.Embedding, width))
	a.categories = append(a.categories, x)
	return x
}

// summary makes a vector of an input without any layer.
func (a *assembler) summary(x nn.Value, in Input) nn.Value {
	if in.Steps || in.IsText() && !a.design.startsWithBag() {
		return a.MeanOverTime(x)
	}
	return a.Flatten(x)
}

func (d Design) interacts() bool {
	return slices.ContainsFunc(d.Layers, func(l Layer) bool { return l.Type == "interactions" })
}

// startEmbeddings adjusts the first weights of m's embeddings.
func (d Design) startEmbeddings(m *nn.Model) {
	for _, p := range m.Params() {
		if p.Kind != nn.Rows {
			continue
		}
		table := m.Weights()[p.Offset:][:p.Size()]
		clear(table[:p.Shape[1]]) // index 0 is what training may never have seen
		if d.interacts() {
			for i := range table {
				table[i] *= interactionStart
			}
		}
	}
}

// interactions appends to x the sum of the products of all pairs of categories'
// embeddings. A dense layer on that is a factorisation machine.
func (a *assembler) interactions(x nn.Value) (nn.Value, error) {
	if len(a.categories) < 2 {
		return x, errors.New("needs two columns with many categories, such as a user and an item")
	}
	earlier := a.categories[0]
	pairs := a.Multiply(earlier, a.categories[1], interactionGain)
	for i, e := range a.categories[2:] {
		earlier = a.Add(earlier, a.categories[i+1])
		pairs = a.Add(pairs, a.Multiply(earlier, e, interactionGain))
	}
	return a.Concat(x, pairs), nil
}
