package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// leaky lowers a function that has the attribute alpha.
func leaky(fn ops.UnaryFn, alpha float32) lowering {
	return func(n *node) *graph.Value {
		return n.apply(ops.Unary{Fn: fn, Alpha: n.float("alpha", alpha)}, n.inputs...)
	}
}

func lowerCast(n *node) *graph.Value {
	n.ignore("saturate", "round_mode") // for 8-bit floats
	to := element.Type(n.requiredInt("to"))
	x := n.cast(n.in(0), to.DType())
	switch span := 1 << (8 * to.Size()); to { // narrow integers wrap around
	case element.Uint8, element.Uint16:
		x = n.binary(ops.Mod, x, integer(span))
		n.stored[x] = to
	case element.Int8, element.Int16:
		x = n.sub(n.binary(ops.Mod, n.add(x, integer(span/2)), integer(span)), integer(span/2))
		n.stored[x] = to
	}
	return x
}

func lowerCastLike(n *node) *graph.Value {
	n.ignore("saturate", "round_mode")
	return n.cast(n.in(0), n.in(1).DType)
}

func lowerCelu(n *node) *graph.Value {
	alpha := n.float("alpha", 1)
	return n.scaled(n.apply(ops.Unary{Fn: ops.Elu, Alpha: 1}, n.scaled(n.in(0), 1/alpha)), alpha)
}

func lowerClip(n *node) *graph.Value {
	x, low, high := n.in(0), n.optional(1), n.optional(2)
	alpha, lowIsFixed := clipBound(low, n.float("min", -infinity))
	beta, highIsFixed := clipBound(high, n.float("max", infinity))
	if lowIsFixed && highIsFixed && x.DType == tensor.Float32 {
		return n.apply(ops.Unary{Fn: ops.Clip, Alpha: alpha, Beta: beta}, x)
	}
	if low != nil {
		x = n.binary(ops.Max, x, low)
	}
	if high != nil {
		x = n.binary(ops.Min, x, high)
	}
	return x
}

func clipBound(v *graph.Value, otherwise float32) (bound float32, fixed bool) {
	if v == nil {
		return otherwise, true
	}
	return constantNumber(v)
}

func lowerCosh(n *node) *graph.Value {
	x := n.in(0)
	return n.scaled(n.add(n.unary(ops.Exp, x), n.unary(ops.Exp, n.unary(ops.Neg, x))), 0.5)
}

func lowerGelu(n *node) *graph.Value {
	if choice(n, "approximate", "none", "tanh") == "tanh" {
		return n.unary(ops.GeluTanh, n.in(0))
	}
	return n.unary(ops.Gelu, n.in(0))
}

func lowerHardSigmoid(n *node) *graph.Value {
	return n.apply(ops.Unary{Fn: ops.HardSigmoid, Alpha: n.float("alpha", 0.2), Beta: n.float("beta", 0.5)}, n.inputs...)
}

func lowerIsInf(n *node) *graph.Value {
	detect := func(attribute string, value float32) *graph.Value {
		return n.binary(ops.And, n.binary(ops.Equal, n.in(0), number(value)), scalar(n.int(attribute, 1) != 0))
	}
	return n.binary(ops.Or, detect("detect_positive", infinity), detect("detect_negative", -infinity))
}

func lowerMish(n *node) *graph.Value {
	return n.mul(n.in(0), n.unary(ops.Tanh, n.unary(ops.Softplus, n.in(0))))
}

func lowerRelu(n *node) *graph.Value {
	if x := n.in(0); x.DType == tensor.Int64 {
		return n.binary(ops.Max, x, zero(x))
	}
	return n.unary(ops.Relu, n.in(0))
}

func lowerSelu(n *node) *graph.Value {
	return n.scaled(leaky(ops.Elu, 1.67326319)(n), n.float("gamma", 1.05070102))
}

func lowerShrink(n *node) *graph.Value {
	x := n.in(0)
	outside := n.binary(ops.Greater, n.unary(ops.Abs, x), number(n.float("lambd", 0.5)))
	return n.where(outside, n.sub(x, n.scaled(n.unary(ops.Sign, x), n.float("bias", 0))), zero(x))
}

func lowerSoftsign(n *node) *graph.Value {
	return n.div(n.in(0), n.add(n.unary(ops.Abs, n.in(0)), number(1)))
}

func lowerSwish(n *node) *graph.Value {
	x := n.in(0)
	return n.product(x, n.unary(ops.Sigmoid, n.scaled(x, n.float("alpha", 1))))
}

func lowerTan(n *node) *graph.Value {
	return n.div(n.unary(ops.Sin, n.in(0)), n.unary(ops.Cos, n.in(0)))
}

func lowerThresholdedRelu(n *node) *graph.Value {
	x := n.in(0)
	return n.where(n.binary(ops.Greater, x, number(n.float("alpha", 1))), x, zero(x))
}
