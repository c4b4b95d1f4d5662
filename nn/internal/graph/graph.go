// Package graph is the op graph: what layers and ONNX import build, what is
// saved, and what plans are compiled from.
//
// Values have types but, inputs and outputs apart, no shapes: those are worked
// out when the graph is bound to the shapes of its inputs. Layouts are logical
// (row-major, images NCHW). The ops are in package ops.
package graph

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Graph is a model without its weights. The zero value is empty; once a model
// holds a graph, nothing changes it.
type Graph struct {
	Inputs  []*Value
	Outputs []*Value // set by whoever builds the graph
	Params  []*Value // in the order of the flat vector
	Nodes   []*Node  // each after the nodes that it reads
}

// Value is an input, a constant, a parameter or the result of a node.
type Value struct {
	Name  string // needed for inputs, outputs and parameters
	DType tensor.DType
	Dims  []Dim // declared for inputs and outputs only

	Aliases []string // its other names in the file that it came from

	Const *tensor.Tensor // set for a constant
	Param *Param         // set for a parameter
	Node  *Node          // set for a result
}

// Dim is a declared dimension. A free one has Size -1, and perhaps a Name.
type Dim struct {
	Size int
	Name string
}

// Free returns a dimension that takes any size.
func Free(name string) Dim { return Dim{Size: -1, Name: name} }

// ParamKind says how training treats a parameter.
type ParamKind uint8

// The kinds of parameter, as package nn documents them.
const (
	Dense ParamKind = iota
	Rows
	Statistic
	Frozen
)

// Param places a float32 tensor in the flat vector.
type Param struct {
	Shape  []int
	Offset int
	Kind   ParamKind
}

// Node applies an op to values.
type Node struct {
	Name    string // for messages; may be empty
	Op      Op
	Inputs  []*Value // nil for an optional input that is left out
	Outputs []*Value
}

// Op is an operation, with its attributes as fields.
type Op interface {
	// Types checks the number and types of the inputs, and returns the types
	// of the results.
	Types(in []*Value) ([]tensor.DType, error)

	// Lower emits the kernels that compute the results for inputs of known
	// shapes. It refuses shapes that do not fit with plan.Failf.
	Lower(b *plan.Builder, in []*plan.Var) []*plan.Var
}

// Constant returns a value that holds t. It belongs to no graph in particular.
func Constant(t tensor.Tensor) *Value { return &Value{DType: t.DType(), Const: &t} }

// AddInput adds an input.
func (g *Graph) AddInput(name string, dtype tensor.DType, dims ...Dim) *Value {
	v := &Value{Name: name, DType: dtype, Dims: dims}
	g.Inputs = append(g.Inputs, v)
	return v
}

// AddParam adds a parameter at the end of the flat vector.
func (g *Graph) AddParam(name string, kind ParamKind, shape ...int) *Value {
	v := &Value{Name: name, Param: &Param{Shape: shape, Offset: g.WeightCount(), Kind: kind}}
	g.Params = append(g.Params, v)
	return v
}

// WeightCount returns the length of the flat vector.
func (g *Graph) WeightCount() int {
	if len(g.Params) == 0 {
		return 0
	}
	last := g.Params[len(g.Params)-1].Param
	return last.Offset + tensor.Size(last.Shape)
}

// AddNode adds a node and returns its results.
func (g *Graph) AddNode(name string, op Op, in ...*Value) ([]*Value, error) {
	for len(in) > 0 && in[len(in)-1] == nil {
		in = in[:len(in)-1]
	}
	n := &Node{Name: name, Op: op, Inputs: slices.Clone(in)}
	types, err := op.Types(in)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", n, err)
	}
	for _, dtype := range types {
		n.Outputs = append(n.Outputs, &Value{DType: dtype, Node: n})
	}
	g.Nodes = append(g.Nodes, n)
	return n.Outputs, nil
}

// String names the node in messages.
func (n *Node) String() string {
	if n.Name == "" {
		return OpName(n.Op)
	}
	return fmt.Sprintf("%s %q", OpName(n.Op), n.Name)
}

// OpName returns what an op is called: its String if it has one, else the name
// of its type.
func OpName(op Op) string {
	if s, ok := op.(fmt.Stringer); ok {
		return s.String()
	}
	return reflect.TypeOf(op).Name()
}
