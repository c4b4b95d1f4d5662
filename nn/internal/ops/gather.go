package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Gather (x, indices) replaces Axis of x with the axes of indices, which may
// count from the end. On axis 0 of a parameter of kind Rows it is an embedding.
type Gather struct{ Axis int }

func init() { register(Gather{}) }

// Types implements graph.Op.
func (Gather) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Lower implements graph.Op.
func (op Gather) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, indices := in[0], in[1]
	axis := axisOf(op.Axis, x.Rank())
	shape := slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:])
	return vars(b.Emit(Gather{axis}, plan.Type{DType: x.DType, Shape: shape}, x, indices))
}

// PicksRows implements plan.RowPicker.
func (op Gather) PicksRows() bool { return op.Axis == 0 }

// Bind implements plan.Kernel.
func (op Gather) Bind(in, out []*plan.Buffer) func() {
	height := in[0].Shape[op.Axis]
	pick := byType(out[0].DType(), pickRows[float32], pickRows[int64], pickRows[bool])(op.Axis, in[0], in[1], out[0])
	return func() {
		checkIndices(in[1].Ints, height)
		pick()
	}
}

func checkIndices(indices []int64, height int) {
	for _, index := range indices {
		if index < -int64(height) || index >= int64(height) {
			plan.Failf("index %d is out of range for %d entries", index, height)
		}
	}
}

func pickRows[T tensor.Element](axis int, in, indices, out *plan.Buffer) func() {
	xs, ys := elements[T](in), elements[T](out)
	height, width, count := in.Shape[axis], tensor.Size(in.Shape[axis+1:]), tensor.Size(indices.Shape)
	return inRanges(tensor.Size(in.Shape[:axis])*count, width, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			copy((*ys)[i*width:][:width], (*xs)[pickedRow(indices.Ints, i, height)*width:])
		}
	})
}

// pickedRow returns the input row that result row i is a copy of.
func pickedRow(indices []int64, i, height int) int {
	row := int(indices[i%len(indices)])
	if row < 0 {
		row += height
	}
	return i/len(indices)*height + row
}

// Gradient implements plan.Differentiable.
func (op Gather) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	x, indices := call.In[0], call.In[1]
	if op.Axis == 0 && x.Role() == plan.TrainedByRow {
		b.AddRowGradient(x, indices, dOut[0], nil)
		return nil
	}
	return vars(b.Emit(gatherGrad(op), x.Type, dOut[0], indices))
}

// gatherGrad (dy, indices) adds each row to where it was picked from.
type gatherGrad Gather

func (k gatherGrad) Bind(in, out []*plan.Buffer) func() {
	height, width := out[0].Shape[k.Axis], tensor.Size(out[0].Shape[k.Axis+1:])
	return func() {
		dx, dy := out[0].Floats, in[0].Floats
		clear(dx)
		for i := range len(dy) / width {
			kernels.Axpy(dx[pickedRow(in[1].Ints, i, height)*width:][:width], dy[i*width:][:width], 1)
		}
	}
}
