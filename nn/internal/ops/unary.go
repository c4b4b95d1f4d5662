package ops

import (
	"maps"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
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

func init() {
	register(Unary{Fn: IsNaN}, Unary{Fn: Not}, Unary{Fn: GeluTanh})
	for _, fn := range slices.Sorted(maps.Keys(activations)) {
		register(Unary{Fn: fn})
	}
	for _, fn := range slices.Sorted(maps.Keys(Unary{}.curves())) {
		register(Unary{Fn: fn})
	}
}

// Lower implements graph.Op.
func (op Unary) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	out := in[0].Type
	switch op.Fn {
	case GeluTanh:
		return vars(geluByTanh(b, in[0]))
	case IsNaN:
		out.DType = tensor.Bool
	default:
	}
	return vars(b.Emit(op, out, in[0]))
}

func unary(b *plan.Builder, fn UnaryFn, x *plan.Var) *plan.Var { return apply(b, Unary{Fn: fn}, x) }

// geluByTanh uses (1 + tanh u)/2 = sigmoid 2u.
func geluByTanh(b *plan.Builder, x *plan.Var) *plan.Var {
	const slope = 2 * math.Sqrt2 / math.SqrtPi
	factor := binary(b, Add, binary(b, Mul, binary(b, Mul, x, x), scalar(b, 0.044715*slope)), scalar(b, slope))
	return binary(b, Mul, x, unary(b, Sigmoid, binary(b, Mul, factor, x)))
}

// Overwrites implements plan.InPlace.
func (Unary) Overwrites(int) bool { return true }

// Gradient implements plan.Differentiable. It reads the result where it can,
// since the next layer keeps that anyway.
func (op Unary) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	x, y, dy := call.In[0], call.Out[0], dOut[0]
	switch op.Fn {
	case Ceil, Floor, Round, Sign:
		return nil
	case Neg:
		return vars(unary(b, Neg, dy))
	case Relu, Sigmoid, Tanh, Exp:
		return vars(b.Emit(unaryGrad(op), x.Type, dy, nil, y))
	default:
		return vars(b.Emit(unaryGrad(op), x.Type, dy, x, nil))
	}
}
