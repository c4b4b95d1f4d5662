package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// BatchNorm (x, scale, bias, mean, variance) normalises axis 1 of x [N, C, ...]:
// (x-mean)/sqrt(variance+Epsilon)*scale + bias.
//
// In training, if mean and variance are statistics, it uses those of the batch
// instead, and updates them to Momentum*running + (1-Momentum)*batch, with the
// unbiased variance. A batch with one value a channel has no variance, so it is
// treated as in inference.
type BatchNorm struct{ Epsilon, Momentum float32 }

func init() { register(BatchNorm{}) }

// Types implements graph.Op.
func (BatchNorm) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "fffff", 'f') }
