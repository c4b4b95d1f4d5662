// Package onnxpb reads and writes the protocol buffer messages of an ONNX file.
//
// It holds only the fields that gradbeam uses and skips the rest. Decoded
// messages point into the bytes that they came from.
package onnxpb

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/element"
)

// maxItems is the most nodes, attributes, tensors and names, together, in a file.
const maxItems = 1 << 20

// maxDepth is how deep graphs may lie in the attributes of others.
const maxDepth = 8

// Model is a ModelProto.
type Model struct {
	IRVersion int64
	Producer  string
	Opsets    []Opset
	Graph     Graph
	Metadata  []Entry
}

// Opset is an OperatorSetIdProto. The standard operators' domain is "".
type Opset struct {
	Domain  string
	Version int64
}

// Entry is a StringStringEntryProto.
type Entry struct {
	Key, Value string
}

// Lookup returns the value of the first entry with the given key.
func Lookup(entries []Entry, key string) (string, bool) {
	for _, e := range entries {
		if e.Key == key {
			return e.Value, true
		}
	}
	return "", false
}

// Graph is a GraphProto.
type Graph struct {
	Name         string
	Nodes        []Node
	Initializers []Tensor
	Inputs       []ValueInfo
	Outputs      []ValueInfo
	Metadata     []Entry // read, and not written
}

// WithSubgraphs returns g, then all the graphs in the attributes of its nodes.
func (g *Graph) WithSubgraphs() []*Graph {
	all := []*Graph{g}
	for _, n := range g.Nodes {
		for _, a := range n.Attributes {
			if a.Graph != nil {
				all = append(all, a.Graph.WithSubgraphs()...)
			}
		}
	}
	return all
}

// AllNodes returns the nodes of g and of its subgraphs.
func (g Graph) AllNodes() (nodes []Node) {
	for _, part := range g.WithSubgraphs() {
		nodes = append(nodes, part.Nodes...)
	}
	return nodes
}

// AllInitializers returns the initializers of g and of its subgraphs.
func (g Graph) AllInitializers() (tensors []Tensor) {
	for _, part := range g.WithSubgraphs() {
		tensors = append(tensors, part.Initializers...)
	}
	return tensors
}

// Interface returns the inputs that are not initializers, and the outputs that
// are tensors of a type that can be read.
func (g Graph) Interface() (inputs, outputs []ValueInfo) {
	stored := map[string]bool{}
	for _, t := range g.Initializers {
		stored[t.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Inputs), func(v ValueInfo) bool { return stored[v.Name] }),
		slices.DeleteFunc(slices.Clone(g.Outputs), func(v ValueInfo) bool { return v.Type.Size() == 0 })
}

// Node is a NodeProto. An optional input or output that is left out has the name "".
type Node struct {
	Name       string
	Domain     string
	Operator   string
	Inputs     []string
	Outputs    []string
	Attributes []Attribute
}

// AttributeKind says which field of an Attribute is set.
type AttributeKind int64

// The kinds of attribute that are read. The numbers are ONNX's.
const (
	FloatAttribute   AttributeKind = 1
	IntAttribute     AttributeKind = 2
	StringAttribute  AttributeKind = 3
	TensorAttribute  AttributeKind = 4
	GraphAttribute   AttributeKind = 5
	FloatsAttribute  AttributeKind = 6
	IntsAttribute    AttributeKind = 7
	StringsAttribute AttributeKind = 8
)

// Attribute is an AttributeProto.
type Attribute struct {
	Name    string
	Kind    AttributeKind
	Float   float32
	Int     int64
	String  string
	Tensor  *Tensor
	Graph   *Graph
	Floats  []float32
	Ints    []int64
	Strings []string
}

// ValueInfo is a ValueInfoProto.
type ValueInfo struct {
	Name   string       `json:"name"`
	Type   element.Type `json:"type"`   // Undefined for what is not a tensor, such as a sequence or a map
	Ranked bool         `json:"ranked"` // whether Shape is known
	Shape  []Dimension  `json:"shape"`
}

// Dimension is one axis of a TensorShapeProto.
type Dimension struct {
	Size int64  `json:"size"`           // -1 when free
	Name string `json:"name,omitempty"` // of a free axis, if it has one
}

// Tensor is a TensorProto. Its elements lie in Raw, in an external file, or in
// the typed field that ONNX assigns to its type; Decode reads all three.
type Tensor struct {
	Name     string
	Type     element.Type
	Shape    []int64
	Raw      []byte  // little-endian
	External []Entry // location, offset and length
	Metadata []Entry

	fixed   []byte  // float_data or double_data, laid out like Raw
	varints []int64 // int32_data, int64_data or uint64_data
}
