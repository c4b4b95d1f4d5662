package onnx_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// An opCase applies an op to an input, and to constants after that.
type opCase struct {
	op graph.Op
	in []tensor.Tensor
}

func with(op graph.Op, in ...tensor.Tensor) opCase { return opCase{op, in} }

func ints(values ...int64) tensor.Tensor { return tensor.Vector(values...) }

// opCases sets each attribute to something other than its default.
func opCases() []opCase {
	x, image, channels := randomFloats(2, 3), randomFloats(2, 4, 7, 6), randomFloats(4)
	steps := randomFloats(4, 2, 3)
	places := tensor.Tensor{Shape: []int{2, 1}, Ints: []int64{1, -2}}
	window := ops.Window{Strides: []int{2, 1}, Dilations: []int{1, 2}, Pads: []int{1, 0, 0, 1}}
	return append(elementCases(),
		with(ops.AveragePool{Kernel: []int{3, 2}, Window: window, Ceil: true, CountPads: true}, image),
		with(ops.BatchNorm{Epsilon: 0.1, Momentum: 0.7}, image, channels, channels, channels, tensor.Vector[float32](1, 2, 3, 4)),
		with(ops.Cast{To: tensor.Int64}, x),
		with(ops.Concat{Axis: -1}, x, randomFloats(2, 1)),
		with(ops.Conv{Window: window, Groups: 2}, image, randomFloats(4, 2, 3, 2), channels),
		with(ops.Conv{Window: ops.Window{AutoPad: ops.SameLower}, Groups: 1}, image, randomFloats(1, 4, 2, 2)),
		with(ops.CumSum{Exclusive: true, Reverse: true}, x, tensor.Scalar[int64](1)),
		with(ops.Dropout{Rate: 0.25}, x),
		with(ops.Einsum{Equation: "ij,kj->ki"}, x, randomFloats(4, 3)),
		with(ops.Expand{}, x, ints(2, 1, 1)),
		with(ops.Flatten{Axis: 2}, image),
		with(ops.Gather{Axis: 1}, x, places),
		with(ops.GatherElements{Axis: 1}, x, places),
		with(ops.GatherND{BatchDims: 1}, image, places),
		with(ops.GlobalAveragePool{}, image),
		with(ops.Identity{}, x),
		with(ops.LayerNorm{Axis: 2, Epsilon: 0.1}, image, randomFloats(7, 6), randomFloats(7, 6)),
		with(ops.MatMul{}, x, randomFloats(3, 5)),
		with(ops.MaxPool{Kernel: []int{3, 2}, Window: window, Ceil: true}, image),
		with(ops.Pad{Mode: ops.PadReflect}, x, ints(0, 2, 1, 0)),
		with(ops.Range{}, tensor.Scalar[int64](9), tensor.Scalar[int64](2), tensor.Scalar[int64](-3)),
		with(ops.Recurrent{Cell: ops.LSTM, Hidden: 2, Direction: ops.Bidirectional}, steps, randomFloats(2, 8, 3), randomFloats(2, 8, 2),
			randomFloats(2, 16), ints(2, 4), randomFloats(2, 2, 2), randomFloats(2, 2, 2), randomFloats(2, 6)),
		with(ops.Recurrent{Cell: ops.GRU, Hidden: 2, Direction: ops.Reverse, LinearBeforeReset: true}, steps, randomFloats(1, 6, 3), randomFloats(1, 6, 2), randomFloats(1, 12)),
		with(ops.Recurrent{Cell: ops.GRU, Hidden: 2, Direction: ops.Forward}, steps, randomFloats(1, 6, 3), randomFloats(1, 6, 2), randomFloats(1, 12), ints(3, 1)),
		with(ops.Recurrent{Cell: ops.RNN, Hidden: 2, Direction: ops.Forward}, steps, randomFloats(1, 2, 3), randomFloats(1, 2, 2)),
		with(ops.Reshape{AllowZero: true}, x, ints(3, 2)),
		with(ops.Resize{
			Mode: "cubic", Coordinates: "asymmetric", Rounding: "floor", Aspect: "stretch",
			Axes: []int{2, 3}, CubicA: -0.5, ExcludeOutside: true,
		}, image, tensor.Vector[float32](2, 1.5)),
		with(ops.ScatterElements{Axis: 1, Combine: ops.Add}, x, places, randomFloats(2, 1)),
		with(ops.ScatterND{Combine: ops.Add}, x, places, x),
		with(ops.Shape{}, x),
		with(ops.Slice{}, x, ints(-1), ints(-9), ints(1), ints(-2)),
		with(ops.Softmax{Axis: 0}, x),
		with(ops.Softmax{Axis: 1, Log: true}, x),
		with(ops.Squeeze{}, places, ints(1)),
		with(ops.TopK{Axis: 1}, image, ints(2)),
		with(ops.Transpose{Perm: []int{0, 2, 3, 1}}, image),
		with(ops.Unsqueeze{}, x, ints(1)),
		with(ops.Where{}, tensor.Vector(true, false, true), x, randomFloats(3)),
	)
}

// elementCases has a case for each function of Unary, Binary and Reduce.
func elementCases() (cases []opCase) {
	x, bools := randomFloats(2, 3), tensor.Vector(true, false)
	for _, op := range ops.All() {
		switch op := op.(type) {
		case ops.Unary:
			switch op.Fn {
			case ops.Not:
				cases = append(cases, with(op, bools))
			case ops.Clip, ops.HardSigmoid:
				cases = append(cases, with(ops.Unary{Fn: op.Fn, Alpha: 0.25, Beta: 0.75}, x))
			case ops.Elu, ops.LeakyRelu:
				cases = append(cases, with(ops.Unary{Fn: op.Fn, Alpha: 0.25}, x))
			default:
				cases = append(cases, with(op, x))
			}
		case ops.Binary:
			switch op.Fn {
			case ops.And, ops.Or, ops.Xor:
				cases = append(cases, with(op, bools, tensor.Scalar(true)))
			case ops.Mod:
				cases = append(cases, with(op, ints(7, -7), ints(-3, 3)))
			default:
				cases = append(cases, with(op, x, randomFloats(3)))
			}
		case ops.Reduce:
			cases = append(cases, with(op, x), with(ops.Reduce{Fn: op.Fn, KeepDims: true, NoopWithoutAxes: true}, x, ints(1)))
		}
	}
	return cases
}

func fixed(shape []int) (dims []graph.Dim) {
	for _, size := range shape {
		dims = append(dims, graph.Dim{Size: size})
	}
	return dims
}

// export returns a model of the one op, with the shape of its result declared.
func (c opCase) export() (data []byte, input []nn.Tensor) {
	var g graph.Graph
	in := []*graph.Value{g.AddInput("x", c.in[0].DType(), fixed(c.in[0].Shape)...)}
	for _, constant := range c.in[1:] {
		in = append(in, graph.Constant(constant))
	}
	g.Outputs, input = must(g.AddNode("node", c.op, in...)), []nn.Tensor{nn.Tensor(c.in[0])}
	undeclared := must(folder{"model.onnx": must(onnx.Export(onnx.Model{Graph: &g}))}.load())
	for i, y := range must(undeclared.Run(input...)) {
		g.Outputs[i].Dims = fixed(y.Shape)
	}
	return must(onnx.Export(onnx.Model{Graph: &g})), input
}

func TestEveryCoreOpComesBackAsItWas(t *testing.T) {
	cases, exported := opCases(), map[string]folder{}
	for _, op := range ops.All() {
		if !slices.ContainsFunc(cases, func(c opCase) bool { return graph.OpName(c.op) == graph.OpName(op) }) {
			t.Errorf("%s has no case", graph.OpName(op))
		}
	}
	for i, c := range cases {
		name := fmt.Sprintf("%s_%d", graph.OpName(c.op), i)
		t.Run(name, func(t *testing.T) {
			data, input := c.export()
			nodes := must(onnx.Import(data, nil)).Graph.Nodes
			if len(nodes) != 1 || !reflect.DeepEqual(nodes[0].Op, c.op) {
				t.Errorf("%#v came back as %d nodes, the first %#v", c.op, len(nodes), nodes[0].Op)
			}
			exported[name] = roundTrip(t, must(folder{"model.onnx": data}.load()), input)
		})
	}
	checkInRuntime(t, exported)
}

func TestOpsThatONNXLacksAreSpelledOut(t *testing.T) {
	bools := func(v ...bool) tensor.Tensor { return tensor.Vector(v...) }
	exported := map[string]folder{}
	for name, c := range map[string]struct {
		opCase
		want tensor.Tensor
	}{
		"float Mod": {
			with(ops.Binary{Fn: ops.Mod}, tensor.Vector[float32](7.5, -7.5, 7.5, -7.5), tensor.Vector[float32](2, 2, -2, -2)),
			tensor.Vector[float32](1.5, 0.5, -0.5, -1.5),
		},
		"bool Where": {
			with(ops.Where{}, bools(true, true, false, false), bools(true, false, true, false), bools(false, true, false, true)),
			bools(true, false, false, true),
		},
	} {
		data, input := c.export()
		m := must(folder{"model.onnx": data}.load())
		if got := must(m.Run(input...))[0]; !sameBits(got, nn.Tensor(c.want)) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		exported[name] = roundTrip(t, m, input)
	}
	checkInRuntime(t, exported)
}
