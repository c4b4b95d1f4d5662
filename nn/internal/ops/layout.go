package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// chooseLayouts keeps activations channels-last between layers. Kernels that
// want that layout are lowered between two transposes. This pass moves each
// transpose past the calls that do not care about the order of axes, until it
// meets its inverse and both vanish.
func chooseLayouts(b *plan.Builder) {
	b.Rewrite(sinkTranspose)
	b.Rewrite(reshapeForTranspose)
}

func sinkTranspose(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
	switch k := k.(type) {
	case Transpose:
		if base, perm := beforeMerging(in[0], k.Perm); base != nil {
			return b.Reshape(transpose(b, base, perm), out.Shape...)
		}
		return transpose(b, in[0], k.Perm)
	case Unary, Binary, Where, Cast, reduction:
		if perm := commonPerm(in); perm != nil {
			return emitUnder(b, k, in, out, perm)
		}
	case Concat:
		if perm := commonPerm(in); perm != nil {
			return emitUnder(b, Concat{perm[k.Axis]}, in, out, perm)
		}
	case dropout:
		if x, perm := untransposed(in[0]); x != in[0] && perm[0] == 0 {
			return transpose(b, b.Emit(k, x.Type, x, in[1]), perm)
		}
	case finished:
		if c := k.chain(in, out); isProduct(c) { // transposes may have sunk as far as here
			x, y := c.matrices(b)
			return matmul(b, x, y)
		}
	}
	return nil
}

// beforeMerging looks through a reshape that merges axes of a transpose, as when an
// image becomes a sequence of patches. It returns that transpose, and the order of
// its axes that does what perm does to v's; or nil.
func beforeMerging(v *plan.Var, perm []int) (base *plan.Var, order []int) {
	base = v.Base()
	if _, ok := kernelOf[Transpose](base); !ok || base == v {
		return nil, nil
	}
	merged, next := make([][]int, v.Rank()), 0
	for axis, want := range v.Shape {
		size := 1
		for ; next < base.Rank() && (size < want || base.Shape[next] == 1); next++ {
			merged[axis], size = append(merged[axis], next), size*base.Shape[next]
		}
		if size != want {
			return nil, nil
		}
	}
	for _, axis := range perm {
		order = append(order, merged[axis]...)
	}
	if len(order) != base.Rank() {
		return nil, nil
	}
	return base, order
}

// commonPerm returns the transpose that the largest operands share, if it costs
// little to bring the others into line.
func commonPerm(in []*plan.Var) []int {
	var lead *plan.Var
	for _, v := range in {
		if _, ok := kernelOf[Transpose](v); ok && (lead == nil || v.Size() > lead.Size()) {
			lead = v
		}
	}
	if lead == nil {
		return nil
	}
	_, perm := untransposed(lead)
	for _, v := range in {
		_, own := untransposed(v)
		if v.Rank() > lead.Rank() || !slices.Equal(own, perm) && !v.Fixed() && v.Size() >= lead.Size() {
			return nil
		}
	}
	return perm
}

// emitUnder calls k on operands with perm undone, and applies perm to the result.
func emitUnder(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type, perm []int) *plan.Var {
	undo := inversePerm(perm)
	stored := make([]*plan.Var, len(in))
	for i, v := range in {
		stored[i] = transpose(b, b.Reshape(v, withRank(v.Shape, len(perm))...), undo)
	}
	out.Shape = permuted(out.Shape, undo)
	return transpose(b, b.Emit(k, out, stored...), perm)
}

// reshapeForTranspose drops the transposes that move only axes of size 1.
func reshapeForTranspose(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
	t, ok := k.(Transpose)
	if ok && slices.IsSorted(slices.DeleteFunc(slices.Clone(t.Perm), func(axis int) bool { return in[0].Shape[axis] == 1 })) {
		return b.Reshape(in[0], out.Shape...)
	}
	return nil
}

func isProduct(c chain) bool {
	_, ok := c.Core.(product)
	return ok
}

// matrices returns the operands of a product as MatMul sees them.
func (c chain) matrices(b *plan.Builder) (x, y *plan.Var) {
	k, _ := c.Core.(product)
	return transpose(b, c.operands[0], k.X), transpose(b, c.operands[1], k.Y)
}
