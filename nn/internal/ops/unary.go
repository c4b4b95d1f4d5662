package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Unary (x) applies Fn to each element.
type Unary struct {
	Fn          UnaryFn
	Alpha, Beta float32 // for the functions that mention them
}

// UnaryFn is a function of one element, under its name in ONNX.
type UnaryFn string

// The functions of Unary. They take and give float32 unless noted.
const (
	Abs         UnaryFn = "Abs" // also int64
	Ceil        UnaryFn = "Ceil"
	Clip        UnaryFn = "Clip" // min(max(x, Alpha), Beta)
	Cos         UnaryFn = "Cos"
	Elu         UnaryFn = "Elu" // x if x > 0, else Alpha*(exp(x)-1)
	Erf         UnaryFn = "Erf"
	Exp         UnaryFn = "Exp"
	Floor       UnaryFn = "Floor"
	Gelu        UnaryFn = "Gelu"        // exact, by erf
	GeluTanh    UnaryFn = "GeluTanh"    // ONNX's Gelu with approximate="tanh"
	HardSigmoid UnaryFn = "HardSigmoid" // min(max(Alpha*x+Beta, 0), 1)
	HardSwish   UnaryFn = "HardSwish"   // x * min(max(x/6+1/2, 0), 1)
	IsNaN       UnaryFn = "IsNaN"       // gives bool
	LeakyRelu   UnaryFn = "LeakyRelu"   // x if x > 0, else Alpha*x
	Log         UnaryFn = "Log"
	Neg         UnaryFn = "Neg" // also int64
	Not         UnaryFn = "Not" // bool only
	Reciprocal  UnaryFn = "Reciprocal"
	Relu        UnaryFn = "Relu"
	Round       UnaryFn = "Round" // halves go to the even neighbour
	Sigmoid     UnaryFn = "Sigmoid"
	Sign        UnaryFn = "Sign" // also int64
	Silu        UnaryFn = "Silu" // x * Sigmoid(x), which ONNX writes as two nodes
	Sin         UnaryFn = "Sin"
	Softplus    UnaryFn = "Softplus"
	Sqrt        UnaryFn = "Sqrt"
	Tanh        UnaryFn = "Tanh"
)

// String returns the function's name.
func (op Unary) String() string { return string(op.Fn) }

// Types implements graph.Op.
func (op Unary) Types(in []*graph.Value) ([]tensor.DType, error) {
	switch op.Fn {
	case Abs, Neg, Sign:
		return signature(in, "N", 'N')
	case IsNaN:
		return signature(in, "f", 'b')
	case Not:
		return signature(in, "b", 'b')
	default:
		return signature(in, "f", 'f')
	}
}
