package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// MaxPool (x) takes the largest element in each window of x [N, C, H, W] or
// [N, C, W]. It gives no indices.
type MaxPool struct {
	Kernel []int
	Window
	Ceil bool // round the result's size up
}

func init() { register(MaxPool{}) }

// Types implements graph.Op.
func (MaxPool) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// AveragePool (x) takes the mean of each window of x [N, C, H, W] or [N, C, W].
type AveragePool struct {
	Kernel []int
	Window
	Ceil      bool // round the result's size up
	CountPads bool // padding counts towards the divisor
}

func init() { register(AveragePool{}) }

// Types implements graph.Op.
func (AveragePool) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// GlobalAveragePool (x) takes the mean over all axes of x [N, C, ...] after the
// second, and leaves them with size 1.
type GlobalAveragePool struct{}

func init() { register(GlobalAveragePool{}) }

// Types implements graph.Op.
func (GlobalAveragePool) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, "f", 'f')
}
