package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// MaxPool (x) takes the largest element in each window of x [N, C, ...], which
// has up to three more axes. It gives no indices.
type MaxPool struct {
	Kernel []int
	Window
	Ceil bool // round the result's size up
}

func init() { register(MaxPool{}) }

// Types implements graph.Op.
func (MaxPool) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// AveragePool (x) takes the mean of each window of x [N, C, ...], as MaxPool does the largest.
type AveragePool struct {
	Kernel []int
	Window
	Ceil      bool // round the result's size up
	CountPads bool // padding counts towards the divisor
}

func init() { register(AveragePool{}) }

// Types implements graph.Op.
func (AveragePool) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// GlobalAveragePool (x) takes the mean over all axes of x [N, C, ...] after the
// second, and leaves them with size 1.
type GlobalAveragePool struct{}

func init() { register(GlobalAveragePool{}) }

// Types implements graph.Op.
func (GlobalAveragePool) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, "f", 'f')
}

// Lower implements graph.Op.
func (op MaxPool) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	if len(op.Kernel) == 3 {
		return vars(op.overVolume(b, in[0], op.Kernel, func(kernel []int, w Window) graph.Op { return MaxPool{kernel, w, op.Ceil} }))
	}
	return vars(op.slide(b, in[0], op.Kernel, func(x *plan.Var, w kernels.Window) *plan.Var {
		if op.Ceil {
			w = roundedUp(w)
		}
		out := []plan.Type{windowResult(w, w.Channels)}
		if x.Learns() {
			out = append(out, out[0])
		}
		return b.EmitAll(maxPool(w), out, x)[0]
	}))
}

// Lower implements graph.Op.
func (op AveragePool) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	if len(op.Kernel) == 3 {
		return vars(op.overVolume(b, in[0], op.Kernel, func(kernel []int, w Window) graph.Op { return AveragePool{kernel, w, op.Ceil, op.CountPads} }))
	}
	return vars(op.slide(b, in[0], op.Kernel, func(x *plan.Var, declared kernels.Window) *plan.Var {
		w := declared
		if op.Ceil {
			w = roundedUp(w)
		}
		y := b.Emit(averagePool{w, op.CountPads}, windowResult(w, w.Channels), x)
		if op.CountPads && w != declared {
			y = binary(b, Div, y, coveredShare(b, declared, w))
		}
		return y
	}))
}

// Lower implements graph.Op.
func (GlobalAveragePool) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	shape := slices.Clone(in[0].Shape)
	for i := 2; i < len(shape); i++ {
		shape[i] = 1
	}
	return vars(reduce(b, ReduceMean, in[0], shape))
}

// roundedUp pads for one more window where elements would be left over, unless
// that window would start beyond the image.
func roundedUp(w kernels.Window) kernels.Window {
	extra := func(room, stride, end int) int {
		if last := (room + stride - 1) / stride * stride; last < end {
			return last - room
		}
		return 0
	}
	down, across := room(w)
	w.PadBottom += extra(down, w.StrideH, w.Height+w.PadTop)
	w.PadRight += extra(across, w.StrideW, w.Width+w.PadLeft)
	return w
}

// coveredShare returns the share of each window that lies on the image or its
// declared padding. The padding added by rounding up never counts.
func coveredShare(b *plan.Builder, declared, w kernels.Window) *plan.Var {
	w.Batch, w.Channels = 1, 1
	w.Height, w.PadTop, w.PadBottom = w.Height+w.PadTop+declared.PadBottom, 0, w.PadBottom-declared.PadBottom
	w.Width, w.PadLeft, w.PadRight = w.Width+w.PadLeft+declared.PadRight, 0, w.PadRight-declared.PadRight
	return b.Emit(averagePool{w, true}, windowResult(w, 1), filled(b, 1, 1, w.Height, w.Width, 1))
}

// maxPool (x) pools NHWC images. A second result records its picks for the gradient.
type maxPool kernels.Window

func (k maxPool) Bind(in, out []*plan.Buffer) func() {
	picks := optional(out, 1)
	return func() { kernels.Window(k).MaxPool(out[0].Floats, floats(picks), in[0].Floats) }
}

func (k maxPool) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(maxPoolGrad(k), call.In[0].Type, dOut[0], call.Out[1]))
}

// maxPoolGrad (dy, picks) is the gradient of maxPool's input.
type maxPoolGrad maxPool

func (k maxPoolGrad) Bind(in, out []*plan.Buffer) func() {
	return func() { kernels.Window(k).MaxPoolGrad(out[0].Floats, in[0].Floats, in[1].Floats, nil) }
}

// averagePool (x) pools NHWC images.
type averagePool struct {
	Window    kernels.Window
	CountPads bool
}

func (k averagePool) Bind(in, out []*plan.Buffer) func() {
	return func() { k.Window.AveragePool(out[0].Floats, in[0].Floats, k.CountPads) }
}

func (k averagePool) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(averagePoolGrad(k), call.In[0].Type, dOut[0]))
}

// averagePoolGrad (dy) is the gradient of averagePool's input.
type averagePoolGrad averagePool

func (k averagePoolGrad) Bind(in, out []*plan.Buffer) func() {
	return func() { k.Window.AveragePoolGrad(out[0].Floats, in[0].Floats, k.CountPads) }
}

// maxByPooling takes the maximum over the middle axis of wide sequences with the
// vector kernel. For any other reduction of x to shape it returns nil.
func maxByPooling(b *plan.Builder, x *plan.Var, shape []int) *plan.Var {
	if x.DType != tensor.Float32 || x.Rank() != 3 || x.Size() == 0 || x.Shape[2] < shortLine || !slices.Equal(shape, []int{x.Shape[0], 1, x.Shape[2]}) {
		return nil
	}
	swap := []int{0, 2, 1}
	return transpose(b, apply(b, MaxPool{Kernel: x.Shape[1:2]}, transpose(b, x, swap)), swap)
}
