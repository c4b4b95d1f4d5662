package kernels

import (
	"math"
	"slices"
)

// A Matrix is an operand of a product. Element (i, j) is Data[i*Stride+j], or
// with Trans, Data[j*Stride+i].
type Matrix struct {
	Data   []float32
	Stride int
	Trans  bool
}

func (x Matrix) steps() (row, col int) {
	if x.Trans {
		return 1, x.Stride
	}
	return x.Stride, 1
}

func (ep Epilogue) store(y []float32, i, col int, v float32) {
	if ep.Bias != nil {
		v += ep.Bias[col]
	}
	if ep.Add != nil {
		v += ep.Add[i]
	}
	if ep.ReLU {
		v = max(v, 0)
	}
	if ep.Gate != nil {
		v = gated(v, ep.Gate[i])
	}
	y[i] = v
}

// Gemm sets the m×n matrix c, whose rows are ldc apart, to the product of the
// m×k matrix a and the k×n matrix b, finished by ep.
func Gemm(m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	ai, ap := a.steps()
	bp, bj := b.steps()
	for i := range m {
		for j := range n {
			var sum float32
			for p := range k {
				sum += a.Data[i*ai+p*ap] * b.Data[p*bp+j*bj]
			}
			ep.store(c, i*ldc+j, j, sum)
		}
	}
}

// Offsets say where one product of a batch starts in each operand. C also
// applies to the epilogue's Add and Gate.
type Offsets struct{ A, B, C int }

// GemmBatch is a [Gemm] for each element of batch. The outputs must not overlap.
func GemmBatch(batch []Offsets, m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	for _, at := range batch {
		e := Epilogue{ep.Bias, optional(ep.Add, at.C, len(ep.Add)), ep.ReLU, optional(ep.Gate, at.C, len(ep.Gate))}
		Gemm(m, n, k, Matrix{a.Data[at.A:], a.Stride, a.Trans}, Matrix{b.Data[at.B:], b.Stride, b.Trans}, c[at.C:], ldc, e)
	}
}

// A PackedMatrix is a copy of a constant right operand in the kernels' own layout.
type PackedMatrix struct {
	k, n int
	b    Matrix
}

// PackMatrix packs the k×n matrix b for [GemmPacked].
func PackMatrix(k, n int, b Matrix) *PackedMatrix {
	b.Data = slices.Clone(b.Data)
	return &PackedMatrix{k, n, b}
}

// GemmPacked is [Gemm] with a packed b, and gives the same bits.
func GemmPacked(m int, a Matrix, b *PackedMatrix, c []float32, ldc int, ep Epilogue) {
	Gemm(m, b.n, b.k, a, b.b, c, ldc, ep)
}

// Transpose sets y, which is [batch, cols, rows], to the transposes of x, which
// is [batch, rows, cols]. NCHW becomes NHWC with rows = C and cols = H*W.
func Transpose(y, x []float32, rows, cols int) {
	for i := range x {
		base, r, c := i-i%(rows*cols), i/cols%rows, i%cols
		y[base+c*rows+r] = x[i]
	}
}

// A Window slides over a batch of NHWC images. Strides and dilations are at least 1.
type Window struct {
	Batch, Height, Width, Channels       int // of the input
	KernelH, KernelW                     int
	StrideH, StrideW                     int
	DilationH, DilationW                 int
	PadTop, PadLeft, PadBottom, PadRight int
}

// Output returns the height and width of the output.
func (w Window) Output() (height, width int) {
	return (w.Height+w.PadTop+w.PadBottom-(w.KernelH-1)*w.DilationH-1)/w.StrideH + 1,
		(w.Width+w.PadLeft+w.PadRight-(w.KernelW-1)*w.DilationW-1)/w.StrideW + 1
}

func (w Window) each(visit func(out, in, tap int)) {
	oh, ow := w.Output()
	for out := range w.Batch * oh * ow {
		for tap := range w.KernelH * w.KernelW {
			r := out/ow%oh*w.StrideH - w.PadTop + tap/w.KernelW*w.DilationH
			c := out%ow*w.StrideW - w.PadLeft + tap%w.KernelW*w.DilationW
			if r >= 0 && r < w.Height && c >= 0 && c < w.Width {
				visit(out, (out/ow/oh*w.Height+r)*w.Width+c, tap)
			}
		}
	}
}

// MaxPool sets y to the largest value under each window. Unless nil, picks, which
// is as long as y, records where each came from, for [Window.MaxPoolGrad].
func (w Window) MaxPool(y, picks, x []float32) {
	fill(y, float32(math.Inf(-1)))
	w.each(func(out, in, tap int) {
		for c := range w.Channels {
			if o, v := out*w.Channels+c, x[in*w.Channels+c]; v > y[o] {
				y[o] = v
				if picks != nil {
					picks[o] = float32(tap)
				}
			}
		}
	})
}

// MaxPoolGrad sets dx to the gradient of MaxPool's input. If that input came from
// a ReLU, passing MaxPool's y as gate gives the gradient of the ReLU's input;
// otherwise gate is nil.
func (w Window) MaxPoolGrad(dx, dy, picks, gate []float32) {
	clear(dx)
	w.each(func(out, in, tap int) {
		for c := range w.Channels {
			if o := out*w.Channels + c; picks[o] == float32(tap) && (gate == nil || gate[o] > 0) {
				dx[in*w.Channels+c] += dy[o]
			}
		}
	})
}

func (w Window) shares(n int, countPadding bool) []float32 {
	counts := make([]float32, n/w.Channels)
	w.each(func(out, _, _ int) { counts[out]++ })
	if countPadding {
		fill(counts, float32(w.KernelH*w.KernelW))
	}
	return counts
}

// AveragePool sets y to the mean under each window. Padding counts as zeros with
// countPadding, and is otherwise left out.
func (w Window) AveragePool(y, x []float32, countPadding bool) {
	counts, n := w.shares(len(y), countPadding), w.Channels
	clear(y)
	w.each(func(out, in, _ int) { axpyGo(y[out*n:][:n], x[in*n:], 1/counts[out]) })
}

// AveragePoolGrad sets dx to the gradient of AveragePool's input.
func (w Window) AveragePoolGrad(dx, dy []float32, countPadding bool) {
	counts, n := w.shares(len(dy), countPadding), w.Channels
	clear(dx)
	w.each(func(out, in, _ int) { axpyGo(dx[in*n:][:n], dy[out*n:], 1/counts[out]) })
}

// A Conv is a 2-D convolution from NHWC images to NHWC images of Filters channels.
// Its weights are OIHW: [Filters, Channels/Groups, KernelH, KernelW].
type Conv struct {
	Window
	Filters, Groups int
}

func (c Conv) eachTerm(visit func(y, x, w int)) {
	in, out, taps := c.Channels/c.Groups, c.Filters/c.Groups, c.KernelH*c.KernelW
	c.each(func(o, i, tap int) {
		for f := range c.Filters {
			for ch := range in {
				visit(o*c.Filters+f, i*c.Channels+f/out*in+ch, (f*in+ch)*taps+tap)
			}
		}
	})
}

// Forward sets y to the convolution of x, finished by ep.
func (c Conv) Forward(y, x, weights []float32, ep Epilogue) {
	sums := make([]float32, len(y))
	c.eachTerm(func(o, i, w int) { sums[o] += x[i] * weights[w] })
	for i, v := range sums {
		ep.store(y, i, i%c.Filters, v)
	}
}

// PackedWeights are a copy of a convolution's constant weights in the kernels' own layout.
type PackedWeights struct{ data []float32 }

// Pack packs weights for [Conv.ForwardPacked]. They serve every Conv that differs
// from c only in Batch.
func (c Conv) Pack(weights []float32) *PackedWeights { return &PackedWeights{slices.Clone(weights)} }

// ForwardPacked is [Conv.Forward] with packed weights, and gives the same bits.
func (c Conv) ForwardPacked(y, x []float32, weights *PackedWeights, ep Epilogue) {
	c.Forward(y, x, weights.data, ep)
}

// InputGrad sets dx to the gradient of Forward's x, finished by ep, from dy, that
// of Forward's y before its epilogue.
func (c Conv) InputGrad(dx, dy, weights []float32, ep Epilogue) {
	sums := make([]float32, len(dx))
	c.eachTerm(func(o, i, w int) { sums[i] += dy[o] * weights[w] })
	for i, v := range sums {
		ep.store(dx, i, i%c.Channels, v)
	}
}

// WeightGrad sets dWeights, which is OIHW, and dBias, unless nil, to the gradients
// of Forward's weights and bias.
func (c Conv) WeightGrad(dWeights, dBias, dy, x []float32) {
	clear(dWeights)
	c.eachTerm(func(o, i, w int) { dWeights[w] += dy[o] * x[i] })
	if dBias != nil {
		ColumnSums(dBias, dy)
	}
}
