package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Binary (x, y) applies Fn to the elements of two tensors of one type, which are
// broadcast against each other.
type Binary struct{ Fn BinaryFn }

// BinaryFn is a function of two elements, under its name in ONNX.
type BinaryFn string

// Arithmetic, on float32 or int64.
const (
	Add  BinaryFn = "Add"
	Sub  BinaryFn = "Sub"
	Mul  BinaryFn = "Mul"
	Div  BinaryFn = "Div" // integers round towards zero
	Pow  BinaryFn = "Pow"
	Min  BinaryFn = "Min"
	Max  BinaryFn = "Max"
	Mod  BinaryFn = "Mod"  // has the sign of y
	FMod BinaryFn = "FMod" // has the sign of x: ONNX's Mod with fmod=1
)

// Comparisons of numbers, which give bool. Equal also takes bool.
const (
	Equal          BinaryFn = "Equal"
	Less           BinaryFn = "Less"
	LessOrEqual    BinaryFn = "LessOrEqual"
	Greater        BinaryFn = "Greater"
	GreaterOrEqual BinaryFn = "GreaterOrEqual"
)

// Logic, on bool.
const (
	And BinaryFn = "And"
	Or  BinaryFn = "Or"
	Xor BinaryFn = "Xor"
)

// String returns the function's name.
func (op Binary) String() string { return string(op.Fn) }

// Types implements graph.Op.
func (op Binary) Types(in []*graph.Value) ([]tensor.DType, error) {
	switch op.Fn {
	case Equal:
		return signature(in, "TT", 'b')
	case Less, LessOrEqual, Greater, GreaterOrEqual:
		return signature(in, "NN", 'b')
	case And, Or, Xor:
		return signature(in, "bb", 'b')
	default:
		return signature(in, "NN", 'N')
	}
}
