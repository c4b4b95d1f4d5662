package plan

import "github.com/gradbeam/gradbeam/nn/internal/tensor"

// Value computes v now, for an op whose result's shape depends on it. If v
// depends on the elements of an input, the plan serves only runs with those
// same elements.
func (b *Builder) Value(v *Var) tensor.Tensor { return *v.data }
