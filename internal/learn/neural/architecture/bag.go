package architecture

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

const (
	// From manyTexts up, pairs of words are seen often enough to help, and less dropout is needed.
	manyTexts = 5_000
	mostPairs = 1 << 16
)

// stems are the lengths of the beginnings through which words such as "charge" and "charged" learn from each other.
var stems = []int{3, 4, 5, 6}

// bag is nearly a linear model, which learns the most from few texts. Other columns get a dense layer to meet them in.
func bag(d Design, data extent) []Layer {
	layers := []Layer{{Type: "bag", Units: 256, Kernel: 1, Rate: *d.Dropout}}
	if data.rows >= manyTexts {
		layers[0].Units, layers[0].Kernel = 64, 2
	}
	if data.inputs > 1 {
		layers = append(layers, Layer{Type: "residual", Layers: []Layer{dense(64)}})
	}
	return layers
}

func (d Design) startsWithBag() bool { return len(d.Layers) > 0 && d.Layers[0].Type == "bag" }

// bagOf makes a vector of a text.
func (a *assembler) bagOf(tokens nn.Value, in Input) nn.Value {
	l := a.design.Layers[0]
	bag := nn.Bag{Parts: wordParts(in), Weights: wordWeights(in), Width: cmp.Or(a.design.Embedding, l.Units)}
	if l.Kernel > 1 {
		bag.Pairs = min(16*in.Levels, mostPairs) | 1
	}
	x := a.Bag(tokens, bag)
	if l.Rate > 0 {
		x = a.Dropout(x, l.Rate)
	}
	return x
}

// MostWords is how many of a text the design can afford to read, or 0 for the usual number.
// Unless something else is chosen, text gets a bag of words, which is cheap.
func (d Design) MostWords() int {
	if d.Preset == "bag" || d.startsWithBag() || d.Preset == "" && d.From == "" && len(d.Layers) == 0 {
		return 512
	}
	return 0
}

func bagDropout(rows int64) float32 {
	if rows >= manyTexts {
		return 0.5
	}
	return 0.7
}

// wordWeights stand in for inverse document frequencies. The commonest word is
// first, and by Zipf's law a word's frequency falls with its rank.
func wordWeights(in Input) []float32 {
	if in.Words == nil {
		return slices.Repeat([]float32{1}, in.Levels)
	}
	weights := make([]float32, in.Levels)
	for rank := range in.Words {
		weights[features.FirstWord+rank] = float32(math.Log(float64(rank + 3)))
	}
	return weights
}

// wordParts gives each id a row of its own, and one for each of its word's stems.
func wordParts(in Input) [][]int {
	parts, rows := make([][]int, in.Levels), map[string]int{}
	for id := range parts {
		parts[id] = slices.Repeat([]int{id}, 1+len(stems))
	}
	for i, word := range in.Words {
		letters := []rune(word)
		for j, length := range stems {
			stem := string(letters[:min(len(letters), length)])
			if rows[stem] == 0 {
				rows[stem] = in.Levels + len(rows)
			}
			parts[features.FirstWord+i][1+j] = rows[stem]
		}
	}
	return parts
}
