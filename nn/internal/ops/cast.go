package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Cast (x) converts elements. Floats round towards zero; all but zero is true.
type Cast struct{ To tensor.DType }

func init() { register(Cast{}) }

// Types implements graph.Op.
func (op Cast) Types(in []*graph.Value) ([]tensor.DType, error) {
	_, err := signature(in, "T", 'T')
	return []tensor.DType{op.To}, err
}
