package export

import (
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// Clustering is a model of clusters, as one matrix product on points of Width numbers.
type Clustering struct {
	Width   int
	Centres []float32
	Mixture bool
	// Weights has Inputs rows of Outputs numbers. With more inputs than Width, the point's squares follow it.
	Weights         []float32
	Inputs, Outputs int
	// With Shifts, they are added to the product, and a cluster's score is minus half the squared length of its part.
	Shifts []float32
	// Constants are added to the scores.
	Constants []float32
}

// Marshal returns the ONNX file.
func (c *Clustering) Marshal(spec *features.Spec, metadata map[string]string) ([]byte, error) {
	g, count := &graph{taken: map[string]bool{}}, len(c.Constants)
	inputs := g.declareInputs(spec)
	var parts []string
	for _, x := range g.prepare(spec, inputs) {
		parts = append(parts, g.apply("Flatten", x))
	}
	point := g.concat(parts...)
	x := point
	if c.Inputs > c.Width {
		x = g.concat(x, g.apply("Mul", x, x))
	}
	scores := g.apply("MatMul", x, g.floats(c.Weights, c.Inputs, c.Outputs))
	if c.Shifts != nil {
		byCluster := g.apply("Reshape", g.apply("Add", scores, g.floats(c.Shifts)), g.ints([]int64{-1, int64(count), int64(c.Width)}))
		scores = g.apply("Mul", g.node("ReduceSumSquare", attributes{"keepdims": 0}, byCluster, g.ints([]int64{2})), g.float(-0.5))
	}
	scores = g.apply("Add", scores, g.floats(c.Constants))
	cluster := g.node("ArgMax", attributes{"axis": 1, "keepdims": 0}, scores)
	outputs := []nn.ONNXValue{g.output("prediction", cluster, nn.ONNXInt64)}
	if c.Mixture {
		all := g.node("Softmax", attributes{"axis": 1}, scores)
		likeliest := g.along("Squeeze", g.along("ReduceMax", all))
		outputs = append(outputs, g.output("probability", likeliest, nn.ONNXFloat32), g.output("probabilities", all, nn.ONNXFloat32, count))
	} else {
		offset := g.apply("Sub", point, g.apply("Gather", g.floats(c.Centres, count, c.Width), cluster))
		outputs = append(outputs, g.output("distance", g.along("Squeeze", g.along("ReduceL2", offset)), nn.ONNXFloat32))
	}
	return g.marshal(inputs, outputs, metadata)
}
