package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Transpose (x) makes axis Perm[i] of x the result's axis i. A nil Perm reverses
// the axes.
type Transpose struct{ Perm []int }

func init() { register(Transpose{}) }

// Types implements graph.Op.
func (Transpose) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }
