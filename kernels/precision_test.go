package kernels

import (
	"math"
	"slices"
	"testing"
)

// rounded returns rows of x as p rounds them. Each run of sharing numbers has one scale.
func rounded(p Precision, x []float32, sharing int) []float32 {
	y := slices.Clone(x)
	if p == Float32 || len(x) == 0 {
		return y
	}
	e := encoding{dst: y, src: x, dstStride: sharing, srcStride: sharing, rows: len(x) / sharing, cols: sharing, scaleStep: 1}
	if p == BF16 {
		roundBF16Go(e)
		return y
	}
	e.scales = make([]scale, e.rows)
	measureGo(e.scales, x, sharing, sharing)
	roundInt8Go(e)
	return y
}

// roundedWeights does the same for the weights of each channel in turn.
func roundedWeights(p Precision, w []float32, each int) []float32 {
	if p != Int8 {
		return rounded(p, w, each)
	}
	y := slices.Clone(w)
	for channel := range slices.Chunk(y, each) {
		step := max(slices.Max(channel), -slices.Min(channel)) / 127
		s := []scale{{step: step, inverse: 1 / step, zero: middleLevel}}
		roundInt8Go(encoding{dst: channel, src: channel, scales: s, rows: 1, cols: each})
	}
	return y
}

// dense returns x's rows one after another.
func (x Matrix) dense(rows, cols int) (y []float32) {
	for i := range rows * cols {
		y = append(y, float32(x.element(i/cols, i%cols)))
	}
	return y
}

func TestRoundedGemmIsThatOfRoundedOperands(t *testing.T) {
	trials(t, 60, func(c *trial) {
		m, n, k := c.dimensions()
		n, k = n+leastRounded, k+leastRounded
		p, a, b := Precision(c.between(1, 2)), c.matrix(m, k), c.matrix(k, n)
		c.describe("%v", p)
		got, want := c.floats(m*n), make([]float32, m*n)
		ep := c.forwardEpilogue(m*n, n)
		columns := Matrix{b.Data, b.Stride, !b.Trans}.dense(n, k)
		naiveGemm(m, n, k, Matrix{rounded(p, a.dense(m, k), k), k, false}, Matrix{roundedWeights(p, columns, k), k, true}, want, n, ep)

		packed := p.PackMatrix(k, n, b)
		c.onAnyThreads("packed", got, func() { GemmPacked(m, a, packed, got, n, ep) })
		c.near("packed", got, want, 2*sumTolerance(k))
		first := c.floats(n)
		GemmPacked(1, a, packed, first, n, ep)
		c.near("the first row alone", first, got[:n], 0)

		if p == BF16 && m >= leastRounded {
			c.onAnyThreads("unpacked", got, func() { p.Gemm(m, n, k, a, b, got, n, ep) })
			c.near("unpacked", got, want, sumTolerance(k))
		}
	})
}

func TestInt8KeepsEachRowsOwnRange(t *testing.T) {
	trials(t, 5, func(c *trial) {
		const k, n = 64, 32
		a, b := c.floats(5*k), Matrix{c.floats(k * n), n, false}
		for row, size := range []float32{1e-6, 1e6, 0, 1, 1} {
			affineGo(a[row*k:][:k], a[row*k:], size, 0)
		}
		a[4*k+c.IntN(k)] = float32(math.NaN())
		got, want := make([]float32, 5*n), make([]float32, 5*n)
		GemmPacked(5, Matrix{a, k, false}, Int8.PackMatrix(k, n, b), got, n, Epilogue{})
		Gemm(5, n, k, Matrix{a, k, false}, b, want, n, Epilogue{})
		for row, size := range []float32{1e6, 1e-6, 1, 1, 1} {
			for _, y := range [][]float32{got, want} {
				affineGo(y[row*n:][:n], y[row*n:], size, 0)
			}
		}
		c.near("c", got, want, 0.1)
		c.near("the row of zeros", got[2*n:][:n], make([]float32, n), 0)
	})
}

func TestBF16RoundsToTheNearestEven(t *testing.T) {
	inf, nan := float32(math.Inf(1)), math.Float32frombits(0x7fffffff)
	x := []float32{1 + 0x1p-8, 1 + 0x3p-8, -1 - 0x1.01p-8, math.MaxFloat32, -inf, nan, 0}
	want := []float32{1, 1 + 0x1p-6, -1 - 0x1p-7, inf, -inf, nan, 0}
	trials(t, 1, func(c *trial) {
		got := make([]float32, len(x))
		cpu.roundBF16(encoding{dst: got, src: x, rows: 1, cols: len(x)})
		c.near("rounded", got, want, 0)
	})
}

// The tiers of one name differ in whether they have VNNI, which must not show.
func TestInt8HasTheSameBitsInEveryFormat(t *testing.T) {
	const m, n, k = 50, 100, 1203
	a, b, first := Matrix{random(m * k), k, false}, Matrix{random(k * n), n, false}, []float32(nil)
	for _, each := range testedTiers() {
		if useTier(t, each); !Int8.Fast() {
			continue
		}
		got := make([]float32, m*n)
		GemmPacked(m, a, Int8.PackMatrix(k, n, b), got, n, Epilogue{})
		if first == nil {
			first = got
		}
		if !slices.Equal(got, first) {
			t.Errorf("%s with %d levels a word gives other bits", each.name, Int8.format().perWord)
		}
	}
}

func TestRoundedConvIsThatOfRoundedOperands(t *testing.T) {
	trials(t, 60, func(c *trial) {
		groups := c.oneOf(1, 1, 1, 2)
		conv := Conv{c.window(32 * groups), groups * c.between(16, 70/groups), groups, Precision(c.between(1, 2))}
		if groups == 1 {
			conv.Channels = c.oneOf(3, 16, c.between(1, 40))
			conv.KernelH, conv.Height = conv.KernelH+2, conv.Height+4
		}
		if c.IntN(3) == 0 {
			conv.Window = Window{conv.Batch, c.between(1, 9), c.between(1, 9), c.oneOf(64, 64, 128), 1, 1, 1, 1, 1, 1, 0, 0, 0, 0}
		}
		c.checkConv(conv, 3)
	})
}
