package onnx

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Quantised operators are computed on floats that hold their integers, the levels.
// They become int64 only for an operator or an output that asks for that.

// levelRanges has the least and the greatest level of each type.
var levelRanges = map[element.Type][2]float32{
	element.Uint8: {0, 255}, element.Int8: {-128, 127}, element.Uint16: {0, 65535}, element.Int16: {-32768, 32767},
}

// integers returns levels as an integer result, and remembers the floats for [node.cast].
func (n *node) integers(levels *graph.Value, stored element.Type) *graph.Value {
	v := n.apply(ops.Cast{To: tensor.Int64}, levels)
	n.levels[v], n.stored[v] = levels, stored
	return v
}

func (n *node) floats(x *graph.Value) *graph.Value { return n.cast(x, tensor.Float32) }

// A placing lays a scale or zero point, which may be a vector, along an axis of x.
type placing func(v, x *graph.Value) *graph.Value

func (n *node) onAxis(axis int) placing {
	return func(v, x *graph.Value) *graph.Value { return n.along(n.floats(v), x, axis) }
}

// centred returns x less its zero point, which may be nil.
func (n *node) centred(x, zero *graph.Value, place placing) *graph.Value {
	if x = n.floats(x); zero == nil {
		return x
	}
	return n.sub(x, place(zero, x))
}

// quantized rounds x, which is in steps already, and saturates it.
func (n *node) quantized(x, zero *graph.Value, stored element.Type) *graph.Value {
	bounds, ok := levelRanges[stored]
	if !ok {
		return n.failf("quantising to %v is not supported", stored)
	}
	if x = n.unary(ops.Round, x); zero != nil {
		x = n.add(x, zero)
	}
	return n.integers(n.apply(ops.Unary{Fn: ops.Clip, Alpha: bounds[0], Beta: bounds[1]}, x), stored)
}

func lowerQuantize(n *node) *graph.Value {
	n.ignore("saturate", "precision") // for 8-bit floats
	x, place := n.floats(n.in(0)), n.onAxis(n.int("axis", 1))
	stored, zero := element.Type(n.int("output_dtype", 0)), n.optional(2)
	if zero != nil {
		stored, zero = n.stored[zero], place(zero, x)
	} else if stored == element.Undefined {
		stored = element.Uint8
	}
	return n.quantized(n.div(x, place(n.in(1), x)), zero, stored)
}

func lowerDequantize(n *node) *graph.Value {
	n.ignore("output_dtype") // all are read as float32
	place := n.onAxis(n.int("axis", 1))
	x := n.centred(n.in(0), n.optional(2), place)
	return n.mul(x, place(n.in(1), x))
}

func lowerDynamicQuantize(n *node) *graph.Value {
	x := n.in(0)
	beyondZero := func(x *graph.Value) *graph.Value {
		return n.binary(ops.Max, n.apply(ops.Reduce{Fn: ops.ReduceMax}, x), number(0))
	}
	below := beyondZero(n.scaled(x, -1))
	width := n.add(beyondZero(x), below)
	scale := n.where(n.binary(ops.Equal, width, number(0)), number(1), n.div(width, number(255)))
	n.results[1], n.results[2] = scale, n.quantized(n.div(below, scale), nil, element.Uint8)
	return n.quantized(n.div(x, scale), n.floats(n.results[2]), element.Uint8)
}

// byRow places a vector down the rows of a matrix. A scalar becomes a 1×1 matrix.
func (n *node) byRow(v, _ *graph.Value) *graph.Value {
	return n.reshape(n.floats(v), n.dims(v, 0, -2), ints(-1, 1))
}

func lowerMatMulInteger(n *node) *graph.Value {
	a, b := n.centred(n.in(0), n.optional(2), n.byRow), n.centred(n.in(1), n.optional(3), n.onAxis(-1))
	return n.integers(n.apply(ops.MatMul{}, a, b), element.Int32)
}

func lowerConvInteger(n *node) *graph.Value {
	x, w := n.centred(n.in(0), n.optional(2), n.onAxis(-1)), n.centred(n.in(1), n.optional(3), n.onAxis(0))
	return n.integers(n.apply(n.convolution(), x, w), element.Int32)
}

// The inputs of QLinearMatMul and QLinearConv. Each operand is followed by its scale and zero point.
const (
	leftInput   = 0
	rightInput  = 3
	resultScale = 6
	resultZero  = 7
	biasInput   = 8
)

func lowerQLinearMatMul(n *node) *graph.Value {
	a, b := n.centred(n.in(leftInput), n.in(leftInput+2), n.byRow), n.centred(n.in(rightInput), n.in(rightInput+2), n.onAxis(-1))
	return n.requantized(n.apply(ops.MatMul{}, a, b), n.mul(n.byRow(n.in(leftInput+1), a), n.in(rightInput+1)))
}

func lowerQLinearConv(n *node) *graph.Value {
	x, w := n.centred(n.in(leftInput), n.in(leftInput+2), n.onAxis(-1)), n.centred(n.in(rightInput), n.in(rightInput+2), n.onAxis(0))
	bias := n.optional(biasInput)
	if bias != nil {
		bias = n.floats(bias)
	}
	sums := n.apply(n.convolution(), x, w, bias)
	return n.requantized(sums, n.along(n.mul(n.in(leftInput+1), n.in(rightInput+1)), x, 1))
}

// requantized gives the result of a QLinear operator, from sums that are in steps of scale.
func (n *node) requantized(sums, scale *graph.Value) *graph.Value {
	zero := n.in(resultZero)
	return n.quantized(n.mul(sums, n.div(scale, n.in(resultScale))), n.floats(zero), n.stored[zero])
}

// weightInputs has the input in which each quantised operator takes weights.
var weightInputs = map[string]int{
	"DequantizeLinear": 0, "MatMulInteger": 1, "ConvInteger": 1, "QLinearMatMul": rightInput, "QLinearConv": rightInput,
}

// readOnlyAsLevels returns the names that nothing reads but quantised operators, as their
// weights, perhaps after a Gather.
func readOnlyAsLevels(g onnxpb.Graph) map[string]bool {
	only := map[string]bool{}
	for _, output := range g.Outputs {
		only[output.Name] = false
	}
	for _, n := range slices.Backward(g.AllNodes()) {
		weights, quantized := weightInputs[n.Operator]
		gathered := n.Operator == "Gather" && len(n.Outputs) == 1 && only[n.Outputs[0]]
		for i, name := range n.Inputs {
			soFar, seen := only[name]
			only[name] = (soFar || !seen) && (quantized || gathered) && i == weights
		}
	}
	return only
}

func asFloats(x tensor.Tensor) tensor.Tensor {
	floats := tensor.New(tensor.Float32, x.Shape...)
	for i, level := range x.Ints {
		floats.Floats[i] = float32(level)
	}
	return floats
}
