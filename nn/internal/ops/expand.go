package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Expand (x, shape) broadcasts x and shape against each other. With a scalar x
// it is ONNX's ConstantOfShape.
type Expand struct{}

func init() { register(Expand{}) }

// Types implements graph.Op.
func (Expand) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }
