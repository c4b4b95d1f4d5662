package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// The files hlo_*.go lower each kernel to StableHLO, for package offload. Gradients
// are kernels too, so nothing is differentiated here.

func values(v ...*hlo.Value) []*hlo.Value { return v }

var (
	binaryOperators = map[BinaryFn]string{
		Add: "add", Sub: "subtract", Mul: "multiply", Div: "divide", Pow: "power", Min: "minimum", Max: "maximum",
		Mod: "remainder", FMod: "remainder", And: "and", Or: "or", Xor: "xor",
	}
	directions     = map[BinaryFn]string{Equal: "EQ", Less: "LT", LessOrEqual: "LE", Greater: "GT", GreaterOrEqual: "GE"}
	unaryOperators = map[UnaryFn]string{
		Abs: "abs", Ceil: "ceil", Cos: "cosine", Exp: "exponential", Floor: "floor", Log: "log", Neg: "negate", Not: "not",
		Round: "round_nearest_even", Sigmoid: "logistic", Sign: "sign", Sin: "sine", Sqrt: "sqrt", Tanh: "tanh",
	}
)

// StableHLO implements offload.Kernel.
func (op Binary) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	x, y := in[0], in[1]
	if direction, ok := directions[op.Fn]; ok {
		return values(x.Compare(direction, y))
	}
	if y.Element == hlo.I64 && (op.Fn == Div || op.Fn == Mod || op.Fn == FMod) {
		y.Refuse(y.Equal(0), y, "an integer is divided by zero")
	}
	z := x.With(binaryOperators[op.Fn], y)
	if op.Fn == Mod {
		z = z.NotEqual(0).And(z.Less(0).NotEqual(y.Less(0))).Select(z.Add(y), z)
	}
	return values(z)
}

// StableHLO implements offload.Kernel.
func (op Unary) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value { return values(op.of(in[0])) }

func (op Unary) of(x *hlo.Value) *hlo.Value {
	switch op.Fn {
	case Clip:
		return x.Max(op.Alpha).Min(op.Beta)
	case Elu:
		return x.Greater(0).Select(x, x.Apply("exponential_minus_one").Mul(op.Alpha))
	case Erf:
		return x.Erf()
	case Gelu:
		return x.Mul(normalShare(x))
	case HardSigmoid:
		return x.Mul(op.Alpha).Add(op.Beta).Max(0).Min(1)
	case HardSwish:
		return x.Mul(x.Div(6).Add(0.5).Max(0).Min(1))
	case IsNaN:
		return x.IsNaN()
	case LeakyRelu:
		return x.Greater(0).Select(x, x.Mul(op.Alpha))
	case Reciprocal:
		return x.Inverse()
	case Relu:
		return x.Max(0)
	case Silu:
		return x.Mul(x.Sigmoid())
	case Softplus:
		return x.Softplus()
	default:
		return x.Apply(unaryOperators[op.Fn])
	}
}

// normalShare is the share of the standard normal distribution that lies below x.
func normalShare(x *hlo.Value) *hlo.Value { return x.Mul(1 / math.Sqrt2).Erf().Add(1).Mul(0.5) }

func sigmoidSlope(y *hlo.Value) *hlo.Value { return y.Mul(y.From(1)) }
func tanhSlope(y *hlo.Value) *hlo.Value    { return y.Square().From(1) }

func (k unaryGrad) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	dy := in[0].Reshape(out[0].Shape...)
	if k.Fn == Relu {
		return values(in[2].Greater(0).Select(dy, 0))
	}
	return values(dy.Mul(k.slope(in[1], in[2])))
}

func (k unaryGrad) slope(x, y *hlo.Value) *hlo.Value {
	switch k.Fn {
	case Abs:
		return x.Apply("sign")
	case Clip:
		return x.AtLeast(k.Alpha).And(x.Compare("LE", k.Beta)).Select(1, 0)
	case Cos:
		return x.Apply("sine").Neg()
	case Elu:
		return x.Greater(0).Select(1, x.Exp().Mul(k.Alpha))
	case Erf:
		return x.Square().Neg().Exp().Mul(2 / math.SqrtPi)
	case Exp:
		return y
	case Gelu:
		return normalShare(x).Add(x.Mul(x.Square().Mul(-0.5).Exp()).Mul(1 / (math.Sqrt2 * math.SqrtPi)))
	case HardSigmoid:
		line := x.Mul(k.Alpha).Add(k.Beta)
		return line.Greater(0).And(line.Less(1)).Select(k.Alpha, 0)
	case HardSwish:
		return x.Greater(-3).Select(x.Less(3).Select(x.Div(3).Add(0.5), 1), 0)
	case LeakyRelu:
		return x.Greater(0).Select(1, k.Alpha)
	case Log:
		return x.Inverse()
	case Reciprocal:
		return x.Square().Inverse().Neg()
	case Sigmoid:
		return sigmoidSlope(y)
	case Silu:
		s := x.Sigmoid()
		return s.Add(x.Mul(sigmoidSlope(s)))
	case Sin:
		return x.Apply("cosine")
	case Softplus:
		return x.Sigmoid()
	case Sqrt:
		return x.Apply("rsqrt").Mul(0.5)
	case Tanh:
		return tanhSlope(y)
	default:
		panic("no slope of " + k.Fn)
	}
}

// StableHLO implements offload.Kernel.
func (Cast) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	return values(in[0].Convert(out[0].Element))
}

// StableHLO implements offload.Kernel.
func (Where) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(in[0].Select(in[1], in[2]))
}

// StableHLO draws the mask that drop does, so a run can move between back ends.
func (k dropout) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	scrambled := func(h *hlo.Value) *hlo.Value {
		folded := func(h *hlo.Value, bits int) *hlo.Value { return h.With("xor", h.With("shift_right_logical", bits)) }
		return folded(folded(folded(h, 30).Mul(uint64(0xbf58476d1ce4e5b9)), 27).Mul(uint64(0x94d049bb133111eb)), 31)
	}
	seeds := in[1].Convert(hlo.U64).Reshape(-1, 1)
	x := in[0].Reshape(seeds.Size(), -1)
	i := x.Iota(hlo.U64, 0, x.Shape[1])
	state := scrambled(scrambled(seeds.Add(golden)).Add(k.Salt)).Add(i.Div(4).Add(1).Mul(golden))
	bits := scrambled(state).With("shift_right_logical", i.And(3).Mul(16)).And(math.MaxUint16)
	threshold, scale := k.odds()
	return values(x.Mul(bits.Less(threshold).Select(0, scale)))
}
