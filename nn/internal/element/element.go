package element

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// MaxRank is the most axes that a stored tensor may have.
const MaxRank = 16

var le = binary.LittleEndian

// Of returns the type in which elements of type dtype are stored.
func Of(dtype tensor.DType) Type { return [...]Type{Float, Int64, Bool}[dtype] }

// DType returns the type as which t is read.
func (t Type) DType() tensor.DType {
	switch t {
	case Float, Double, Float16, BFloat16:
		return tensor.Float32
	case Bool:
		return tensor.Bool
	default:
		return tensor.Int64
	}
}

// Length returns the bytes in a tensor. It refuses a type that cannot be read
// and a shape over the limits.
func (t Type) Length(shape []int) (int, error) {
	if t.Size() == 0 {
		return 0, fmt.Errorf("unsupported type %s", t)
	}
	if len(shape) > MaxRank {
		return 0, fmt.Errorf("%d axes are over the limit of %d", len(shape), MaxRank)
	}
	if err := tensor.CheckShape(shape); err != nil {
		return 0, err
	}
	return tensor.Size(shape) * t.Size(), nil
}

// Append appends the elements of x to raw.
func Append(raw []byte, x tensor.Tensor) []byte {
	raw, _ = binary.Append(raw, le, x.Floats) // fails only for types of no fixed size
	raw, _ = binary.Append(raw, le, x.Ints)
	raw, _ = binary.Append(raw, le, x.Bools)
	return raw
}

// Encode returns the elements of x stored as t, which is read as x's type.
// Floats round to the nearest, and integers wrap around.
func Encode(t Type, x tensor.Tensor) []byte {
	raw := make([]byte, 0, x.Len()*t.Size()+8)
	for _, v := range x.Ints {
		raw = le.AppendUint64(raw, uint64(v))[:len(raw)+t.Size()]
	}
	for _, v := range x.Floats {
		switch t {
		case Double:
			raw = le.AppendUint64(raw, math.Float64bits(float64(v)))
		case Float16:
			raw = le.AppendUint16(raw, narrowFloat16(v))
		case BFloat16:
			raw = le.AppendUint16(raw, narrowBFloat16(v))
		default:
			raw = le.AppendUint32(raw, math.Float32bits(v))
		}
	}
	return Append(raw, tensor.Tensor{Bools: x.Bools})
}

// Decode copies a tensor out of raw, which must be just long enough.
func Decode(t Type, shape []int, raw []byte) (tensor.Tensor, error) {
	length, err := t.Length(shape)
	if err != nil {
		return tensor.Tensor{}, err
	}
	if len(raw) != length {
		return tensor.Tensor{}, fmt.Errorf("%s %v takes %d bytes, but the file gives %d", t, shape, length, len(raw))
	}
	x := tensor.New(t.DType(), shape...)
	switch {
	case t == Float: // the common case, kept free of calls
		for i := range x.Floats {
			x.Floats[i] = math.Float32frombits(le.Uint32(raw[4*i:]))
		}
	case t == Bool:
		fill(x.Bools, raw, 1, func(b []byte) bool { return b[0] != 0 })
	case x.DType() == tensor.Float32:
		fill(x.Floats, raw, t.Size(), floatReaders[t])
	default:
		fill(x.Ints, raw, t.Size(), intReaders[t])
	}
	if t == Uint64 && slices.ContainsFunc(x.Ints, func(v int64) bool { return v < 0 }) {
		return tensor.Tensor{}, errors.New("a uint64 element does not fit in int64")
	}
	return x, nil
}

func fill[T any](out []T, raw []byte, size int, read func([]byte) T) {
	for i := range out {
		out[i] = read(raw[i*size:])
	}
}

var floatReaders = map[Type]func([]byte) float32{
	Double:   func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) },
	Float16:  func(b []byte) float32 { return widenFloat16(le.Uint16(b)) },
	BFloat16: func(b []byte) float32 { return widenBFloat16(le.Uint16(b)) },
}

var intReaders = map[Type]func([]byte) int64{
	Uint8:  func(b []byte) int64 { return int64(b[0]) },
	Int8:   func(b []byte) int64 { return int64(int8(b[0])) },
	Uint16: func(b []byte) int64 { return int64(le.Uint16(b)) },
	Int16:  func(b []byte) int64 { return int64(int16(le.Uint16(b))) },
	Uint32: func(b []byte) int64 { return int64(le.Uint32(b)) },
	Int32:  func(b []byte) int64 { return int64(int32(le.Uint32(b))) },
	Uint64: func(b []byte) int64 { return int64(le.Uint64(b)) },
	Int64:  func(b []byte) int64 { return int64(le.Uint64(b)) },
}
