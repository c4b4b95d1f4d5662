package export

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// prepare returns the network's inputs, in the order of Spec.Inputs.
func (g *graph) prepare(spec *features.Spec, inputs []input) []string {
	numbers := newNumbers(g, spec)
	var oneHots, own, sparse []string
	for i := range spec.Columns {
		c, x := &spec.Columns[i], inputs[i].Name
		switch {
		case c.Type == features.TypeSequence:
			own = append(own, g.steps(x, c.Sequence))
		case c.Type == features.TypeTensor:
			if spec.BeginsInput(i) {
				own = append(own, g.tensor(spec, inputs, i))
			}
		case c.Type == features.TypeImage:
			each := func(values []float32) string { return g.floats(values, len(values), 1, 1) }
			own = append(own, g.apply("Div", g.apply("Sub", x, each(c.Image.Mean)), each(c.Image.Scale)))
		case c.Type == features.TypeText && spec.Tokenizer != "":
			own = append(own, x)
		case c.Type == features.TypeText:
			ids := append(count(features.FirstWord, len(c.Vocabulary)), features.PaddingWord)
			own = append(own, g.lookUp(x, slices.Concat(c.Vocabulary, []string{""}), ids, features.UnknownWord))
		case c.Sparse != nil:
			indices, values := g.sparse(x, c)
			sparse = append(sparse, indices, values)
		case c.Embedded:
			own = append(own, g.categoryIndex(x, c, spec.Missing))
		case c.Type == features.TypeCategory:
			matches := g.apply("Equal", g.column(g.categoryIndex(x, c, spec.Missing)), g.ints(count(1, c.Levels()-1)))
			oneHots = append(oneHots, g.cast(matches, nn.ONNXFloat32))
		default:
			numbers.add(x, c)
		}
	}
	own = append(own, sparse...)
	if vector := append(numbers.finish(), oneHots...); len(vector) > 0 {
		return append([]string{g.concat(vector...)}, own...)
	}
	return own
}

func (g *graph) lookUp(x string, keys []string, values []int64, otherwise int) string {
	return g.node("ai.onnx.ml.LabelEncoder", attributes{"keys_strings": keys, "values_int64s": values, "default_int64": otherwise}, x)
}

func (g *graph) categoryIndex(x string, c *features.Column, missing []string) string {
	keys, indices := slices.Clone(c.Vocabulary), count(1, len(c.Vocabulary))
	for i, key := range c.Vocabulary {
		if decomposed := norm.NFD.String(key); decomposed != key {
			keys, indices = append(keys, decomposed), append(indices, int64(i+1))
		} else if c.Indicator && cellparse.Key(key+".0") == key { // In pandas, integers with gaps are floats.
			keys, indices = append(keys, key+".0"), append(indices, int64(i+1))
		}
	}
	var missingIndex int64
	if c.Indicator {
		missingIndex = int64(c.Levels() - 1)
	}
	for _, word := range append([]string{""}, missing...) {
		if word = strings.TrimSpace(word); (c.Indicator || c.Buckets > 0) && !slices.Contains(keys, word) {
			keys, indices = append(keys, word), append(indices, missingIndex)
		}
	}
	if c.Buckets == 0 {
		return g.lookUp(x, keys, indices, 0)
	}
	index := g.lookUp(x, keys, indices, -1)
	hash := g.cast(g.node("com.microsoft.MurmurHash3", attributes{"positive": 1, "seed": 0}, x), nn.ONNXInt64)
	bucket := g.apply("Add", g.apply("Mod", hash, g.ints([]int64{int64(c.Buckets)})), g.ints([]int64{int64(1 + len(c.Vocabulary))}))
	return g.apply("Where", g.apply("Less", index, g.ints([]int64{0})), bucket, index)
}
