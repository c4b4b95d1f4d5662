package onnx

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// These lower their graphs by the table, so they cannot be in its literal.
func init() { operators["If"], operators["Loop"] = lowerIf, lowerLoop }

func lowerIf(n *node) *graph.Value {
	then, usedByThen := n.subgraph("then_branch")
	otherwise, usedByElse := n.subgraph("else_branch")
	if n.err != nil {
		return number(0)
	}
	return n.applyAll(ops.If{Then: then, Else: otherwise}, slices.Concat([]*graph.Value{n.in(0)}, usedByThen, usedByElse))
}

func lowerLoop(n *node) *graph.Value {
	in, types := []*graph.Value{n.optional(0), n.optional(1)}, []tensor.DType{tensor.Int64, tensor.Bool}
	for i := 2; i < len(n.inputs); i++ {
		in, types = append(in, n.in(i)), append(types, n.in(i).DType)
	}
	body, used := n.subgraph("body", types...)
	if n.err != nil {
		return number(0)
	}
	return n.applyAll(ops.Loop{Body: body, Carried: len(in) - 2}, append(in, used...))
}

// applyAll adds an op whose results are the node's.
func (n *node) applyAll(op graph.Op, in []*graph.Value) *graph.Value {
	first := n.apply(op, in...)
	if n.err == nil {
		for i, v := range first.Node.Outputs {
			n.results[i] = v
		}
	}
	return first
}

// subgraph imports an attribute whose inputs have the types given. It also
// returns the outer values that the graph uses, which are its further inputs.
func (n *node) subgraph(name string, types ...tensor.DType) (*graph.Graph, []*graph.Value) {
	a := n.attribute(name, onnxpb.GraphAttribute)
	if a == nil || a.Graph == nil || len(a.Graph.Inputs) != len(types) {
		n.failf("attribute %s is missing, or does not take %d inputs", name, len(types))
		return nil, nil
	}
	inner := &importer{graph: &graph.Graph{}, opset: n.opset, files: n.files, values: map[string]*graph.Value{}, outer: n.importer}
	inner.stored, inner.levels = n.stored, map[*graph.Value]*graph.Value{}
	if err := inner.addSubgraph(*a.Graph, types); err != nil {
		n.failf("%s: %w", name, err)
	}
	return inner.graph, inner.used
}

func (im *importer) addSubgraph(g onnxpb.Graph, types []tensor.DType) error {
	for i, info := range g.Inputs {
		if err := im.define(info.Name, im.graph.AddInput(info.Name, types[i])); err != nil {
			return err
		}
	}
	for _, t := range g.Initializers {
		x, err := t.Decode(im.files)
		if err == nil {
			err = im.define(t.Name, graph.Constant(x))
		}
		if err != nil {
			return err
		}
	}
	return im.addNodesAndOutputs(g)
}

// lookup finds a value in this graph or one around it, or returns nil.
func (im *importer) lookup(name string) *graph.Value {
	if im.values[name] != nil || im.outer == nil || name == "" {
		return im.values[name]
	}
	switch v := im.outer.lookup(name); {
	case v == nil:
	case v.Const != nil:
		im.values[name] = graph.Constant(*v.Const)
	default:
		im.values[name], im.used = im.graph.AddInput(name, v.DType), append(im.used, v)
	}
	return im.values[name]
}

// controlForm writes If or Loop with its graphs.
func (ex *exporter) controlForm(n *graph.Node) (f form, err error) {
	add := func(name string, g *graph.Graph, outer []*graph.Value) {
		if err == nil {
			a := onnxpb.Attribute{Name: name, Kind: onnxpb.GraphAttribute}
			a.Graph, err = ex.subgraph(name, g, outer)
			f.attributes = append(f.attributes, a)
		}
	}
	switch f.operator = graph.OpName(n.Op); op := n.Op.(type) {
	case ops.If:
		split := 1 + len(op.Then.Inputs)
		f.inputs = n.Inputs[:1]
		add("then_branch", op.Then, n.Inputs[1:split])
		add("else_branch", op.Else, n.Inputs[split:])
	case ops.Loop:
		f.inputs = make([]*graph.Value, 2+op.Carried)
		add("body", op.Body, n.Inputs[copy(f.inputs, n.Inputs):])
	}
	return f, err
}

// subgraph writes g, whose last inputs stand for the outer values.
func (ex *exporter) subgraph(name string, g *graph.Graph, outer []*graph.Value) (*onnxpb.Graph, error) {
	inner := &exporter{onnxpb.Graph{Name: name}, ex.names, ex.valueNames, ex.nodeNames}
	own := len(g.Inputs) - len(outer)
	for i, v := range outer {
		ex.names[g.Inputs[own+i]] = ex.name(v, "constant")
	}
	for i, v := range g.Inputs[:own] { // only a loop's turn and condition have a known shape
		inner.graph.Inputs = append(inner.graph.Inputs, onnxpb.ValueInfo{Name: inner.name(v, "input"), Type: element.Of(v.DType), Ranked: i < 2})
	}
	for _, n := range g.Nodes {
		if err := inner.addNode(n); err != nil {
			return nil, fmt.Errorf("%v: %w", n, err)
		}
	}
	for _, v := range g.Outputs {
		inner.graph.Outputs = append(inner.graph.Outputs, onnxpb.ValueInfo{Name: ex.names[v], Type: element.Of(v.DType)})
	}
	return &inner.graph, nil
}
