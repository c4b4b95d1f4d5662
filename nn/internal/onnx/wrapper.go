package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/onnx/onnxpb"
)

const (
	// NetworkPrefix starts the names of the network's values in a wrapped file.
	NetworkPrefix = "network/"
	// networkKey is the metadata that holds a wrapped file's boundary.
	networkKey = "gradbeam.network"
	mlDomain   = "ai.onnx.ml"
	mlOpset    = 2
)

// Wrapper is what package nn documents, as messages.
type Wrapper struct {
	Inputs, Outputs []onnxpb.ValueInfo
	Before, After   []onnxpb.Node
	Feeds, Results  []string
}

// A boundary says which part of a wrapped file is the network. It is stored.
type boundary struct {
	Prefix  string             `json:"prefix"`
	Inputs  []onnxpb.ValueInfo `json:"inputs"`
	Outputs []onnxpb.ValueInfo `json:"outputs"`
}

// ExportWrapped returns the file for m inside w.
func ExportWrapped(m Model, w Wrapper) ([]byte, error) {
	if len(w.Feeds) != len(m.Graph.Inputs) || len(w.Results) != len(m.Graph.Outputs) {
		return nil, fmt.Errorf("writing ONNX: the wrapper has %d feeds and %d results, but the model %d inputs and %d outputs",
			len(w.Feeds), len(w.Results), len(m.Graph.Inputs), len(m.Graph.Outputs))
	}
	names, err := w.names()
	if err != nil {
		return nil, fmt.Errorf("writing ONNX: %w", err)
	}
	file, err := messages(m)
	if err != nil {
		return nil, err
	}
	g := &file.Graph
	b := boundary{NetworkPrefix, g.Inputs, g.Outputs}
	for slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, b.Prefix) }) {
		b.Prefix = "_" + b.Prefix
	}
	rename(g, func(name string) string { return b.Prefix + name })
	var feeds, results []onnxpb.Node
	for i, v := range b.Inputs {
		feeds = append(feeds, identity(w.Feeds[i], b.Prefix+v.Name))
	}
	for i, v := range b.Outputs {
		results = append(results, identity(b.Prefix+v.Name, w.Results[i]))
	}
	g.Inputs, g.Nodes, g.Outputs = w.Inputs, slices.Concat(w.Before, feeds, g.Nodes, results, w.After), w.Outputs
	for _, opset := range []onnxpb.Opset{{Domain: mlDomain, Version: mlOpset}, {Domain: "com.microsoft", Version: 1}} {
		if slices.ContainsFunc(g.Nodes, func(n onnxpb.Node) bool { return n.Domain == opset.Domain }) {
			file.Opsets = append(file.Opsets, opset)
		}
	}
	stored, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	file.Metadata = append(file.Metadata, onnxpb.Entry{Key: networkKey, Value: string(stored)})
	return onnxpb.Marshal(file)
}

func identity(from, to string) onnxpb.Node {
	return onnxpb.Node{Operator: "Identity", Inputs: []string{from}, Outputs: []string{to}}
}

// names lists the wrapper's values. Each must be given once, and before it is read.
func (w Wrapper) names() ([]string, error) {
	var inputs, outputs onnxpb.Node
	for _, v := range w.Inputs {
		inputs.Outputs = append(inputs.Outputs, v.Name)
	}
	for _, v := range w.Outputs {
		outputs.Inputs = append(outputs.Inputs, v.Name)
	}
	given := map[string]bool{"": true}
	for _, n := range slices.Concat([]onnxpb.Node{inputs}, w.Before, []onnxpb.Node{{Inputs: w.Feeds, Outputs: w.Results}}, w.After, []onnxpb.Node{outputs}) {
		for _, name := range n.Inputs {
			if !given[name] {
				return nil, fmt.Errorf("the wrapper reads %q, which nothing before gives", name)
			}
		}
		for _, name := range n.Outputs {
			if given[name] {
				return nil, fmt.Errorf("the wrapper's name %q is empty or given twice", name)
			}
			given[name] = true
		}
	}
	return slices.Collect(maps.Keys(given)), nil
}

// rename changes the name of every value in g, but for g's list of inputs and outputs.
func rename(g *onnxpb.Graph, change func(string) string) {
	for _, part := range g.WithSubgraphs() {
		for i, t := range part.Initializers {
			part.Initializers[i].Name = change(t.Name)
		}
		for _, values := range [][]onnxpb.ValueInfo{part.Inputs, part.Outputs} {
			for i := 0; part != g && i < len(values); i++ {
				values[i].Name = change(values[i].Name)
			}
		}
	}
	for _, n := range g.AllNodes() {
		for _, names := range [][]string{n.Inputs, n.Outputs} {
			for i, name := range names {
				if name != "" {
					names[i] = change(name)
				}
			}
		}
	}
}

// unwrap leaves only the network of a wrapped file, and reports whether it was one.
func unwrap(file *onnxpb.Model) (wrapped bool, err error) {
	stored, wrapped := onnxpb.Lookup(file.Metadata, networkKey)
	if !wrapped {
		return false, nil
	}
	var b boundary
	if err := json.Unmarshal([]byte(stored), &b); err != nil || b.Prefix == "" || len(b.Outputs) == 0 {
		return true, errors.New("ONNX model: its metadata " + networkKey + " is damaged")
	}
	outside := func(name string) bool { return name != "" && !strings.HasPrefix(name, b.Prefix) }
	g := &file.Graph
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n onnxpb.Node) bool {
		return slices.ContainsFunc(n.Inputs, outside) || slices.ContainsFunc(n.Outputs, outside)
	})
	g.Initializers = slices.DeleteFunc(g.Initializers, func(t onnxpb.Tensor) bool { return outside(t.Name) })
	rename(g, func(name string) string { return strings.TrimPrefix(name, b.Prefix) })
	g.Inputs, g.Outputs = b.Inputs, b.Outputs
	file.Metadata = slices.DeleteFunc(file.Metadata, func(e onnxpb.Entry) bool { return e.Key == networkKey })
	return true, nil
}
