package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Gather (x, indices) replaces Axis of x with the axes of indices, which may
// count from the end. On axis 0 of a parameter of kind Rows it is an embedding.
type Gather struct{ Axis int }

func init() { register(Gather{}) }

// Types implements graph.Op.
func (Gather) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }
