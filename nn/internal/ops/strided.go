package ops

import (
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// strided copies the elements that lie at Offset and Strides in its input. It
// slices, expands and transposes.
type strided struct {
	Offset  int
	Strides []int // one for each axis of the result
}

func (k strided) Bind(in, out []*plan.Buffer) func() {
	return byType(out[0].DType(), copyStrided[float32], copyStrided[int64], copyStrided[bool])(k, in[0], out[0])
}

func copyStrided[T tensor.Element](k strided, in, out *plan.Buffer) func() {
	xs, ys, w := elements[T](in), elements[T](out), newWalk(out.Shape, k.Strides)
	return w.parallel(func(start int, at offsets) {
		x, y := *xs, (*ys)[start:][:w.line.n]
		from, stride := k.Offset+at[0], w.line.stride[0]
		if stride == 1 {
			copy(y, x[from:])
			return
		}
		for i := range y {
			y[i] = x[from+i*stride]
		}
	})
}

func (k strided) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(scatter(k), call.In[0].Type, dOut[0]))
}

// scatter is the gradient of strided: it adds each element to where it came from.
type scatter strided

func (k scatter) Bind(in, out []*plan.Buffer) func() {
	w := newWalk(in[0].Shape, k.Strides)
	addLine := func(start int, at offsets) {
		dx, dy := out[0].Floats, in[0].Floats[start:][:w.line.n]
		to, stride := k.Offset+at[0], w.line.stride[0]
		if stride == 1 {
			kernels.Axpy(dx[to:][:len(dy)], dy, 1)
			return
		}
		for i, d := range dy {
			dx[to+i*stride] += d
		}
	}
	return func() {
		clear(out[0].Floats)
		w.visit(0, w.lines, addLine)
	}
}
