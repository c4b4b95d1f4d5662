package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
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

func init() {
	for _, fn := range []BinaryFn{Add, Sub, Mul, Div, Pow, Min, Max, Mod, FMod, Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or, Xor} {
		register(Binary{fn})
	}
}

// Lower implements graph.Op.
func (op Binary) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, y := in[0], in[1]
	if op.Fn == Pow && isScalar(b, y, 2) && y.Rank() <= x.Rank() {
		return vars(binary(b, Mul, x, x))
	}
	if op.Fn == Pow && isScalar(b, y, 3) && y.Rank() <= x.Rank() {
		return vars(binary(b, Mul, binary(b, Mul, x, x), x))
	}
	return vars(binary(b, op.Fn, x, y))
}

func binary(b *plan.Builder, fn BinaryFn, x, y *plan.Var) *plan.Var {
	out := plan.Type{DType: x.DType, Shape: broadcastShape(x.Shape, y.Shape)}
	if comparison[int64](fn) != nil {
		out.DType = tensor.Bool
	}
	return b.Emit(Binary{fn}, out, x, y)
}

// isScalar reports whether v is a float32 constant of one element that is value,
// but for rounding.
func isScalar(b *plan.Builder, v *plan.Var, value float64) bool {
	return v.Fixed() && b.Knows(v) && v.DType == tensor.Float32 && v.Size() == 1 &&
		math.Abs(float64(b.Value(v).Floats[0])-value) <= 1e-7*math.Abs(value)
}

// Overwrites implements plan.InPlace.
func (Binary) Overwrites(int) bool { return true }

// Gradient implements plan.Differentiable.
func (op Binary) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	x, y, z, dz := call.In[0], call.In[1], call.Out[0], dOut[0]
	dx, dy := dz, dz
	switch op.Fn {
	case Sub:
		dy = unary(b, Neg, dz)
	case Mul:
		dx, dy = binary(b, Mul, dz, y), binary(b, Mul, dz, x)
	case Div:
		dx = binary(b, Div, dz, y)
		dy = unary(b, Neg, binary(b, Mul, dx, z))
	case Pow:
		dx = binary(b, Mul, binary(b, Mul, dz, y), binary(b, Pow, x, binary(b, Sub, y, scalar(b, 1))))
		dy = binary(b, Mul, binary(b, Mul, dz, z), unary(b, Log, x))
	case Min:
		dx, dy = divert(b, binary(b, LessOrEqual, x, y), dz)
	case Max:
		dx, dy = divert(b, binary(b, GreaterOrEqual, x, y), dz)
	case Mod, FMod:
		dy = binary(b, Mul, dz, unary(b, Round, binary(b, Div, binary(b, Sub, z, x), y)))
	default: // Add passes it on, and the rest give bool
	}
	return vars(sumTo(b, dx, x.Shape), sumTo(b, dy, y.Shape))
}
