package kernels

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func random(n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = rand.Float32() - 0.5
	}
	return x
}

// rate runs a benchmark of work that takes so many multiplications by the direct method.
func rate(b *testing.B, name string, multiplications int, work func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			work()
		}
		b.ReportMetric(2*float64(multiplications)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
	})
}

// BenchmarkGemm runs the three products of a dense layer, and that of inference.
func BenchmarkGemm(b *testing.B) {
	for _, size := range [][3]int{{1024, 1024, 1024}, {128, 256, 784}, {128, 128, 256}, {128, 128, 3136}, {2048, 1536, 384}, {2048, 384, 1536}, {1024, 64, 16}} {
		m, n, k := size[0], size[1], size[2]
		x, w, y, name := random(m*k), random(k*n), random(m*n), fmt.Sprintf("%dx%dx%d/", m, n, k)
		dx, dw, dy, packed := random(m*k), random(k*n), random(m*n), Float32.PackMatrix(k, n, Matrix{w, n, false})
		rate(b, name+"forward", m*n*k, func() { Gemm(m, n, k, Matrix{x, k, false}, Matrix{w, n, false}, y, n, Epilogue{}) })
		rate(b, name+"packed", m*n*k, func() { GemmPacked(m, Matrix{x, k, false}, packed, y, n, Epilogue{}) })
		for _, p := range []Precision{BF16, Int8} {
			packed := p.PackMatrix(k, n, Matrix{w, n, false})
			rate(b, name+p.String(), m*n*k, func() { GemmPacked(m, Matrix{x, k, false}, packed, y, n, Epilogue{}) })
		}
		rate(b, name+"input", m*n*k, func() { Gemm(m, k, n, Matrix{dy, n, false}, Matrix{w, n, true}, dx, k, Epilogue{}) })
		rate(b, name+"weights", m*n*k, func() { Gemm(k, n, m, Matrix{x, k, true}, Matrix{dy, n, false}, dw, n, Epilogue{}) })
	}
}

func BenchmarkActivation(b *testing.B) {
	x, y := random(chunk/2), random(chunk/2)
	for _, f := range []Activation{GELU, SiLU, HardSwish} {
		b.Run(f.String(), func(b *testing.B) {
			for b.Loop() {
				f.Apply(y, x)
			}
		})
	}
}

func BenchmarkConv(b *testing.B) {
	for _, s := range []struct{ batch, side, channels, filters, kernel, stride, groups int }{
		{128, 28, 1, 32, 3, 1, 1}, {128, 14, 32, 64, 3, 1, 1},
		{16, 224, 3, 64, 7, 2, 1}, {16, 56, 64, 64, 3, 1, 1}, {16, 56, 64, 128, 3, 2, 1}, {16, 28, 128, 128, 3, 1, 1},
		{16, 14, 256, 256, 3, 1, 1}, {16, 14, 256, 512, 3, 2, 1}, {16, 7, 512, 512, 3, 1, 1},
		{16, 56, 24, 72, 1, 1, 1}, {16, 56, 72, 72, 3, 1, 72}, {16, 14, 672, 672, 5, 2, 672},
	} {
		pad := s.kernel / 2
		c := Conv{Window{s.batch, s.side, s.side, s.channels, s.kernel, s.kernel, s.stride, s.stride, 1, 1, pad, pad, pad, pad}, s.filters, s.groups, Float32}
		height, width := c.Output()
		x, w, y := random(s.batch*s.side*s.side*s.channels), random(s.filters*s.channels/s.groups*c.taps()), random(s.batch*height*width*s.filters)
		dx, dw, dy, packed := random(len(x)), random(len(w)), random(len(y)), c.Pack(w)
		name, work := fmt.Sprintf("%dpx-%dto%d-k%ds%dg%d/", s.side, s.channels, s.filters, s.kernel, s.stride, s.groups), s.batch*height*width*len(w)
		rate(b, name+"forward", work, func() { c.Forward(y, x, w, Epilogue{}) })
		rate(b, name+"packed", work, func() { c.ForwardPacked(y, x, packed, Epilogue{}) })
		rate(b, name+"input", work, func() { c.InputGrad(dx, dy, w, Epilogue{}) })
		rate(b, name+"weights", work, func() { c.WeightGrad(dw, nil, dy, x) })
	}
}
