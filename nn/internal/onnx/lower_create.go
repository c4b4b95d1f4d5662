package onnx

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func lowerConstant(n *node) *graph.Value {
	if len(n.proto.Attributes) != 1 {
		return n.failf("it has %d attributes, not 1", len(n.proto.Attributes))
	}
	if v := n.tensor("value"); v != nil {
		n.stored[v] = n.proto.Attributes[0].Tensor.Type
		return v
	}
	a := n.proto.Attributes[0]
	n.ignore(a.Name)
	switch a.Kind {
	case onnxpb.FloatAttribute:
		return scalar(a.Float)
	case onnxpb.IntAttribute:
		return scalar(a.Int)
	case onnxpb.FloatsAttribute:
		return graph.Constant(tensor.Vector(a.Floats...))
	case onnxpb.IntsAttribute:
		return graph.Constant(tensor.Vector(a.Ints...))
	default:
		return n.failf("attribute %s is not supported", a.Name)
	}
}

func lowerConstantOfShape(n *node) *graph.Value {
	value := n.tensor("value")
	if value == nil {
		value = number(0)
	}
	if value.Const.Len() != 1 {
		return n.failf("its value has %d elements, not 1", value.Const.Len())
	}
	value.Const.Shape = nil
	return n.apply(ops.Expand{}, value, n.in(0))
}

func lowerOneHot(n *node) *graph.Value {
	axis := n.int("axis", -1)
	indices := n.unsqueeze(n.cast(n.in(0), tensor.Int64), axis)
	depth := n.reshape(n.cast(n.in(1), tensor.Int64), ints())
	indices = n.where(n.binary(ops.Less, indices, integer(0)), n.add(indices, depth), indices)
	hot := n.binary(ops.Equal, indices, n.along(n.count(depth), indices, axis))
	return n.where(hot, n.apply(ops.Gather{}, n.in(2), integer(1)), n.apply(ops.Gather{}, n.in(2), integer(0)))
}

func lowerRange(n *node) *graph.Value {
	n.ignore("stash_type")
	in := []*graph.Value{n.in(0), n.in(1), n.in(2)}
	for i, v := range in { // the op takes one element of any shape
		if v.Node != nil && v.Node.Op == graph.Op(ops.Squeeze{}) {
			in[i] = v.Node.Inputs[0]
		}
	}
	return n.apply(ops.Range{}, in...)
}

func lowerShape(n *node) *graph.Value {
	if start, end := n.int("start", 0), n.int("end", toEnd); start != 0 || end != toEnd {
		return n.dims(n.in(0), start, end)
	}
	return n.shape(n.in(0))
}

func lowerSize(n *node) *graph.Value {
	return n.apply(ops.Reduce{Fn: ops.ReduceProd}, n.shape(n.in(0)))
}
