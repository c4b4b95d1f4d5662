package onnx

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// product returns x*y. Exporters spell SiLU, and GELU before opset 20, as
// several nodes that end in a product; those become the one op, which plans fuse.
func (n *node) product(x, y *graph.Value) *graph.Value {
	for _, pair := range [][2]*graph.Value{{x, y}, {y, x}} {
		if in := operands(pair[1], ops.Unary{Fn: ops.Sigmoid}); in != nil && in[0] == pair[0] {
			return n.unary(ops.Silu, pair[0])
		}
		if inner := operands(pair[1], ops.Binary{Fn: ops.Mul}); inner != nil {
			if arg := geluArgument([3]*graph.Value{pair[0], inner[0], inner[1]}); arg != nil {
				return n.unary(ops.Gelu, arg)
			}
		}
	}
	return n.mul(x, y)
}

// geluArgument returns x if the factors are x, 1/2 and erf(x/√2)+1, in any order.
func geluArgument(factors [3]*graph.Value) *graph.Value {
	for i, factor := range factors {
		erf := without(factor, ops.Add, 1)
		in := operands(erf, ops.Unary{Fn: ops.Erf})
		if in == nil {
			continue
		}
		x := without(in[0], ops.Div, math.Sqrt2)
		if x == nil {
			x = without(in[0], ops.Mul, 1/math.Sqrt2)
		}
		a, b := factors[(i+1)%3], factors[(i+2)%3]
		if a == x && isNumber(b, 0.5) || b == x && isNumber(a, 0.5) {
			return x
		}
	}
	return nil
}

// operands returns the inputs of v's node if that applies op, and otherwise nil.
func operands[Op ops.Unary | ops.Binary](v *graph.Value, op Op) []*graph.Value {
	if v == nil || v.Node == nil {
		return nil
	}
	if found, ok := v.Node.Op.(Op); !ok || found != op {
		return nil
	}
	return v.Node.Inputs
}

// without returns x if v is fn(x, c), and otherwise nil.
func without(v *graph.Value, fn ops.BinaryFn, c float32) *graph.Value {
	if in := operands(v, ops.Binary{Fn: fn}); in != nil && isNumber(in[1], c) {
		return in[0]
	}
	return nil
}

func isNumber(v *graph.Value, want float32) bool {
	got, ok := constantNumber(v)
	return ok && got == want
}
