package ops

import (
	"strings"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Concat (x, ...) joins tensors along Axis.
type Concat struct{ Axis int }

func init() { register(Concat{}) }

// Types implements graph.Op.
func (Concat) Types(in []*graph.Value) ([]tensor.DType, error) {
	return signature(in, strings.Repeat("T", max(len(in), 1)), 'T')
}
