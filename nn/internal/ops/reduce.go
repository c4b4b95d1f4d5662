package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Reduce (x, [axes]) combines the elements along axes. No axes means all of
// them, or none if NoopWithoutAxes.
type Reduce struct {
	Fn              ReduceFn
	KeepDims        bool // leave the axes, with size 1
	NoopWithoutAxes bool
}

// Types implements graph.Op.
func (Reduce) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "N|i", 'N') }

// ReduceFn is a way to combine elements, under its name in ONNX.
type ReduceFn string

// The functions of Reduce.
const (
	ReduceSum  ReduceFn = "ReduceSum"
	ReduceMean ReduceFn = "ReduceMean"
	ReduceMax  ReduceFn = "ReduceMax"
	ReduceMin  ReduceFn = "ReduceMin"
	ReduceProd ReduceFn = "ReduceProd"
)

// String returns the function's name.
func (op Reduce) String() string { return string(op.Fn) }
