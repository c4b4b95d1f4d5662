package nn

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// SparseDense adds a fully connected layer, with no bias, on sparse vectors of the given length. An example has some
// indices, which are Int64, and as many values. Values of 0 fill it up, and cost next to nothing.
// The weights are [length, units], and begin within spread of 0.
func (b *Builder) SparseDense(indices, values Value, length, units int, spread float64) Value {
	if !b.require(len(indices.shape) == 1 && len(values.shape) == 1 && min(length, units) > 0, "a sparse layer needs indices, values, a length and units") {
		return Value{}
	}
	table := b.param(b.layer("sparse")+".weight", Rows, start{spread: spread}, length, units)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		row := e.Apply(ops.Unsqueeze{}, values.value, surgery.Ints(1))
		return e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.MatMul{}, row, e.Apply(ops.Gather{}, table, indices.value)))
	})
}

// Bias adds a trained number to each element of a vector.
func (b *Builder) Bias(x Value) Value {
	if !b.require(len(x.shape) == 1, "a bias needs a vector") {
		return Value{}
	}
	name := b.layer("bias")
	return b.node(name, ops.Binary{Fn: ops.Add}, x.value, b.param(name+".bias", Dense, start{}, x.shape[0]))
}
