package surgery

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Positions counts along the second axis of x, from 0.
func (e *Editor) Positions(x *graph.Value) *graph.Value {
	one := Scalar[int64](1)
	return e.Apply(ops.Range{}, Scalar[int64](0), e.Apply(ops.Gather{}, e.Apply(ops.Shape{}, x), one), one)
}

// TokenMask gives 1 for each token of x [batch, length, width] after the first
// skip, and 0 for those and for padding.
func (e *Editor) TokenMask(x *graph.Value, skip int) *graph.Value {
	var mask *graph.Value
	if i := slices.IndexFunc(e.Inputs, func(v *graph.Value) bool { return IsMask(v.Name) && len(v.Dims) == 2 }); i >= 0 {
		mask = e.Cast(e.Inputs[i], tensor.Float32)
	} else {
		mask = e.Apply(ops.Expand{}, Scalar[float32](1), e.Apply(ops.Gather{}, e.Apply(ops.Shape{}, x), Ints(0, 1)))
	}
	if skip == 0 {
		return mask
	}
	return e.Binary(ops.Mul, mask, e.Cast(e.Binary(ops.GreaterOrEqual, e.Positions(x), Scalar(int64(skip))), tensor.Float32))
}

// Pool makes one vector of the tokens of x that mask has, in a way that sentence-transformers names.
func (e *Editor) Pool(mode string, x, mask *graph.Value) *graph.Value {
	switch mode {
	case "cls":
		return e.Apply(ops.Gather{Axis: 1}, x, Scalar[int64](0))
	case "mean":
		return e.MeanOverTime(x, mask)
	case "max":
		return e.MaxOverTime(x, mask)
	case "mean_sqrt_len_tokens":
		count := e.Apply(ops.Reduce{Fn: ops.ReduceSum, KeepDims: true}, mask, Ints(1))
		return e.Binary(ops.Mul, e.MeanOverTime(x, mask), e.Apply(ops.Unary{Fn: ops.Sqrt}, count))
	case "weightedmean":
		ranks := e.Binary(ops.Add, e.Cast(e.Positions(x), tensor.Float32), Scalar[float32](1))
		return e.MeanOverTime(x, e.Binary(ops.Mul, mask, ranks))
	case "lasttoken":
		left := e.Apply(ops.CumSum{Reverse: true}, mask, Scalar[int64](1))
		return e.MeanOverTime(x, e.Binary(ops.Mul, mask, e.Cast(e.Binary(ops.Equal, left, Scalar[float32](1)), tensor.Float32)))
	}
	if e.Err == nil {
		e.Err = fmt.Errorf("there is no pooling %q: use cls, mean, max, mean_sqrt_len_tokens, weightedmean or lasttoken", mode)
	}
	return x
}

// MaxOverTime takes each feature's largest value over the positions where mask is 1.
func (e *Editor) MaxOverTime(x, mask *graph.Value) *graph.Value {
	penalty := e.Binary(ops.Mul, e.Binary(ops.Sub, mask, Scalar[float32](1)), Scalar[float32](1e30))
	return e.Apply(ops.Reduce{Fn: ops.ReduceMax}, e.Binary(ops.Add, x, e.Apply(ops.Unsqueeze{}, penalty, Ints(2))), Ints(1))
}

// UnitLength scales each row of x to a length of 1. A row of zeros stays.
func (e *Editor) UnitLength(x *graph.Value) *graph.Value {
	squares := e.Apply(ops.Reduce{Fn: ops.ReduceSum, KeepDims: true}, e.Binary(ops.Mul, x, x), Ints(1))
	return e.Binary(ops.Div, x, e.Apply(ops.Unary{Fn: ops.Sqrt}, e.Binary(ops.Max, squares, Scalar[float32](1e-24))))
}

// AppendTransposed appends a matrix by columns.
func AppendTransposed(dst, matrix []float32, rows, columns int) []float32 {
	const band = 16 // rows, whose elements of one column fill a cache line
	start := len(dst)
	dst = slices.Grow(dst, rows*columns)[:start+rows*columns]
	for top := 0; top < rows; top += band {
		for column := range columns {
			out := dst[start+column*rows+top:][:min(band, rows-top)]
			for i := range out {
				out[i] = matrix[(top+i)*columns+column]
			}
		}
	}
	return dst
}
