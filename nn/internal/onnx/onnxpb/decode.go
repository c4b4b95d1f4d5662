package onnxpb

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// The field numbers here and in encode.go are those of onnx.proto.

// Unmarshal decodes an ONNX file.
func Unmarshal(data []byte) (*Model, error) {
	var d decoder
	m := d.model(data)
	if len(m.Graph.Outputs) == 0 {
		d.fail(errors.New("it has no graph with an output"))
	}
	if len(m.Opsets) == 0 {
		d.fail(errors.New("it names no operator set"))
	}
	if d.err != nil {
		return nil, fmt.Errorf("not an ONNX model, or damaged or cut short: %w", d.err)
	}
	return m, nil
}

// UnmarshalTensor decodes a lone TensorProto, the form of ONNX's test data.
func UnmarshalTensor(data []byte) (Tensor, error) {
	var d decoder
	t := d.tensor(data)
	return t, d.err
}

func (d *decoder) model(message []byte) *Model {
	m := &Model{}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			m.IRVersion = f.int()
		case 2:
			m.Producer = f.string()
		case 7:
			m.Graph = d.graph(f.bytes())
		case 8:
			add(d, &m.Opsets, d.opset(f.bytes()))
		case 14:
			add(d, &m.Metadata, d.entry(f.bytes()))
		}
	}
	return m
}

func (d *decoder) opset(message []byte) (o Opset) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			o.Domain = domain(f.string())
		case 2:
			o.Version = f.int()
		}
	}
	return o
}

// domain gives the standard domain's two spellings as one.
func domain(name string) string {
	if name == "ai.onnx" {
		return ""
	}
	return name
}

func (d *decoder) entry(message []byte) (e Entry) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			e.Key = f.string()
		case 2:
			e.Value = f.string()
		}
	}
	return e
}

func (d *decoder) graph(message []byte) (g Graph) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			add(d, &g.Nodes, d.node(f.bytes()))
		case 2:
			g.Name = f.string()
		case 5:
			add(d, &g.Initializers, d.tensor(f.bytes()))
		case 11:
			add(d, &g.Inputs, d.valueInfo(f.bytes()))
		case 12:
			add(d, &g.Outputs, d.valueInfo(f.bytes()))
		case 16:
			add(d, &g.Metadata, d.entry(f.bytes()))
		}
	}
	return g
}

func (d *decoder) subgraph(message []byte) *Graph {
	if d.depth == maxDepth {
		d.fail(fmt.Errorf("its graphs are nested more than %d deep", maxDepth))
		return nil
	}
	d.depth++
	g := d.graph(message)
	d.depth--
	return &g
}

func (d *decoder) node(message []byte) (n Node) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			add(d, &n.Inputs, f.string())
		case 2:
			add(d, &n.Outputs, f.string())
		case 3:
			n.Name = f.string()
		case 4:
			n.Operator = f.string()
		case 5:
			add(d, &n.Attributes, d.attribute(f.bytes()))
		case 7:
			n.Domain = domain(f.string())
		}
	}
	return n
}

func (d *decoder) attribute(message []byte) (a Attribute) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			a.Name = f.string()
		case 2:
			a.Float = f.float()
		case 3:
			a.Int = f.int()
		case 4:
			a.String = f.string()
		case 5:
			t := d.tensor(f.bytes())
			a.Tensor = &t
		case 6:
			a.Graph = d.subgraph(f.bytes())
		case 7:
			a.Floats = f.appendFloats(a.Floats)
		case 8:
			a.Ints = f.appendInts(a.Ints, tensor.MaxSize)
		case 9:
			if a.Strings == nil { // a vocabulary may have millions, and growing to that would take five times the room
				a.Strings = make([]string, 0, d.count(message, f.number))
			}
			a.Strings = append(a.Strings, f.string())
		case 20:
			a.Kind = AttributeKind(f.int())
		}
	}
	return a
}

func (d *decoder) tensor(message []byte) (t Tensor) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			t.Shape = f.appendInts(t.Shape, element.MaxRank)
		case 2:
			t.Type = element.Type(f.int())
		case 4:
			t.fixed = append(t.fixed, f.packed(protowire.Fixed32Type)...)
		case 10:
			t.fixed = append(t.fixed, f.packed(protowire.Fixed64Type)...)
		case 5, 7, 11:
			t.varints = f.appendInts(t.varints, tensor.MaxSize)
		case 8:
			t.Name = f.string()
		case 9:
			t.Raw = f.bytes()
		case 13:
			add(d, &t.External, d.entry(f.bytes()))
		case 16:
			add(d, &t.Metadata, d.entry(f.bytes()))
		}
	}
	return t
}

func (d *decoder) valueInfo(message []byte) (v ValueInfo) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			v.Name = f.string()
		case 2:
			for choice := range d.fields(f.bytes()) {
				if choice.number == 1 {
					d.tensorType(choice.bytes(), &v)
				}
			}
		}
	}
	return v
}

func (d *decoder) tensorType(message []byte, v *ValueInfo) {
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			v.Type = element.Type(f.int())
		case 2:
			v.Ranked, v.Shape = true, d.shape(f.bytes())
		}
	}
}

func (d *decoder) shape(message []byte) (shape []Dimension) {
	for f := range d.fields(message) {
		if f.number != 1 {
			continue
		}
		if len(shape) == element.MaxRank {
			d.fail(fmt.Errorf("a shape has more than %d axes", element.MaxRank))
		}
		shape = append(shape, d.dimension(f.bytes()))
	}
	return shape
}

func (d *decoder) dimension(message []byte) Dimension {
	dim := Dimension{Size: -1}
	for f := range d.fields(message) {
		switch f.number {
		case 1:
			dim.Size = max(f.int(), -1)
		case 2:
			dim.Name = f.string()
		}
	}
	return dim
}
