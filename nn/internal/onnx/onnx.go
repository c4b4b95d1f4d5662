// Package onnx converts between op graphs and ONNX files.
//
// Import lowers ONNX's many operators to the few core ops. A graph knows no
// shapes, so a lowering that needs one computes it in the graph, from Shape;
// plans fold that arithmetic away. To add an operator, write its lowering and
// add a line to the table in operators.go.
//
// Export writes each core op as the operator that it is named after, and
// import turns those back into the same ops.
package onnx

import "github.com/gradbeam/gradbeam/nn/internal/graph"

// Model is what a file holds.
type Model struct {
	Graph    *graph.Graph
	Weights  []float32
	Metadata map[string]string
	Wrapped  bool // the file has more around the graph
}

const (
	irVersion   = 10 // the first with metadata on tensors
	exportOpset = 20
	newestOpset = 29 // a later one may change what an operator means
)

// kindKey is the metadata of an initializer that gives its kind of parameter.
const kindKey = "gradbeam.kind"

var kindNames = []string{graph.Dense: "dense", graph.Rows: "rows", graph.Statistic: "statistic", graph.Frozen: "frozen"}
