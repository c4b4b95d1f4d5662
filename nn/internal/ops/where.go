package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Where (condition, x, y) takes x where the condition holds and y elsewhere. All
// three are broadcast.
type Where struct{}

func init() { register(Where{}) }

// Types implements graph.Op.
func (Where) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "bTT", 'T') }
