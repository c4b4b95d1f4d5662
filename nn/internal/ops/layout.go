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
		return transpose(b, reshapedFirst(b, in[0]), k.Perm)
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

// reshapedFirst turns a reshape of a transpose into a transpose of a reshape, if
// the reshape only merges axes that lie together in memory too, as an image's rows
// and columns do when it becomes a sequence of patches.
func reshapedFirst(b *plan.Builder, v *plan.Var) *plan.Var {
	base := v.Base()
	stored, perm := untransposed(base)
	if base == v || stored == base {
		return v
	}
	var firsts []int // the stored axis at which each of v's starts
	next := 0
	for _, want := range v.Shape {
		if next == len(perm) {
			return v
		}
		firsts = append(firsts, perm[next])
		size := base.Shape[next]
		for next++; size < want && next < len(perm) && perm[next] == perm[next-1]+1; next++ {
			size *= base.Shape[next]
		}
		if size != want {
			return v
		}
	}
	if next != len(perm) {
		return v
	}
	order := identityPerm(v.Rank())
	slices.SortFunc(order, func(i, j int) int { return firsts[i] - firsts[j] })
	return transpose(b, b.Reshape(stored, permuted(v.Shape, order)...), inversePerm(order))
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
		if v.Rank() > lead.Rank() || !(slices.Equal(own, perm) || v.Fixed() || v.Size() < lead.Size()) {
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
