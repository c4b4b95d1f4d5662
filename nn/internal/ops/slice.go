package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Slice (x, starts, ends, [axes], [steps]) takes a range of each axis listed.
// Negative positions count from the end, and all are clamped.
type Slice struct{}

func init() { register(Slice{}) }

// Types implements graph.Op.
func (Slice) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Tii|ii", 'T') }
