package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// variadic lowers an operator that combines any number of inputs.
func variadic(fn ops.BinaryFn) lowering {
	return func(n *node) *graph.Value {
		result := n.in(0)
		for i := 1; i < len(n.inputs); i++ {
			result = n.binary(fn, result, n.in(i))
		}
		return result
	}
}

func lowerMean(n *node) *graph.Value {
	return n.div(variadic(ops.Add)(n), number(float32(len(n.inputs))))
}

func lowerMod(n *node) *graph.Value {
	if n.flag("fmod") {
		return binary(ops.FMod)(n)
	}
	return binary(ops.Mod)(n)
}

func lowerMul(n *node) *graph.Value { return n.product(n.in(0), n.in(1)) }

func lowerPRelu(n *node) *graph.Value {
	if n.opset < 7 {
		return n.failf("opset %d is not supported", n.opset) // it broadcasts the slope differently
	}
	x := n.in(0)
	return n.where(n.binary(ops.Less, x, zero(x)), n.mul(x, n.in(1)), x)
}

// lowerPow allows an exponent of another type than the base.
func lowerPow(n *node) *graph.Value {
	x, y := n.in(0), n.in(1)
	if x.DType == y.DType {
		return n.binary(ops.Pow, x, y)
	}
	return n.cast(n.binary(ops.Pow, n.cast(x, tensor.Float32), n.cast(y, tensor.Float32)), x.DType)
}
