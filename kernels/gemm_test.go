package kernels

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

func (c *trial) matrix(rows, cols int) Matrix {
	x := Matrix{Trans: c.coin()}
	if x.Trans {
		rows, cols = cols, rows
	}
	x.Stride = max(1, cols+c.oneOf(0, 0, 3))
	x.Data = c.floats(max(0, (rows-1)*x.Stride+cols))
	return x
}

func (x Matrix) element(i, j int) float64 {
	if x.Trans {
		i, j = j, i
	}
	return float64(x.Data[i*x.Stride+j])
}

func naiveGemm(m, n, k int, a, b Matrix, c []float32, ldc int, ep Epilogue) {
	for i := range m {
		for j := range n {
			var sum float64
			for p := range k {
				sum += a.element(i, p) * b.element(p, j)
			}
			c[i*ldc+j] = finished(ep, sum, i*ldc+j, j)
		}
	}
}

// dimensions returns sizes of which one may cross several blocks.
func (c *trial) dimensions() (m, n, k int) {
	sizes := []int{c.between(1, 40), c.oneOf(c.between(1, 140), 16, 32, 64, 128), c.between(0, 70)}
	if large := c.IntN(4); large < len(sizes) {
		sizes[large] = c.between(290, 1300)
	}
	c.describe("m, n, k = %v", sizes)
	return sizes[0], sizes[1], sizes[2]
}

func TestGemmMatchesItsDefinition(t *testing.T) {
	trials(t, 120, func(c *trial) {
		m, n, k := c.dimensions()
		a, b, ldc := c.matrix(m, k), c.matrix(k, n), n+c.oneOf(0, 5)
		got := c.floats((m-1)*ldc + n)
		ep, start, want := c.forwardEpilogue(len(got), n), slices.Clone(got), slices.Clone(got)
		accumulates := c.IntN(4) == 0
		if accumulates {
			ep.Add = got
		}
		naiveGemm(m, n, k, a, b, want, ldc, ep)
		c.onAnyThreads("c", got, func() { Gemm(m, n, k, a, b, got, ldc, ep) })
		c.near("c", got, want, sumTolerance(k))

		unpacked := slices.Clone(got)
		copy(got, start)
		c.onAnyThreads("packed", got, func() { GemmPacked(m, a, Float32.PackMatrix(k, n, b), got, ldc, ep) })
		c.near("packed", got, unpacked, 0)

		copy(got, start)
		Gemm(1, n, k, a, b, got, ldc, ep)
		c.near("the first row alone", got[:n], unpacked[:n], 0)
	})
}

func TestGemmBatchIsAGemmEach(t *testing.T) {
	trials(t, 20, func(c *trial) {
		count, m, n, k := c.between(1, 24), c.between(1, 20), c.between(1, 40), c.between(1, 20)
		a, b := Matrix{c.floats(count * m * k), count * k, false}, Matrix{c.floats(count * n * k), k, true}
		got, want := c.floats(count*m*n), make([]float32, count*m*n)
		ep := c.epilogue(len(got), n)
		var batch []Offsets
		for i := range count {
			batch = append(batch, Offsets{i * k, i * n * k, i * n})
			naiveGemm(m, n, k, a.from(i*k), b.from(i*n*k), want[i*n:], count*n, ep.from(i*n, 0))
		}
		c.onAnyThreads("c", got, func() { GemmBatch(batch, m, n, k, a, b, got, count*n, ep) })
		c.near("c", got, want, sumTolerance(k))
	})
}

func TestSgemmMatchesGonum(t *testing.T) {
	var _ blas.Float32 = BLAS{}
	transposes := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	trials(t, 40, func(c *trial) {
		m, n, k := c.between(1, 30), c.between(1, 30), c.between(1, 30)
		a, b, got := c.matrix(m, k), c.matrix(k, n), c.floats(m*(n+2))
		alpha, beta, want := float32(c.oneOf(0, 1, 1, -2)), float32(c.oneOf(0, 0, 1, 3)), slices.Clone(got)
		BLAS{}.Sgemm(transposes[a.Trans], transposes[b.Trans], m, n, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, got, n+2)
		gonum.Implementation{}.Sgemm(transposes[a.Trans], transposes[b.Trans], m, n, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, want, n+2)
		c.near("c", got, want, sumTolerance(k))
	})
}

func TestTransposeMovesEveryElement(t *testing.T) {
	trials(t, 60, func(c *trial) {
		batch, rows, cols := c.between(1, 3), c.oneOf(1, 3, c.between(1, 150)), c.oneOf(3, c.between(1, 150), 1500)
		x, got, want := c.floats(batch*rows*cols), c.floats(batch*rows*cols), make([]float32, batch*rows*cols)
		for i, v := range x {
			want[i-i%(rows*cols)+i%cols*rows+i/cols%rows] = v
		}
		Transpose(got, x, rows, cols)
		c.near("y", got, want, 0)
	})
}

func TestShortOperandsPanicBeforeAssemblyRuns(t *testing.T) {
	six, five := make([]float32, 6), make([]float32, 5)
	square := Window{Batch: 1, Height: 2, Width: 3, Channels: 1, KernelH: 1, KernelW: 1, StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1}
	for name, call := range map[string]func(){
		"Gemm": func() { Gemm(2, 2, 3, Matrix{five, 3, false}, Matrix{six, 2, false}, six, 2, Epilogue{}) },
		"GemmPacked": func() {
			GemmPacked(2, Matrix{six, 2, false}, Float32.PackMatrix(2, 3, Matrix{six, 3, false}), six, 3, Epilogue{Gate: five})
		},
		"Conv.Forward": func() { Conv{square, 1, 1, Float32}.Forward(six, five, six[:1], Epilogue{}) },
		"MaxPool":      func() { square.MaxPool(six, five, six) },
		"Add":          func() { Add(six, six, five) },
	} {
		func() {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "kernels: "+name+":") {
					t.Errorf("%s panicked with %q", name, message)
				}
			}()
			call()
		}()
	}
}
