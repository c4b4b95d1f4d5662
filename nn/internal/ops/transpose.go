package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Transpose (x) makes axis Perm[i] of x the result's axis i. A nil Perm reverses
// the axes.
type Transpose struct{ Perm []int }

func init() { register(Transpose{}) }

// Types implements graph.Op.
func (Transpose) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }

// Lower implements graph.Op.
func (op Transpose) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	perm := op.Perm
	if perm == nil {
		perm = identityPerm(in[0].Rank())
		slices.Reverse(perm)
	}
	if !slices.Equal(slices.Sorted(slices.Values(perm)), identityPerm(in[0].Rank())) {
		plan.Failf("%v is not an order of the axes of shape %v", perm, in[0].Shape)
	}
	return vars(transpose(b, in[0], perm))
}

// transpose emits a Transpose, merged with any that x comes from.
func transpose(b *plan.Builder, x *plan.Var, perm []int) *plan.Var {
	x, earlier := untransposed(x)
	perm = permuted(earlier, perm)
	if slices.IsSorted(perm) {
		return x
	}
	return b.Emit(Transpose{perm}, plan.Type{DType: x.DType, Shape: permuted(x.Shape, perm)}, x)
}

// untransposed returns what v is the transpose of, and by which order of axes.
func untransposed(v *plan.Var) (*plan.Var, []int) {
	if k, ok := kernelOf[Transpose](v); ok {
		return v.Def.In[0], k.Perm
	}
	return v, identityPerm(v.Rank())
}

// Bind implements plan.Kernel.
func (op Transpose) Bind(in, out []*plan.Buffer) func() {
	strides := permuted(tensor.Strides(in[0].Shape), op.Perm)
	w := newWalk(out[0].Shape, strides)
	rows, cols := w.line.n, w.line.stride[0]
	if inner := w.outer[len(w.outer)-1]; in[0].DType() == tensor.Float32 && len(w.outer) <= 2 && inner.n == cols && inner.stride[0] == 1 {
		return func() { kernels.Transpose(out[0].Floats, in[0].Floats, rows, cols) }
	}
	return strided{Strides: strides}.Bind(in, out)
}

// Gradient implements plan.Differentiable.
func (op Transpose) Gradient(b *plan.Builder, _ *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(transpose(b, dOut[0], inversePerm(op.Perm)))
}

func identityPerm(rank int) []int {
	perm := make([]int, rank)
	for i := range perm {
		perm[i] = i
	}
	return perm
}

func inversePerm(perm []int) []int {
	inverse := make([]int, len(perm))
	for i, axis := range perm {
		inverse[axis] = i
	}
	return inverse
}

// permuted returns values[perm[0]], values[perm[1]] and so on.
func permuted(values, perm []int) []int {
	out := make([]int, len(perm))
	for i, axis := range perm {
		out[i] = values[axis]
	}
	return out
}

// axisLast returns the order that moves one axis to the end.
func axisLast(axis, rank int) []int {
	return append(slices.Delete(identityPerm(rank), axis, axis+1), axis)
}

// alongLast applies f, which works on the last axis, to another axis of x.
func alongLast(b *plan.Builder, x *plan.Var, axis int, f func(*plan.Var) *plan.Var) *plan.Var {
	perm := axisLast(axisOf(axis, x.Rank()), x.Rank())
	return transpose(b, f(transpose(b, x, perm)), inversePerm(perm))
}
