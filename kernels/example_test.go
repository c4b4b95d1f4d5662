package kernels_test

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gradbeam/gradbeam/kernels"
)

func ExampleGemm() {
	x := kernels.Matrix{Data: []float32{1, 2, 3, 4}, Stride: 2}
	weights := kernels.Matrix{Data: []float32{1, 0, 0, -1}, Stride: 2}
	y := make([]float32, 4)
	kernels.Gemm(2, 2, 2, x, weights, y, 2, kernels.Epilogue{Bias: []float32{10, 3}, ReLU: true})
	fmt.Println(y)
	// Output: [11 1 13 0]
}

func ExampleBLAS() {
	blas32.Use(kernels.BLAS{})
	a := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: []float32{1, 2, 3, 4}}
	c := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c)
	fmt.Println(c.Data)
	// Output: [5 11 11 25]
}
