package export

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

var elementTypes = [...]nn.ONNXType{nn.Float32: nn.ONNXFloat32, nn.Int64: nn.ONNXInt64, nn.Bool: nn.ONNXBool}

func (g *graph) sizes(shape []int) string {
	sizes := []int64{}
	for _, n := range shape {
		sizes = append(sizes, int64(n))
	}
	return g.ints(sizes)
}

// reshape gives each row of x a shape.
func (g *graph) reshape(x string, row ...int) string {
	return g.apply("Reshape", x, g.sizes(slices.Concat([]int{-1}, row)))
}

// steps does what [features.Sequence] describes, to a tensor that is filled up with NaN.
func (g *graph) steps(x string, s *features.Sequence) string {
	missing := g.apply("IsNaN", x)
	scaled := g.apply("Div", g.apply("Sub", x, g.floats(s.Mean)), g.floats(s.Scale))
	clipped := g.apply("Min", g.apply("Max", scaled, g.float(-features.FarthestStep)), g.float(features.FarthestStep))
	known := g.apply("ReduceMax", g.cast(g.apply("Not", missing), nn.ONNXFloat32), g.ints([]int64{2}))
	axis := g.node("Constant", attributes{"value": nn.Tensor{Shape: []int{}, Ints: []int64{1}}})
	present := g.apply("Min", g.node("CumSum", attributes{"reverse": 1}, known, axis), g.float(1))
	return g.node("Concat", attributes{"axis": 2}, g.apply("Where", missing, g.float(0), clipped), present)
}

// tensor returns the input of a kept network that the i'th column begins. One that only its loss reads gets zeros.
func (g *graph) tensor(spec *features.Spec, inputs []input, i int) string {
	t := spec.Columns[i].Tensor
	if t.ForLoss {
		given := slices.IndexFunc(inputs, func(in input) bool { return !in.absent })
		rows := g.node("Shape", attributes{"end": 1}, inputs[given].Name)
		shape := g.node("Concat", attributes{"axis": 0}, rows, g.sizes(slices.Concat(t.Shape, []int{1})))
		return g.cast(g.reshape(g.apply("ConstantOfShape", shape), t.Shape...), elementTypes[t.DType])
	}
	var parts []string
	for ; i < len(spec.Columns) && spec.Columns[i].Tensor != nil && spec.Columns[i].Tensor.Input == t.Input; i++ {
		parts = append(parts, g.reshape(inputs[i].Name, t.Size))
	}
	return g.reshape(g.concat(parts...), t.Shape...)
}
