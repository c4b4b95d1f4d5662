package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Window says how a convolution or pooling slides over one or two spatial axes.
// Each slice has an entry an axis, or is nil for the default.
type Window struct {
	Strides   []int // default 1
	Dilations []int // default 1
	Pads      []int // before each axis, then after each; default 0
	AutoPad   AutoPad
}

// AutoPad replaces Pads with what makes each axis ceil(size/stride) long.
type AutoPad uint8

// Where AutoPad puts the odd one of its padding.
const (
	NoAutoPad AutoPad = iota
	SameUpper         // after
	SameLower         // before
)

// slide applies f, which maps NHWC images to NHWC images, to x [N, C, H, W] or
// [N, C, W]. The transposes on either side cancel between layers.
func (w Window) slide(b *plan.Builder, x *plan.Var, kernel []int, f func(*plan.Var, kernels.Window) *plan.Var) *plan.Var {
	if axes := x.Rank() - 2; axes < 1 || axes > 2 || len(kernel) != axes || slices.Contains(x.Shape[1:], 0) {
		plan.Failf("a window of %v does not suit shape %v, which needs a batch, channels and one or two more axes", kernel, x.Shape)
	}
	window := w.over(x.Shape, kernel)
	return alongLast(b, x, 1, func(x *plan.Var) *plan.Var {
		y := f(b.Reshape(x, window.Batch, window.Height, window.Width, window.Channels), window)
		if x.Rank() == 3 {
			y = b.Reshape(y, y.Shape[0], y.Shape[2], y.Shape[3])
		}
		return y
	})
}

// overVolume pools x [N, C, D, H, W] along its depth, and then over each plane.
func (w Window) overVolume(b *plan.Builder, x *plan.Var, kernel []int, pool func([]int, Window) graph.Op) *plan.Var {
	whole := func(values []int, usual, n int) []int {
		if values == nil {
			return slices.Repeat([]int{usual}, n)
		}
		return values
	}
	strides, dilations, pads := whole(w.Strides, 1, 3), whole(w.Dilations, 1, 3), whole(w.Pads, 0, 6)
	if x.Rank() != 5 || len(strides) != 3 || len(dilations) != 3 || len(pads) != 6 {
		plan.Failf("a window of %v, with its strides, dilations and pads, does not suit shape %v", kernel, x.Shape)
	}
	n, c, height, width := x.Shape[0], x.Shape[1], x.Shape[3], x.Shape[4]
	down := Window{[]int{strides[0], 1}, []int{dilations[0], 1}, []int{pads[0], 0, pads[3], 0}, w.AutoPad}
	y := apply(b, pool([]int{kernel[0], 1}, down), b.Reshape(x, n, c, x.Shape[2], height*width))
	depth, across := y.Shape[2], Window{strides[1:], dilations[1:], slices.Concat(pads[1:3], pads[4:]), w.AutoPad}
	y = apply(b, pool(kernel[1:], across), b.Reshape(y, n, c*depth, height, width))
	return b.Reshape(y, n, c, depth, y.Shape[2], y.Shape[3])
}

// over resolves the window for an input. A single axis becomes the width.
func (w Window) over(shape, kernel []int) kernels.Window {
	axes := len(kernel)
	pair := func(name string, values []int, least int) []int {
		if values == nil {
			return []int{least, least}
		}
		if len(values) != axes || slices.Min(values) < least || slices.Max(values) > tensor.MaxSize {
			plan.Failf("%s %v must be %d numbers, from %d up", name, values, axes, least)
		}
		return append(slices.Repeat([]int{least}, 2-axes), values...)
	}
	size, taps := withRank(shape[2:], 2), pair("kernel", kernel, 1)
	stride, dilation := pair("strides", w.Strides, 1), pair("dilations", w.Dilations, 1)
	before, after := pair("pads", w.Pads[:len(w.Pads)/2], 0), pair("pads", w.Pads[len(w.Pads)/2:], 0)
	for i := range size {
		if w.AutoPad == NoAutoPad {
			break
		}
		total := max(0, (size[i]-1)/stride[i]*stride[i]+(taps[i]-1)*dilation[i]+1-size[i])
		before[i], after[i] = total/2, total-total/2
		if w.AutoPad == SameLower {
			before[i], after[i] = after[i], before[i]
		}
	}
	return kernels.Window{
		Batch: shape[0], Channels: shape[1], Height: size[0], Width: size[1], KernelH: taps[0], KernelW: taps[1],
		StrideH: stride[0], StrideW: stride[1], DilationH: dilation[0], DilationW: dilation[1],
		PadTop: before[0], PadLeft: before[1], PadBottom: after[0], PadRight: after[1],
	}
}

// room returns how far the window can move down and across.
func room(w kernels.Window) (down, across int) {
	return w.Height + w.PadTop + w.PadBottom - (w.KernelH-1)*w.DilationH - 1,
		w.Width + w.PadLeft + w.PadRight - (w.KernelW-1)*w.DilationW - 1
}

// windowResult returns the type of an NHWC result.
func windowResult(w kernels.Window, channels int) plan.Type {
	if down, across := room(w); down < 0 || across < 0 {
		plan.Failf("a window of %d×%d is larger than the image of %d×%d", w.KernelH, w.KernelW, w.Height, w.Width)
	}
	height, width := w.Output()
	return plan.Floats(w.Batch, height, width, channels)
}
