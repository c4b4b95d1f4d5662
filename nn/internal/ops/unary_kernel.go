package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// activations are the functions that have vector kernels, for their gradients too.
var activations = map[UnaryFn]kernels.Activation{
	Relu: kernels.ReLU, Sigmoid: kernels.Sigmoid, Tanh: kernels.Tanh, Gelu: kernels.GELU,
	Silu: kernels.SiLU, HardSwish: kernels.HardSwish, Exp: kernels.Exp, Erf: kernels.Erf, Round: kernels.Round,
}

// curve is a function and its derivative, where that is needed.
type curve struct{ value, slope func(x float64) float64 }

// curves returns the other functions of float32.
func (op Unary) curves() map[UnaryFn]curve {
	alpha, beta := float64(op.Alpha), float64(op.Beta)
	return map[UnaryFn]curve{
		Abs:        {math.Abs, signOf[float64]},
		Ceil:       {value: math.Ceil},
		Floor:      {value: math.Floor},
		Sign:       {value: signOf[float64]},
		Neg:        {value: func(x float64) float64 { return -x }},
		Sin:        {math.Sin, math.Cos},
		Cos:        {math.Cos, func(x float64) float64 { return -math.Sin(x) }},
		Log:        {math.Log, func(x float64) float64 { return 1 / x }},
		Sqrt:       {math.Sqrt, func(x float64) float64 { return 0.5 / math.Sqrt(x) }},
		Reciprocal: {func(x float64) float64 { return 1 / x }, func(x float64) float64 { return -1 / (x * x) }},
		Softplus: {
			func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
			func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		},
		Elu: {
			func(x float64) float64 { return max(x, 0) + alpha*math.Expm1(min(x, 0)) },
			func(x float64) float64 { return either(x > 0, 1, alpha*math.Exp(x)) },
		},
		LeakyRelu: {
			func(x float64) float64 { return either(x > 0, x, alpha*x) },
			func(x float64) float64 { return either(x > 0, 1, alpha) },
		},
		Clip:        {slope: func(x float64) float64 { return either(x >= alpha && x <= beta, 1, 0) }},
		HardSigmoid: {slope: func(x float64) float64 { return either(alpha*x+beta > 0 && alpha*x+beta < 1, alpha, 0) }},
	}
}

func either(condition bool, x, y float64) float64 {
	if condition {
		return x
	}
	return y
}

func signOf[T int64 | float64](x T) T {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	default:
		return x
	}
}

// Bind implements plan.Kernel.
func (op Unary) Bind(in, out []*plan.Buffer) func() {
	x, y := in[0], out[0]
	if f, ok := activations[op.Fn]; ok {
		return func() { f.Apply(y.Floats, x.Floats) }
	}
	switch {
	case op.Fn == Not:
		return mapElements(x, y, func(x bool) bool { return !x })
	case op.Fn == IsNaN:
		return mapElements(x, y, func(x float32) bool { return math.IsNaN(float64(x)) })
	case x.DType() == tensor.Int64:
		return mapElements(x, y, map[UnaryFn]func(int64) int64{
			Abs: func(x int64) int64 { return max(x, -x) }, Neg: func(x int64) int64 { return -x }, Sign: signOf[int64],
		}[op.Fn])
	case op.Fn == Clip:
		return func() { kernels.Clip(y.Floats, x.Floats, op.Alpha, op.Beta) }
	case op.Fn == HardSigmoid:
		return func() {
			kernels.Affine(y.Floats, x.Floats, op.Alpha, op.Beta)
			kernels.Clip(y.Floats, y.Floats, 0, 1)
		}
	default:
		f := op.curves()[op.Fn].value
		return mapElements(x, y, func(x float32) float32 { return float32(f(float64(x))) })
	}
}

func mapElements[T, U tensor.Element](in, out *plan.Buffer, f func(T) U) func() {
	xs, ys := elements[T](in), elements[U](out)
	return inRanges(tensor.Size(in.Shape), 1, func(lo, hi int) {
		y := (*ys)[lo:hi]
		for i, x := range (*xs)[lo:hi] {
			y[i] = f(x)
		}
	})
}

// unaryGrad (dy, [x], [y]) is the gradient of Unary's input.
type unaryGrad Unary

// gate passes a gradient back through the ReLU that gave y.
func gate(b *plan.Builder, dy, y *plan.Var) *plan.Var {
	return b.Emit(unaryGrad{Fn: Relu}, y.Type, dy, nil, y)
}

func (k unaryGrad) Bind(in, out []*plan.Buffer) func() {
	dy, x, y, dx := in[0], in[1], in[2], out[0]
	if f, ok := activations[k.Fn]; ok {
		return func() { f.Grad(dx.Floats, dy.Floats, floats(x), floats(y)) }
	}
	slope := Unary(k).curves()[k.Fn].slope
	return zipElements(in[:2], dx, func(dy, x float32) float32 { return dy * float32(slope(float64(x))) })
}

func (unaryGrad) Overwrites(int) bool { return true }
