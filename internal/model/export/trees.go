package export

import (
	"math"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// Trees returns the ONNX file of a TreeEnsembleRegressor with these attributes, whose inputs are the
// fields of a raw spec. Its sums and the base are scores or, with shares, in proportion to the classes' probabilities.
func Trees(ensemble map[string]any, base []float32, shares bool, spec *features.Spec, metadata map[string]string) ([]byte, error) {
	g := &graph{taken: map[string]bool{}}
	inputs := g.declareInputs(spec)
	numbers := newNumbers(g, spec)
	var categories []string
	for i := range spec.Columns {
		c, x := &spec.Columns[i], inputs[i].Name
		if c.Type != features.TypeCategory {
			numbers.add(x, c)
			continue
		}
		code := g.apply("Sub", g.cast(g.column(g.categoryIndex(x, c, spec.Missing)), nn.ONNXFloat32), g.float(1))
		categories = append(categories, g.apply("Where", g.apply("Less", code, g.float(0)), g.float(float32(math.NaN())), code))
	}
	scores := g.node("ai.onnx.ml.TreeEnsembleRegressor", ensemble, g.concat(append(numbers.finish(), categories...)...))
	// ONNX Runtime leaves base_values out of an output that no leaf adds to.
	scores = g.apply("Add", scores, g.floats(base))
	if shares {
		scores = g.apply("Log", scores)
	}
	if shares && len(spec.Label.Classes) == 2 {
		scores = g.apply("Sub", g.pick(scores, []int64{1}), g.pick(scores, []int64{0}))
	}
	return g.marshal(inputs, g.answers([]string{scores}, spec, nil), metadata)
}

// marshal gives the file of a graph that has no network in it.
func (g *graph) marshal(inputs []input, outputs []nn.ONNXValue, metadata map[string]string) ([]byte, error) {
	values, all, err := describeInputs(inputs, metadata)
	if err != nil {
		return nil, err
	}
	return nn.ONNXGraph{Inputs: values, Nodes: g.nodes, Outputs: outputs}.Marshal(all)
}
