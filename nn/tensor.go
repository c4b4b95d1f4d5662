package nn

import "github.com/gradbeam/gradbeam/nn/internal/tensor"

// DType is the type of a tensor's elements.
type DType uint8

// The element types.
const (
	Float32 = DType(tensor.Float32)
	Int64   = DType(tensor.Int64)
	Bool    = DType(tensor.Bool)
)

// String returns the type's name in Go.
func (d DType) String() string { return tensor.DType(d).String() }

// Tensor is a row-major array; images are [example, channel, row, column]. One
// of its three slices is set.
type Tensor struct {
	Shape  []int
	Floats []float32
	Ints   []int64
	Bools  []bool
}

// ValueInfo describes an input or output of a model.
type ValueInfo struct {
	Name  string
	DType DType
	Shape []int // -1 for a dimension that takes any size
}
