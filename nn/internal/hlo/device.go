package hlo

import (
	"unsafe"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A Device compiles programs and runs them. It is safe for concurrent use.
type Device interface {
	// String names the device and what drives it.
	String() string
	// IsCPU reports whether it is the host's own processor.
	IsCPU() bool
	// Compile may return a program that it made before.
	Compile(text string, results int) (Executable, error)
	// Upload has done with the array's memory when it returns.
	Upload(a Array) (Buffer, error)
	// Buffers counts those that have not been freed.
	Buffers() int
}

// An Executable is a compiled program.
type Executable interface {
	// Start does not wait for the results. Arguments that were donated must still be freed.
	Start(arguments []Buffer) (results []Buffer, err error)
}

// A Buffer is a tensor in a device's memory.
type Buffer interface {
	// Download waits until the tensor is computed, and copies it.
	Download(to []byte) error
	// Free gives the memory back, once the programs that read it have ended.
	Free()
}

// An Array is a row-major tensor in the host's memory.
type Array struct {
	Type
	Data []byte
}

// ArrayOf shares the memory of t.
func ArrayOf(t tensor.Tensor) Array {
	data := [...][]byte{tensor.Float32: Bytes(t.Floats), tensor.Int64: Bytes(t.Ints), tensor.Bool: Bytes(t.Bools)}
	return Array{TypeOf(t.DType(), t.Shape), data[t.DType()]}
}

// Bytes returns the memory of elements.
func Bytes[T tensor.Element](elements []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(one)))
}
