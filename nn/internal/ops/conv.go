package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Conv (x, w, [bias]) convolves x [N, C, H, W] with w [M, C/Groups, kH, kW] and
// adds bias [M]. Without H and kH it works along one axis.
type Conv struct {
	Window
	Groups int // 0 means 1
}

func init() { register(Conv{}) }

// Types implements graph.Op.
func (Conv) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff|f", 'f') }
