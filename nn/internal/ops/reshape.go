package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Identity (x) is x.
type Identity struct{}

func init() { register(Identity{}) }

// Types implements graph.Op.
func (Identity) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }

// Reshape (x, shape) gives x another shape. One dimension may be -1, for what is
// left; 0 copies x's dimension, unless AllowZero.
type Reshape struct{ AllowZero bool }

func init() { register(Reshape{}) }

// Types implements graph.Op.
func (Reshape) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Flatten (x) makes a matrix whose rows are the axes before Axis.
type Flatten struct{ Axis int }

func init() { register(Flatten{}) }

// Types implements graph.Op.
func (Flatten) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T", 'T') }

// Squeeze (x, [axes]) removes axes of size 1; by default, all of them.
type Squeeze struct{}

func init() { register(Squeeze{}) }

// Types implements graph.Op.
func (Squeeze) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "T|i", 'T') }

// Unsqueeze (x, axes) inserts axes of size 1, at those places in the result.
type Unsqueeze struct{}

func init() { register(Unsqueeze{}) }

// Types implements graph.Op.
func (Unsqueeze) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ti", 'T') }

// Lower implements graph.Op.
func (Identity) Lower(_ *plan.Builder, in []*plan.Var) []*plan.Var { return vars(in[0]) }

// Lower implements graph.Op.
func (op Reshape) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, shape := in[0], b.Ints(in[1])
	for i, n := range shape {
		if n == 0 && !op.AllowZero && i < x.Rank() {
			shape[i] = x.Shape[i]
		}
	}
	if free := slices.Index(shape, -1); free >= 0 {
		if known := -tensor.Size(shape); known > 0 && x.Size()%known == 0 {
			shape[free] = x.Size() / known
		}
	}
	return vars(b.Reshape(x, shape...))
}

// Lower implements graph.Op.
func (op Flatten) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, axis := in[0], op.Axis
	if axis != x.Rank() {
		axis = axisOf(axis, x.Rank())
	}
	return vars(b.Reshape(x, tensor.Size(x.Shape[:axis]), tensor.Size(x.Shape[axis:])))
}

// Lower implements graph.Op.
func (Squeeze) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	if len(in) == 1 {
		return vars(b.Reshape(x, slices.DeleteFunc(slices.Clone(x.Shape), func(n int) bool { return n == 1 })...))
	}
	return vars(b.Reshape(x, withoutAxes(x.Shape, axisSet(b.Ints(in[1]), x.Rank()))...))
}

// Lower implements graph.Op.
func (Unsqueeze) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	shape, axes := slices.Clone(in[0].Shape), b.Ints(in[1])
	for i, inserted := range axisSet(axes, len(shape)+len(axes)) {
		if inserted {
			shape = slices.Insert(shape, i, 1)
		}
	}
	return vars(b.Reshape(in[0], shape...))
}

func withoutAxes(shape []int, dropped []bool) []int {
	var rest []int
	for i, n := range shape {
		if !dropped[i] {
			rest = append(rest, n)
		}
	}
	return rest
}
