package kernels

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// BLAS is gonum's implementation with [Gemm] as its Sgemm:
//
//	blas32.Use(kernels.BLAS{})
type BLAS struct{ gonum.Implementation }

// Sgemm sets c = alpha*a*b + beta*c, where a and b may be transposed.
func (BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	checkMatrix("Sgemm", c, m, n, ldc)
	if m == 0 || n == 0 {
		return
	}
	left, right := Matrix{a, lda, tA != blas.NoTrans}, Matrix{b, ldb, tB != blas.NoTrans}
	if alpha == 1 && beta == 0 {
		Gemm(m, n, k, left, right, c, ldc, Epilogue{})
		return
	}
	if alpha == 0 {
		k = 0 // BLAS then reads neither a nor b
	}
	unscaled := floats.borrow(m * n)
	defer unscaled.release()
	Gemm(m, n, k, left, right, unscaled.data, n, Epilogue{})
	for i := range m {
		row := c[i*ldc:][:n]
		if beta == 0 {
			clear(row)
		}
		cpu.affine(row, row, beta, 0)
		cpu.axpy(row, unscaled.data[i*n:][:n], alpha)
	}
}
