package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// GatherElements (x, indices) has the shape of indices. Each element is x's at
// the same place, except that along Axis the place is the index.
type GatherElements struct{ Axis int }

// GatherND (x, indices) reads the last axis of indices as a place in x, and
// gives what lies there. The first BatchDims axes of the two go together.
type GatherND struct{ BatchDims int }

func init() { register(GatherElements{}, GatherND{}) }

// Types implements graph.Op.
func (GatherElements) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, "Ti", 'T')
}

// Types implements graph.Op.
func (GatherND) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Lower implements graph.Op.
func (op GatherElements) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	return vars(apply(b, Gather{}, b.Reshape(x, x.Size()), elementOffsets(b, x.Shape, in[1], op.Axis)))
}

// Lower implements graph.Op.
func (op GatherND) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	rows, offsets := rowOffsets(b, in[0], in[1], op.BatchDims)
	return vars(apply(b, Gather{}, rows, offsets))
}

// elementOffsets turns the indices of GatherElements into offsets in shape.
func elementOffsets(b *plan.Builder, shape []int, indices *plan.Var, axis int) *plan.Var {
	axis = axisOf(axis, len(shape))
	for i := range shape {
		if indices.Rank() != len(shape) || i != axis && indices.Shape[i] > shape[i] {
			plan.Failf("indices of shape %v do not suit shape %v", indices.Shape, shape)
		}
	}
	strides := tensor.Strides(shape)
	offsets := binary(b, Mul, b.Emit(locate{shape[axis : axis+1]}, indices.Type, indices), integer(b, strides[axis]))
	for i, stride := range strides {
		if i != axis {
			offsets = binary(b, Add, offsets, multiples(b, stride, indices.Shape[i:i+1], len(shape)-i))
		}
	}
	return offsets
}

// rowOffsets turns the indices of GatherND into row numbers. It returns x with
// the axes that they address merged into the first.
func rowOffsets(b *plan.Builder, x, indices *plan.Var, batch int) (rows, offsets *plan.Var) {
	if batch < 0 || batch >= indices.Rank() || batch+lastDim(indices.Shape) > x.Rank() || !slices.Equal(x.Shape[:batch], indices.Shape[:batch]) {
		plan.Failf("indices of shape %v do not suit shape %v with %d batch axes", indices.Shape, x.Shape, batch)
	}
	end := batch + lastDim(indices.Shape)
	offsets = b.Emit(locate{x.Shape[batch:end]}, plan.Type{DType: tensor.Int64, Shape: indices.Shape[:indices.Rank()-1]}, indices)
	if batch > 0 {
		offsets = binary(b, Add, offsets, multiples(b, tensor.Size(x.Shape[batch:end]), x.Shape[:batch], offsets.Rank()))
	}
	return b.Reshape(x, slices.Concat([]int{tensor.Size(x.Shape[:end])}, x.Shape[end:])...), offsets
}

func integer(b *plan.Builder, value int) *plan.Var { return b.Constant(tensor.Scalar(int64(value))) }

// multiples fills shape with 0, step, 2*step and so on, and puts axes of size 1
// after it, up to rank.
func multiples(b *plan.Builder, step int, shape []int, rank int) *plan.Var {
	counts := apply(b, Range{}, integer(b, 0), integer(b, tensor.Size(shape)), integer(b, 1))
	return b.Reshape(binary(b, Mul, counts, integer(b, step)), slices.Concat(shape, withRank(nil, rank-len(shape)))...)
}

// locate (places) reads len(Shape) indices at a time, which may count from the
// end, and gives their row-major offset in Shape.
type locate struct{ Shape []int }

func (k locate) Bind(in, out []*plan.Buffer) func() {
	return func() {
		for i := range out[0].Ints {
			var offset int64
			for axis, size := range k.Shape {
				index, n := in[0].Ints[i*len(k.Shape)+axis], int64(size)
				if index < -n || index >= n {
					plan.Failf("index %d is out of range for %d entries", index, n)
				}
				offset = offset*n + (index+n)%n
			}
			out[0].Ints[i] = offset
		}
	}
}
