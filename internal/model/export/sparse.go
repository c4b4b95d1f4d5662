package export

import (
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// takesPairs reports whether a sparse vector is too long for the file to take whole.
func takesPairs(c *features.Column) bool { return c.Sparse.Length > cellparse.MaxVector }

func (in *input) describeSparse(c *features.Column) {
	in.value.Shape, in.Prepare = []int{-1, c.Sparse.Length}, "the list's numbers, with 0 for a missing one"
	if takesPairs(c) {
		in.value.Shape = []int{-1, -1, 2}
		in.Prepare = "an index and a number for each element that is not 0, filled up with pairs of zeros"
	}
}

// sparse gives the indices and the scaled values of a sparse vector's elements.
func (g *graph) sparse(x string, c *features.Column) (indices, values string) {
	s := c.Sparse
	x = g.apply("Where", g.apply("IsNaN", x), g.float(0), x)
	if takesPairs(c) {
		part := func(i int64) string {
			return g.apply("Squeeze", g.node("Gather", attributes{"axis": 2}, x, g.ints([]int64{i})), g.ints([]int64{2}))
		}
		indices, values = g.cast(part(0), nn.ONNXInt64), part(1)
		known := g.apply("Less", indices, g.ints([]int64{int64(s.Length)}))
		indices, values = g.apply("Where", known, indices, g.ints([]int64{0})), g.apply("Where", known, values, g.float(0))
	} else {
		indices = g.largest(g.apply("Abs", x))
		values = g.node("GatherElements", attributes{"axis": 1}, x, indices)
	}
	scales := g.float(s.Scale)
	if len(s.Apart) > 0 {
		keys := make([]int64, len(s.Apart))
		for i, index := range s.Apart {
			keys[i] = int64(index)
		}
		scales = g.node("ai.onnx.ml.LabelEncoder", attributes{"keys_int64s": keys, "values_floats": s.Scales, "default_float": s.Scale}, indices)
	}
	least, most := g.float(-features.MostSparse), g.float(features.MostSparse)
	return indices, g.apply("Min", g.apply("Max", g.apply("Mul", values, scales), least), most)
}

// largest gives the places of each row's largest numbers, as many as the fullest row has above 0.
func (g *graph) largest(x string) string {
	filled := g.node("ReduceSum", attributes{"keepdims": 0}, g.apply("Sign", x), g.ints([]int64{1}))
	k := g.cast(g.apply("Max", g.apply("ReduceMax", filled), g.float(1)), nn.ONNXInt64)
	g.apply("TopK", x, k)
	places, topK := g.unique("places"), &g.nodes[len(g.nodes)-1]
	topK.Outputs = append(topK.Outputs, places)
	return places
}
