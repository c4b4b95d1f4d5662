package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

func (k finished) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	y := k.Core.stableHLO(in[epilogueInputs:], out[0])
	if bias := in[0]; bias != nil {
		y = y.Add(bias.Reshape(-1))
	}
	if addend := in[1]; addend != nil {
		y = y.Add(addend.Reshape(y.Shape...))
	}
	if k.ReLU {
		y = y.Max(0)
	}
	if gate := in[2]; gate != nil {
		y = gate.Reshape(y.Shape...).Greater(0).Select(y, 0)
	}
	if k.Then == kernels.ReLU6 {
		y = y.Max(0).Min(6)
	}
	for fn, activation := range activations {
		if activation == k.Then {
			y = Unary{Fn: fn}.of(y)
		}
	}
	return values(y)
}

// rounded gives an operand of a product its precision.
func rounded(x *hlo.Value, p kernels.Precision) *hlo.Value {
	if p == kernels.BF16 {
		return x.Convert(hlo.BF16)
	}
	return x
}

func (k product) stableHLO(in []*hlo.Value, out hlo.Type) *hlo.Value {
	n := out.Rank() - 2
	batch := permuted(out.Shape, k.Z)[:n]
	operand := func(x *hlo.Value, perm []int) *hlo.Value {
		x = rounded(x, k.Precision).Transpose(perm...)
		return x.Broadcast(slices.Concat(batch, x.Shape[n:])...)
	}
	return operand(in[0], k.X).MatMul(operand(in[1], k.Y)).Transpose(inversePerm(k.Z)...)
}

// slidesOf gives a window's way down and across.
func slidesOf(w kernels.Window) []hlo.Slide {
	return []hlo.Slide{
		{Size: w.KernelH, Stride: w.StrideH, Dilation: w.DilationH, Spread: 1, Before: w.PadTop, After: w.PadBottom},
		{Size: w.KernelW, Stride: w.StrideW, Dilation: w.DilationW, Spread: 1, Before: w.PadLeft, After: w.PadRight},
	}
}

// slidesBack gives those that go from the window's results to the pixels that they came from.
func slidesBack(w kernels.Window) []hlo.Slide {
	slides := slidesOf(w)
	height, width := w.Output()
	for i, s := range slides {
		pixels, results := []int{w.Height, w.Width}[i], []int{height, width}[i]
		s.Before, s.After = s.Reach()-s.Before, pixels-1+s.Before-(results-1)*s.Stride
		s.Spread, s.Stride = s.Stride, 1
		slides[i] = s
	}
	return slides
}

const imagesByFilters = "[b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f]"

func (k conv) convolve(x, w *hlo.Value, c hlo.Convolution, shape ...int) *hlo.Value {
	return rounded(x, k.Precision).Convolve(rounded(w, k.Precision), c, shape...).Convert(hlo.F32)
}

func (k conv) stableHLO(in []*hlo.Value, out hlo.Type) *hlo.Value {
	c := hlo.Convolution{Layout: imagesByFilters, Slides: slidesOf(k.Window), FeatureGroups: k.Groups, BatchGroups: 1}
	return k.convolve(in[0], in[1].Reshape(k.Filters, -1, k.KernelH, k.KernelW), c, out.Shape...)
}

// stableHLO convolves with the filters turned round, and their inputs and outputs swapped within each group.
func (k convInputGrad) stableHLO(in []*hlo.Value, out hlo.Type) *hlo.Value {
	w := in[1].Reshape(k.Groups, k.Filters/k.Groups, -1, k.KernelH, k.KernelW).Transpose(0, 2, 1, 3, 4)
	w = w.Reshape(k.Channels, -1, k.KernelH, k.KernelW).Reverse(2, 3)
	c := hlo.Convolution{Layout: imagesByFilters, Slides: slidesBack(k.Window), FeatureGroups: k.Groups, BatchGroups: 1}
	return conv(k).convolve(in[0], w, c, out.Shape...)
}

// StableHLO slides dy over x, and sums over the batch.
func (k convWeightGrad) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	dy, x := in[0], in[1]
	c := hlo.Convolution{Layout: "[f, 0, 1, b]x[i, 0, 1, o]->[f, b, 0, 1]", FeatureGroups: 1, BatchGroups: k.Groups}
	for i, s := range slidesOf(k.Window) {
		over := hlo.Slide{Size: dy.Shape[1+i], Stride: s.Dilation, Dilation: s.Stride, Spread: 1, Before: s.Before}
		over.After = over.Reach() + s.Reach() + 1 - x.Shape[1+i] - s.Before
		c.Slides = append(c.Slides, over)
	}
	return values(conv(k).convolve(x, dy, c, k.Filters, k.Channels/k.Groups, k.KernelH, k.KernelW))
}
