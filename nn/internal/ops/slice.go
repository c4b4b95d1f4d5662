package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Slice (x, starts, ends, [axes], [steps]) takes a range of each axis listed.
// Negative positions count from the end, and all are clamped.
type Slice struct{}

func init() { register(Slice{}) }

// Types implements graph.Op.
func (Slice) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Tii|ii", 'T') }

// Lower implements graph.Op.
func (Slice) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, starts, ends := in[0], b.Ints(in[1]), b.Ints(in[2])
	axes, steps := identityPerm(len(starts)), slices.Repeat([]int{1}, len(starts))
	if v := optional(in, 3); v != nil {
		axes = b.Ints(v)
	}
	if v := optional(in, 4); v != nil {
		steps = b.Ints(v)
	}
	if len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		plan.Failf("starts %v, ends %v, axes %v and steps %v do not describe ranges", starts, ends, axes, steps)
	}
	axisSet(axes, x.Rank())
	k, shape := strided{Strides: tensor.Strides(x.Shape)}, slices.Clone(x.Shape)
	for i, axis := range axes {
		axis = axisOf(axis, x.Rank())
		step := min(max(steps[i], -tensor.MaxSize), tensor.MaxSize)
		first, count := clampRange(starts[i], ends[i], step, shape[axis])
		k.Offset += first * k.Strides[axis]
		k.Strides[axis] *= step
		shape[axis] = count
	}
	if k.Offset == 0 && slices.Equal(shape, x.Shape) {
		return vars(x)
	}
	return vars(b.Emit(k, plan.Type{DType: x.DType, Shape: shape}, x))
}

// clampRange resolves a range of an axis of length n.
func clampRange(start, end, step, n int) (first, count int) {
	if start < 0 {
		start += n
	}
	if end < 0 {
		end += n
	}
	if step > 0 {
		start, end = min(max(start, 0), n), min(max(end, 0), n)
		return start, max(0, (end-start+step-1)/step)
	}
	start, end = min(max(start, 0), n-1), min(max(end, -1), n-1)
	return start, max(0, (start-end-step-1)/-step)
}

// narrow returns n positions of an axis, from first on.
func narrow(b *plan.Builder, x *plan.Var, axis, first, n int) *plan.Var {
	if n == x.Shape[axis] {
		return x
	}
	strides, shape := tensor.Strides(x.Shape), slices.Clone(x.Shape)
	shape[axis] = n
	return b.Emit(strided{first * strides[axis], strides}, plan.Type{DType: x.DType, Shape: shape}, x)
}
