package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

func poolImages(op string, x *hlo.Value, slides []hlo.Slide) *hlo.Value {
	return x.Pool(op, hlo.Still, slides[0], slides[1], hlo.Still)
}

// divisor gives the number of pixels that each window takes the mean of.
func (k averagePool) divisor(f *hlo.Func) hlo.Operand {
	w := k.Window
	if k.CountPads {
		return w.KernelH * w.KernelW
	}
	return poolImages("add", f.Scalar(hlo.F32, 1).Broadcast(1, w.Height, w.Width, 1), slidesOf(w)).Max(1)
}

func (k averagePool) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(poolImages("add", in[0], slidesOf(k.Window)).Div(k.divisor(in[0].Func)))
}

func (k averagePoolGrad) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(poolImages("add", in[0].Div(averagePool(k).divisor(in[0].Func)), slidesBack(k.Window)))
}

// A max pool's pick is the number of the first tap of its window that has the largest value. Going
// tap by tap spares the gradient a scatter, which a GPU cannot do both fast and repeatably.

func (k maxPool) taps() int { return k.KernelH * k.KernelW }

// corner gives the first pixel of the padded images that a tap reads.
func (k maxPool) corner(tap int) []int {
	return []int{0, tap / k.KernelW * k.DilationH, tap % k.KernelW * k.DilationW, 0}
}

func (k maxPool) strides() []int { return []int{1, k.StrideH, k.StrideW, 1} }

// isGlobal reports whether the window is the image, and so may have very many taps.
func (k maxPool) isGlobal() bool {
	return k.KernelH == k.Height && k.KernelW == k.Width && k.PadTop+k.PadBottom+k.PadLeft+k.PadRight == 0
}

// pixelNumbers numbers the pixels of an image.
func (k maxPool) pixelNumbers(f *hlo.Func) *hlo.Value {
	return f.Iota(hlo.F32, 0, k.taps()).Reshape(k.Height, k.Width, 1)
}

func (k maxPool) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	x := in[0]
	if k.isGlobal() {
		y := x.Reduce("maximum", 1, 2)
		return values(y, x.Equal(y).Select(k.pixelNumbers(x.Func), k.taps()).Reduce("minimum", 1, 2))[:len(out)]
	}
	y := poolImages("maximum", x, slidesOf(kernels.Window(k)))
	if len(out) == 1 {
		return values(y)
	}
	padded := x.Pad(math.Inf(-1), []int{0, k.PadTop, k.PadLeft, 0}, []int{0, k.PadBottom, k.PadRight, 0})
	picks := x.Zeros(y.Type)
	for tap := k.taps() - 1; tap >= 0; tap-- {
		picks = padded.Slice(k.corner(tap), y.Shape, k.strides()).Equal(y).Select(tap, picks)
	}
	return values(y, picks)
}

func (k maxPoolGrad) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	pool, picks := maxPool(k), in[1]
	dy := in[0].Reshape(picks.Shape...)
	if pool.isGlobal() {
		return values(picks.Equal(pool.pixelNumbers(dy.Func)).Select(dy, 0))
	}
	dx := dy.Zeros(out[0])
	for tap := range pool.taps() {
		first := pool.corner(tap)
		first[1], first[2] = first[1]-k.PadTop, first[2]-k.PadLeft
		dx = dx.Add(picks.Equal(tap).Select(dy, 0).Unslice(first, dx.Shape, pool.strides()))
	}
	return values(dx)
}
