// Package tensor has the typed array that the op graph, its ops and its plans
// share.
package tensor

import (
	"fmt"
	"math"
	"slices"
)

// MaxSize is the most elements that one tensor may have.
const MaxSize = math.MaxInt32

// DType is the type of a tensor's elements.
type DType uint8

// The element types.
const (
	Float32 DType = iota
	Int64
	Bool
)

// String returns the type's name in Go.
func (d DType) String() string {
	if d > Bool {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return [...]string{"float32", "int64", "bool"}[d]
}

// Bytes returns the size of one element.
func (d DType) Bytes() int { return [...]int{4, 8, 1}[d] }

// Tensor is a row-major array. One of its slices is not nil, even when it has
// no elements. An empty Shape is a scalar.
type Tensor struct {
	Shape  []int
	Floats []float32
	Ints   []int64
	Bools  []bool
}

// Element is the Go type of a DType.
type Element interface{ float32 | int64 | bool }

// New returns a tensor of zeros.
func New(dtype DType, shape ...int) Tensor {
	switch n := Size(shape); dtype {
	case Int64:
		return Tensor{Shape: shape, Ints: make([]int64, n)}
	case Bool:
		return Tensor{Shape: shape, Bools: make([]bool, n)}
	default:
		return Tensor{Shape: shape, Floats: make([]float32, n)}
	}
}

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) Tensor {
	t := Vector(value)
	t.Shape = nil
	return t
}

// Vector returns a tensor of rank 1 that holds a copy of values.
func Vector[T Element](values ...T) Tensor {
	t := Tensor{Shape: []int{len(values)}}
	*Field[T](&t) = append([]T{}, values...)
	return t
}

// Field points to the slice in which t keeps elements of type T, for code that
// is the same for every type.
func Field[T Element](t *Tensor) *[]T {
	if field, ok := any(&t.Floats).(*[]T); ok {
		return field
	}
	if field, ok := any(&t.Ints).(*[]T); ok {
		return field
	}
	field, _ := any(&t.Bools).(*[]T)
	return field
}

// DType tells which slice is set.
func (t Tensor) DType() DType {
	switch {
	case t.Ints != nil:
		return Int64
	case t.Bools != nil:
		return Bool
	default:
		return Float32
	}
}

// Len returns the number of elements held.
func (t Tensor) Len() int { return len(t.Floats) + len(t.Ints) + len(t.Bools) }

// Clone returns a copy that shares no memory with t.
func (t Tensor) Clone() Tensor {
	return Tensor{slices.Clone(t.Shape), slices.Clone(t.Floats), slices.Clone(t.Ints), slices.Clone(t.Bools)}
}

// Equal reports whether t and u have the same shape and elements.
func (t Tensor) Equal(u Tensor) bool {
	return slices.Equal(t.Shape, u.Shape) && slices.Equal(t.Floats, u.Floats) &&
		slices.Equal(t.Ints, u.Ints) && slices.Equal(t.Bools, u.Bools)
}

// Size returns the number of elements in a shape.
func Size(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}

// CheckShape refuses negative dimensions and more than MaxSize elements.
func CheckShape(shape []int) error {
	n := 1
	for _, d := range shape {
		if d < 0 {
			return fmt.Errorf("shape %v has a negative dimension", shape)
		}
		if d > MaxSize/n {
			return fmt.Errorf("shape %v is over the limit of %d elements a tensor", shape, MaxSize)
		}
		n *= max(d, 1)
	}
	return nil
}

// Strides returns the distance in elements between neighbours along each axis.
func Strides(shape []int) []int {
	strides := make([]int, len(shape))
	n := 1
	for i, d := range slices.Backward(shape) {
		strides[i] = n
		n *= d
	}
	return strides
}
