package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// MatMul (x, y) is NumPy's matmul. A dense layer is MatMul and Add; plans fuse
// those, and absorb a Transpose of either operand.
type MatMul struct{}

func init() { register(MatMul{}) }

// Types implements graph.Op.
func (MatMul) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff", 'f') }
