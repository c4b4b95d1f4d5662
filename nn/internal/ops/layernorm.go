package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// LayerNorm (x, scale, [bias]) normalises over the axes from Axis on. Scale and
// bias are broadcast against x.
type LayerNorm struct {
	Axis    int
	Epsilon float32
}

func init() { register(LayerNorm{}) }

// Types implements graph.Op.
func (LayerNorm) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff|f", 'f') }
