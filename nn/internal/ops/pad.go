package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Pad (x, pads, [value], [axes]) adds elements at the ends of axes: pads has the
// counts before each axis, then after each. A negative count removes elements.
type Pad struct{ Mode PadMode }

// PadMode says where Pad gets its elements, under its name in ONNX.
type PadMode string

// The modes of Pad.
const (
	PadConstant PadMode = "constant" // value, or zero
	PadEdge     PadMode = "edge"
	PadReflect  PadMode = "reflect" // a mirror on the edge, which is not repeated
	PadWrap     PadMode = "wrap"
)

func init() { register(Pad{}) }

// Types implements graph.Op.
func (Pad) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti|Ti", 'T') }

// Lower implements graph.Op.
func (op Pad) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, pads, axes := in[0], b.Ints(in[1]), identityPerm(in[0].Rank())
	if v := optional(in, 3); v != nil {
		axes = b.Ints(v)
	}
	if len(pads) != 2*len(axes) || slices.ContainsFunc(pads, func(n int) bool { return n < -tensor.MaxSize || n > tensor.MaxSize }) {
		plan.Failf("pads %v do not suit axes %v", pads, axes)
	}
	value := b.Constant(tensor.New(x.DType))
	if v := optional(in, 2); v != nil {
		value = b.Reshape(v)
	}
	for i, axis := range axes {
		x = op.padAxis(b, x, axisOf(axis, x.Rank()), pads[i], pads[len(axes)+i], value)
	}
	return vars(x)
}

func (op Pad) padAxis(b *plan.Builder, x *plan.Var, axis, before, after int, value *plan.Var) *plan.Var {
	n := x.Shape[axis] + min(before, 0) + min(after, 0)
	if n < 0 || n == 0 && op.Mode != PadConstant {
		plan.Failf("cannot pad axis %d of shape %v by %d and %d", axis, x.Shape, before, after)
	}
	x = narrow(b, x, axis, max(-before, 0), n)
	margin := func(first, count int) []*plan.Var {
		if count <= 0 {
			return nil
		}
		shape := slices.Clone(x.Shape)
		shape[axis] = count
		if op.Mode == PadConstant {
			return vars(expand(b, value, shape))
		}
		return vars(pickAlong(b, x, axis, count, func(i int) int { return op.source(first+i, n) }))
	}
	return apply(b, Concat{axis}, slices.Concat(margin(-before, before), vars(x), margin(n, after))...)
}

// source returns the place on an axis of length n that position i is a copy of.
func (op Pad) source(i, n int) int {
	switch {
	case op.Mode == PadEdge || n == 1:
		return min(max(i, 0), n-1)
	case op.Mode == PadWrap:
		return (i%n + n) % n
	}
	period := 2 * (n - 1)
	i = (i%period + period) % period
	return min(i, period-i)
}

// maxPicks bounds the tables that are built while compiling.
const maxPicks = 1 << 24

// pickAlong makes an axis count long, with position i a copy of source(i).
func pickAlong(b *plan.Builder, x *plan.Var, axis, count int, source func(i int) int) *plan.Var {
	if count > maxPicks {
		plan.Failf("a length of %d is over the limit of %d", count, maxPicks)
	}
	indices := tensor.New(tensor.Int64, count)
	for i := range count {
		indices.Ints[i] = int64(source(i))
	}
	return apply(b, Gather{axis}, x, b.Constant(indices))
}
