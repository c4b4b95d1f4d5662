package ops

import (
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Concat (x, ...) joins tensors along Axis.
type Concat struct{ Axis int }

func init() { register(Concat{}) }

// Types implements graph.Op.
func (Concat) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, strings.Repeat("T", max(len(in), 1)), 'T')
}

// Lower implements graph.Op.
func (op Concat) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	axis := axisOf(op.Axis, in[0].Rank())
	if len(in) == 1 {
		return vars(in[0])
	}
	shape := slices.Clone(in[0].Shape)
	for _, x := range in[1:] {
		if x.Rank() != len(shape) || !slices.Equal(x.Shape[:axis], shape[:axis]) || !slices.Equal(x.Shape[axis+1:], shape[axis+1:]) {
			plan.Failf("cannot join shapes %v and %v along axis %d", in[0].Shape, x.Shape, axis)
		}
		shape[axis] += x.Shape[axis]
	}
	return vars(b.Emit(Concat{axis}, plan.Type{DType: in[0].DType, Shape: shape}, in...))
}

// Bind implements plan.Kernel.
func (op Concat) Bind(in, out []*plan.Buffer) func() {
	return byType(out[0].DType(), joinRows[float32], joinRows[int64], joinRows[bool])(op.Axis, in, out[0])
}

func joinRows[T tensor.Element](axis int, in []*plan.Buffer, out *plan.Buffer) func() {
	parts, widths := make([]*[]T, len(in)), make([]int, len(in))
	for i, x := range in {
		parts[i], widths[i] = elements[T](x), tensor.Size(x.Shape[axis:])
	}
	whole, width := elements[T](out), tensor.Size(out.Shape[axis:])
	return inRanges(tensor.Size(out.Shape[:axis]), width, func(lo, hi int) {
		y := (*whole)[lo*width:]
		for row := lo; row < hi; row++ {
			for i, part := range parts {
				y = y[copy(y, (*part)[row*widths[i]:][:widths[i]]):]
			}
		}
	})
}

// Gradient implements plan.Differentiable.
func (op Concat) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	var parts []*plan.Var
	first := 0
	for _, x := range call.In {
		parts = append(parts, narrow(b, dOut[0], op.Axis, first, x.Shape[op.Axis]))
		first += x.Shape[op.Axis]
	}
	return parts
}
