package onnx

import (
	"errors"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/wire"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A form is how ONNX writes a node.
type form struct {
	operator   string
	inputs     []*graph.Value
	attributes attributes
}

func (ex *exporter) addNode(n *graph.Node) error {
	f := form{operator: graph.OpName(n.Op), inputs: n.Inputs}
	var ok bool
	if f.attributes, ok = attributesOf(n.Op); !ok {
		return errors.New("the op has no form in ONNX")
	}
	switch op := n.Op.(type) {
	case ops.BatchNorm:
		f.operator = "BatchNormalization"
	case ops.Binary:
		f = ex.binaryForm(op, f)
	case ops.Dropout:
		f.inputs = []*graph.Value{n.Inputs[0], number(op.Rate)}
	case ops.LayerNorm:
		f.operator = "LayerNormalization"
	case ops.Softmax:
		if op.Log {
			f.operator = "LogSoftmax"
		}
	case ops.Unary:
		f = ex.unaryForm(op, f)
	case ops.Where:
		f = ex.whereForm(f)
	}
	ex.emit(n.Name, f, n.Outputs...)
	return nil
}

// attributesOf knows every core op, so that a new one is never written without
// its attributes.
func attributesOf(op graph.Op) (a attributes, ok bool) {
	switch op := op.(type) {
	case ops.Binary, ops.Dropout, ops.Expand, ops.GlobalAveragePool, ops.Identity, ops.MatMul,
		ops.Range, ops.Shape, ops.Slice, ops.Squeeze, ops.Unary, ops.Unsqueeze, ops.Where:
		return nil, true
	case ops.AveragePool:
		return a.pool(op.Kernel, op.Window, op.Ceil).flag("count_include_pad", op.CountPads), true
	case ops.BatchNorm:
		return a.float("epsilon", op.Epsilon).float("momentum", op.Momentum), true
	case ops.Cast:
		return a.int("to", int(element.Of(op.To))), true
	case ops.Concat:
		return a.int("axis", op.Axis), true
	case ops.Conv:
		return a.window(op.Window).int("group", max(op.Groups, 1)), true
	case ops.Flatten:
		return a.int("axis", op.Axis), true
	case ops.Gather:
		return a.int("axis", op.Axis), true
	case ops.LayerNorm:
		return a.int("axis", op.Axis).float("epsilon", op.Epsilon), true
	case ops.MaxPool:
		return a.pool(op.Kernel, op.Window, op.Ceil), true
	case ops.Reduce:
		return a.flag("keepdims", op.KeepDims).flag("noop_with_empty_axes", op.NoopWithoutAxes), true
	case ops.Reshape:
		return a.flag("allowzero", op.AllowZero), true
	case ops.Softmax:
		return a.int("axis", op.Axis), true
	case ops.Transpose:
		return a.ints("perm", op.Perm), true
	}
	return nil, false
}

// step writes one of several nodes that stand for an op, and returns its result.
func (ex *exporter) step(operator string, a attributes, in ...*graph.Value) *graph.Value {
	result := &graph.Value{}
	ex.emit("", form{operator, in, a}, result)
	return result
}

func (ex *exporter) unaryForm(op ops.Unary, f form) form {
	switch x := f.inputs[0]; op.Fn {
	case ops.Clip:
		f.inputs = slices.Concat(f.inputs, []*graph.Value{number(op.Alpha), number(op.Beta)})
	case ops.Elu, ops.LeakyRelu:
		f.attributes = f.attributes.float("alpha", op.Alpha)
	case ops.GeluTanh:
		f.operator, f.attributes = "Gelu", f.attributes.text("approximate", "tanh")
	case ops.HardSigmoid:
		f.attributes = f.attributes.float("alpha", op.Alpha).float("beta", op.Beta)
	case ops.Silu:
		f.operator, f.inputs = "Mul", []*graph.Value{x, ex.step("Sigmoid", nil, x)}
	}
	return f
}

func (ex *exporter) binaryForm(op ops.Binary, f form) form {
	fmod := attributes{}.flag("fmod", true)
	switch x, y := f.inputs[0], f.inputs[1]; {
	case op.Fn == ops.FMod:
		return form{"Mod", f.inputs, fmod}
	case op.Fn == ops.Mod && x.DType == tensor.Float32: // opset 20 has it only for integers
		rest := ex.step("Mod", fmod, x, y)
		signsDiffer := ex.step("Less", nil, ex.step("Mul", nil, rest, ex.step("Sign", nil, y)), number(0))
		return form{"Where", []*graph.Value{signsDiffer, ex.step("Add", nil, rest, y), rest}, nil}
	}
	return f
}

// whereForm avoids Where on bool, which ONNX Runtime lacks.
func (ex *exporter) whereForm(f form) form {
	condition, x, y := f.inputs[0], f.inputs[1], f.inputs[2]
	if x.DType != tensor.Bool {
		return f
	}
	return form{"Or", []*graph.Value{ex.step("And", nil, condition, x), ex.step("And", nil, ex.step("Not", nil, condition), y)}, nil}
}

// attributes is a list that is built up by chaining.
type attributes []wire.Attribute

func (a attributes) int(name string, v int) attributes {
	return append(a, wire.Attribute{Name: name, Kind: wire.IntAttribute, Int: int64(v)})
}

func (a attributes) flag(name string, v bool) attributes {
	if v {
		return a.int(name, 1)
	}
	return a.int(name, 0)
}

func (a attributes) float(name string, v float32) attributes {
	return append(a, wire.Attribute{Name: name, Kind: wire.FloatAttribute, Float: v})
}

func (a attributes) text(name, v string) attributes {
	return append(a, wire.Attribute{Name: name, Kind: wire.StringAttribute, String: v})
}

// ints leaves an empty list out.
func (a attributes) ints(name string, v []int) attributes {
	if len(v) == 0 {
		return a
	}
	return append(a, wire.Attribute{Name: name, Kind: wire.IntsAttribute, Ints: widen(v)})
}

func (a attributes) window(w ops.Window) attributes {
	a = a.ints("strides", w.Strides).ints("dilations", w.Dilations)
	if w.AutoPad != ops.NoAutoPad {
		return a.text("auto_pad", autoPadNames[w.AutoPad])
	}
	return a.ints("pads", w.Pads)
}

func (a attributes) pool(kernel []int, w ops.Window, ceil bool) attributes {
	return a.ints("kernel_shape", kernel).window(w).flag("ceil_mode", ceil)
}
