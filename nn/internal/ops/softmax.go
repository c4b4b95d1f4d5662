package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Softmax (x) makes the elements along Axis probabilities, or their logarithms.
type Softmax struct {
	Axis int
	Log  bool
}

func init() { register(Softmax{}) }

// Types implements graph.Op.
func (Softmax) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }
