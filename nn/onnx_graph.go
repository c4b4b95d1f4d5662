package nn

import (
	"github.com/gradbeam/gradbeam/nn/internal/onnx"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

// ONNXGraph is an ONNX file as a list of nodes. It serves models that are no networks, such as trees.
type ONNXGraph struct {
	Inputs  []ONNXValue
	Nodes   []ONNXNode
	Outputs []ONNXValue
}

// Marshal returns the graph as an ONNX file, with metadata as its metadata_props.
func (g ONNXGraph) Marshal(metadata map[string]string) ([]byte, error) {
	nodes, err := wireNodes(g.Nodes)
	if err != nil {
		return nil, err
	}
	return onnx.ExportGraph(onnxpb.Graph{Inputs: wireValues(g.Inputs), Nodes: nodes, Outputs: wireValues(g.Outputs)}, metadata)
}

// UnmarshalONNXGraph reads the nodes of an ONNX file, whatever their operators. Initializers come first,
// as nodes of Constant. An attribute is an int64, float32 or string, a slice of those, or a Tensor,
// and one of another kind is nil.
func UnmarshalONNXGraph(data []byte) (g ONNXGraph, err error) {
	file, err := onnxpb.Unmarshal(data)
	if err != nil {
		return g, err
	}
	inputs, _ := file.Graph.Interface()
	g.Inputs, g.Outputs = plainValues(inputs), plainValues(file.Graph.Outputs)
	for _, t := range file.Graph.Initializers {
		value := plainAttribute(onnxpb.Attribute{Kind: onnxpb.TensorAttribute, Tensor: &t})
		g.Nodes = append(g.Nodes, ONNXNode{Operator: "Constant", Outputs: []string{t.Name}, Attributes: map[string]any{"value": value}})
	}
	for _, n := range file.Graph.Nodes {
		node := ONNXNode{Operator: n.Operator, Inputs: n.Inputs, Outputs: n.Outputs, Attributes: map[string]any{}}
		if n.Domain != "" && n.Domain != "ai.onnx" {
			node.Operator = n.Domain + "." + n.Operator
		}
		for _, a := range n.Attributes {
			node.Attributes[a.Name] = plainAttribute(a)
		}
		g.Nodes = append(g.Nodes, node)
	}
	return g, nil
}

func plainValues(infos []onnxpb.ValueInfo) (values []ONNXValue) {
	for _, info := range infos {
		v := ONNXValue{Name: info.Name, Type: ONNXType(info.Type)}
		for _, d := range info.Shape {
			v.Shape = append(v.Shape, int(d.Size))
		}
		values = append(values, v)
	}
	return values
}

func plainAttribute(a onnxpb.Attribute) any {
	switch a.Kind {
	case onnxpb.IntAttribute:
		return a.Int
	case onnxpb.FloatAttribute:
		return a.Float
	case onnxpb.StringAttribute:
		return a.String
	case onnxpb.IntsAttribute:
		return a.Ints
	case onnxpb.FloatsAttribute:
		return a.Floats
	case onnxpb.StringsAttribute:
		return a.Strings
	}
	if a.Tensor == nil || len(a.Tensor.External) > 0 {
		return nil
	}
	t, err := a.Tensor.Decode(nil)
	if err != nil {
		return nil
	}
	return Tensor(t)
}
