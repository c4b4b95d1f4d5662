package surgery

import (
	"cmp"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// probeSides are the pairs of sizes that free axes are tried at: first as for
// text, then as for images, then as for sound.
var probeSides = [][2]int{{8, 12}, {224, 256}, {1024, 2048}}

// maxSampleSize is the most elements that a sample holds. A larger one has only its shape.
const maxSampleSize = 1 << 26

// Samples returns inputs of zeros. A free first axis gets the size batch, and
// any other free axis the size side.
func Samples(g *graph.Graph, batch, side int) []tensor.Tensor {
	inputs := make([]tensor.Tensor, len(g.Inputs))
	for i, v := range g.Inputs {
		shape := make([]int, len(v.Dims))
		for axis, d := range v.Dims {
			switch {
			case d.Size >= 0:
				shape[axis] = d.Size
			case axis == 0:
				shape[axis] = batch
			default:
				shape[axis] = side
			}
		}
		if inputs[i].Shape = shape; tensor.CheckShape(shape) == nil && tensor.Size(shape) <= maxSampleSize {
			inputs[i] = tensor.New(v.DType, shape...)
		}
	}
	return inputs
}

// FixedBatch returns the size that g declares for its batch, or 0 if it is free.
func FixedBatch(g *graph.Graph) int {
	for _, v := range g.Inputs {
		if len(v.Dims) > 0 && v.Dims[0].Size > 0 {
			return v.Dims[0].Size
		}
	}
	return 0
}

func shapeOf(g *graph.Graph, weights []float32, inputs []tensor.Tensor, v *graph.Value) (shape []int, err error) {
	err = plan.NewBuilder(inputs, weights, false).Apply(func(b *plan.Builder) { shape = g.Lower(b, v)[0].Shape })
	return shape, err
}

// dimsOf finds the shape of v, and which of its axes follow the inputs' free
// ones. It also returns a size of those at which the graph works.
func dimsOf(g *graph.Graph, weights []float32, v *graph.Value) (dims []graph.Dim, side int, err error) {
	for _, sides := range probeSides {
		small, smallErr := shapeOf(g, weights, Samples(g, 1, sides[0]), v)
		large, largeErr := shapeOf(g, weights, Samples(g, 1, sides[1]), v)
		if err = cmp.Or(smallErr, largeErr); err != nil || len(small) != len(large) {
			continue
		}
		for axis, size := range small {
			switch {
			case axis == 0 && FixedBatch(g) == 0:
				dims = append(dims, graph.Free("batch"))
			case size != large[axis]:
				dims = append(dims, graph.Free(""))
			default:
				dims = append(dims, graph.Dim{Size: size})
			}
		}
		return dims, sides[0], nil
	}
	return nil, 0, cmp.Or(err, errRank)
}
