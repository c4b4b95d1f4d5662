package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// broadcastShape returns the shape that all of shapes broadcast to.
func broadcastShape(shapes ...[]int) []int {
	rank := 0
	for _, shape := range shapes {
		rank = max(rank, len(shape))
	}
	out := withRank(nil, rank)
	for _, shape := range shapes {
		for i, n := range withRank(shape, rank) {
			if out[i] == 1 {
				out[i] = n
			} else if n != 1 && n != out[i] {
				plan.Failf("shapes %v do not broadcast", shapes)
			}
		}
	}
	return out
}

// withRank puts axes of size 1 in front of shape.
func withRank(shape []int, rank int) []int {
	return append(slices.Repeat([]int{1}, rank-len(shape)), shape...)
}

// broadcastStrides returns strides for shape that stand still along the axes
// that it lacks or has only one of.
func broadcastStrides(shape []int, rank int) []int {
	shape = withRank(shape, rank)
	strides := tensor.Strides(shape)
	for i, n := range shape {
		if n == 1 {
			strides[i] = 0
		}
	}
	return strides
}

// broadcastWalk follows the operands of an element-wise kernel. Along a line,
// each has stride 0 or 1.
func broadcastWalk(in []*plan.Buffer, out *plan.Buffer) walk {
	strides := make([][]int, len(in))
	for i, x := range in {
		strides[i] = broadcastStrides(x.Shape, len(out.Shape))
	}
	return newWalk(out.Shape, strides...)
}

// sumTo is the gradient of broadcasting from shape.
func sumTo(b *plan.Builder, dy *plan.Var, shape []int) *plan.Var {
	return b.Reshape(reduce(b, ReduceSum, dy, withRank(shape, dy.Rank())), shape...)
}

// isRowOf reports whether broadcasting shape to whole repeats it end to end.
func isRowOf(shape, whole []int) bool {
	for len(shape) > 0 && shape[0] == 1 {
		shape = shape[1:]
	}
	return len(shape) <= len(whole) && slices.Equal(shape, whole[len(whole)-len(shape):])
}
