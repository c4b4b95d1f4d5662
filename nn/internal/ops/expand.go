package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Expand (x, shape) broadcasts x and shape against each other. With a scalar x
// it is ONNX's ConstantOfShape.
type Expand struct{}

func init() { register(Expand{}) }

// Types implements graph.Op.
func (Expand) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Lower implements graph.Op.
func (Expand) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	return vars(expand(b, in[0], broadcastShape(in[0].Shape, b.Ints(in[1]))))
}

// expand broadcasts x to shape.
func expand(b *plan.Builder, x *plan.Var, shape []int) *plan.Var {
	if slices.Equal(withRank(x.Shape, len(shape)), shape) {
		return b.Reshape(x, shape...)
	}
	return b.Emit(strided{Strides: broadcastStrides(x.Shape, len(shape))}, plan.Type{DType: x.DType, Shape: shape}, x)
}

// filled returns a float32 constant whose elements are all value.
func filled(b *plan.Builder, value float32, shape ...int) *plan.Var {
	return expand(b, scalar(b, value), shape)
}
