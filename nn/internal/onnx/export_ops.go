package onnx

import (
	"errors"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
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
	switch n.Op.(type) {
	case ops.If, ops.Loop:
		f, err := ex.controlForm(n)
		if err == nil {
			ex.emit(n.Name, f, n.Outputs...)
		}
		return err
	}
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
	case ops.Range: // ONNX's takes only scalars
		f.inputs = slices.Clone(n.Inputs)
		for i, v := range n.Inputs {
			if v.Const == nil || len(v.Const.Shape) > 0 {
				f.inputs[i] = ex.step("Squeeze", nil, v)
			}
		}
	case ops.Recurrent:
		if f.inputs = slices.Clone(n.Inputs); len(f.inputs) > ops.Lengths && f.inputs[ops.Lengths] != nil {
			f.inputs[ops.Lengths] = ex.step("Cast", attributes{}.int("to", int(element.Int32)), f.inputs[ops.Lengths])
		}
	case ops.Resize:
		f.inputs = slices.Insert(slices.Clone(n.Inputs), 1, nil) // roi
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
