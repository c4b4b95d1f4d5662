package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Dropout (x) is x in inference. In training it zeroes a share Rate of the
// elements and scales the rest up to match. The first axis of x is the example;
// the choice depends on its seed and on how many Dropouts came before.
type Dropout struct{ Rate float32 }

func init() { register(Dropout{}) }

// Types implements graph.Op.
func (Dropout) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }
