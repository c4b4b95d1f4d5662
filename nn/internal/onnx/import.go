package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

type importer struct {
	graph  *graph.Graph
	opset  int
	files  onnxpb.FileReader
	values map[string]*graph.Value // by their names in the file

	// These serve quantised operators.
	stored map[*graph.Value]element.Type // of integers, where the file says
	levels map[*graph.Value]*graph.Value // the floats that integers were made from

	outer *importer      // of a subgraph
	used  []*graph.Value // of the outer graph
}

// Import reads a file. Only one with external weights needs files.
func Import(data []byte, files onnxpb.FileReader) (Model, error) {
	return importWith(data, files, func(g onnxpb.Graph, _ onnxpb.FileReader) onnxpb.Graph { return untie(g) })
}

func importWith(data []byte, files onnxpb.FileReader, prepare func(onnxpb.Graph, onnxpb.FileReader) onnxpb.Graph) (Model, error) {
	file, err := onnxpb.Unmarshal(data)
	if err != nil {
		return Model{}, err
	}
	wrapped, err := unwrap(file)
	if err != nil {
		return Model{}, err
	}
	unzip(file)
	if err := checkSupport(file); err != nil {
		return Model{}, err
	}
	im := &importer{graph: &graph.Graph{}, opset: opsetOf(file), files: readOnce(files), values: map[string]*graph.Value{}}
	im.stored, im.levels = map[*graph.Value]element.Type{}, map[*graph.Value]*graph.Value{}
	weights, err := im.addGraph(prepare(file.Graph, im.files))
	if err != nil {
		return Model{}, fmt.Errorf("ONNX model: %w", err)
	}
	return Model{im.graph, weights, metadataOf(file), wrapped}, nil
}

// Outline reads only a file's inputs, outputs and metadata, whatever its
// operators. Outputs that are not tensors of numbers are left out.
func Outline(data []byte) (Model, error) {
	file, err := onnxpb.Unmarshal(data)
	if err != nil {
		return Model{}, err
	}
	g := &graph.Graph{}
	inputs, outputs := file.Graph.Interface()
	for _, info := range inputs {
		if info.Type.Size() == 0 || !info.Ranked {
			return Model{}, fmt.Errorf("ONNX model: input %q is not a tensor of numbers with a declared shape", info.Name)
		}
		g.AddInput(info.Name, info.Type.DType(), dimsOf(info)...)
	}
	for _, info := range outputs {
		g.Outputs = append(g.Outputs, &graph.Value{Name: info.Name, DType: info.Type.DType(), Dims: dimsOf(info)})
	}
	return Model{Graph: g, Metadata: metadataOf(file)}, nil
}

func metadataOf(file *onnxpb.Model) map[string]string {
	metadata := map[string]string{}
	for _, e := range file.Metadata {
		metadata[e.Key] = e.Value
	}
	return metadata
}

// readOnce remembers what files gives, since many tensors share a file.
func readOnce(files onnxpb.FileReader) onnxpb.FileReader {
	if files == nil {
		return nil
	}
	contents := map[string][]byte{}
	return func(name string) (data []byte, err error) {
		data, ok := contents[name]
		if !ok {
			if data, err = files(name); err == nil {
				contents[name] = data
			}
		}
		return data, err
	}
}

func (im *importer) addGraph(g onnxpb.Graph) (weights []float32, err error) {
	if weights, err = im.addInitializers(g); err != nil {
		return nil, err
	}
	for _, info := range g.Inputs {
		if err := im.addInput(info); err != nil {
			return nil, fmt.Errorf("input %q: %w", info.Name, err)
		}
	}
	return weights, im.addNodesAndOutputs(g)
}

func (im *importer) addNodesAndOutputs(g onnxpb.Graph) error {
	for _, n := range g.Nodes {
		if err := im.addNode(n); err != nil {
			return fmt.Errorf("%s: %w", describe(n), err)
		}
	}
	for _, info := range g.Outputs {
		if err := im.addOutput(info); err != nil {
			return fmt.Errorf("output %q: %w", info.Name, err)
		}
	}
	im.graph.Prune() // lowerings leave nodes behind when they fuse, or offer results that are not wanted
	return nil
}

func describe(n onnxpb.Node) string {
	if n.Name == "" && len(n.Outputs) > 0 {
		return fmt.Sprintf("the %s that gives %q", n.Operator, n.Outputs[0])
	}
	return fmt.Sprintf("%s %q", n.Operator, n.Name)
}

// define gives v a name by which later nodes find it.
func (im *importer) define(name string, v *graph.Value) error {
	if name == "" || im.values[name] != nil {
		return fmt.Errorf("the name %q is empty or given twice", name)
	}
	if v.Name == "" {
		v.Name = name
	} else if v.Name != name {
		v.Aliases = append(v.Aliases, name)
	}
	im.values[name] = v
	return nil
}

func (im *importer) addInput(info onnxpb.ValueInfo) error {
	if v := im.values[info.Name]; v != nil && (v.Param != nil || v.Const != nil) {
		return nil // older files list their initializers as inputs too
	}
	if !info.Ranked {
		return errors.New("it declares no shape (export the model with one; its sizes may be free)")
	}
	v := im.graph.AddInput(info.Name, info.Type.DType(), dimsOf(info)...)
	im.stored[v] = info.Type
	return im.define(info.Name, v)
}

func dimsOf(info onnxpb.ValueInfo) []graph.Dim {
	var dims []graph.Dim
	for _, d := range info.Shape {
		dims = append(dims, graph.Dim{Size: int(d.Size), Name: d.Name})
	}
	return dims
}

func (im *importer) addNode(proto onnxpb.Node) error {
	n := &node{importer: im, proto: proto, results: map[int]*graph.Value{}, consulted: map[string]bool{}}
	for _, name := range proto.Inputs {
		if name != "" && im.lookup(name) == nil {
			return fmt.Errorf("its input %q is given by nothing before it", name)
		}
		n.inputs = append(n.inputs, im.values[name])
	}
	n.results[0] = operators[operatorName(proto)](n)
	if n.refuseOtherAttributes(); n.err != nil {
		return n.err
	}
	for i, name := range proto.Outputs {
		if name == "" {
			continue
		}
		if n.results[i] == nil {
			return fmt.Errorf("output %d (%q) is not supported", i+1, name)
		}
		if err := im.define(name, n.results[i]); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) addOutput(info onnxpb.ValueInfo) error {
	v := im.lookup(info.Name)
	if v == nil {
		return errors.New("nothing gives it")
	}
	if info.Type != element.Undefined && info.Type.DType() != v.DType {
		return fmt.Errorf("it is declared as %v, but computed as %v", info.Type, v.DType)
	}
	if v.Node == nil || slices.Contains(im.graph.Outputs, v) { // it has a name and a role already
		copies, err := im.graph.AddNode("", ops.Identity{}, v)
		if err != nil {
			return err
		}
		v = copies[0]
	}
	v.Name, v.Aliases, v.Dims = info.Name, append(v.Aliases, v.Name), dimsOf(info)
	im.graph.Outputs = append(im.graph.Outputs, v)
	return nil
}
