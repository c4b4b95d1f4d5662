package nn

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/onnx"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// ForRows returns a model that shares m's weights and takes any number of rows, with one
// of shapes for a row of each input. All its outputs declare their shapes, and one that
// is a single number for the whole batch, such as a loss, is repeated for each row.
func (m *Model) ForRows(shapes ...[]int) (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	if len(shapes) != len(m.graph.Inputs) {
		return nil, fmt.Errorf("the model takes %d inputs, but got %d shapes", len(m.graph.Inputs), len(shapes))
	}
	for _, v := range m.graph.Inputs {
		if len(v.Dims) == 0 {
			return nil, fmt.Errorf("its input %q has no batch axis", v.Name)
		}
	}
	return m.derive(surgery.ForRows(m.graph, m.weights, shapes))
}

// WithLogits returns a model that shares m's weights, and in which an output that ends
// in a softmax or a sigmoid gives what goes into that.
func (m *Model) WithLogits(output int) (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	return m.derive(surgery.Unsquashed(m.graph, output))
}

// Reads reports whether an output is computed from an input. Both count from 0.
func (m *Model) Reads(output, input int) bool {
	return surgery.Reaches(m.graph, m.graph.Inputs[input], m.graph.Outputs[output])
}

// IsNamed reports whether p has the name that its author gave it, and not one that an exporter made up.
func (p Param) IsNamed() bool { return !onnx.IsMadeUp(p.Name) }

// An Output is a value that a built model gives, under a name.
type Output struct {
	Name  string
	Value Value
}

// MeanSquare adds a layer that gives the mean square of the differences between two vectors.
func (b *Builder) MeanSquare(x, y Value) Value {
	b.require(len(x.shape) == 1 && slices.Equal(x.shape, y.shape), "cannot compare shapes %v and %v", x.shape, y.shape)
	return b.edit(func(e *surgery.Editor) *graph.Value {
		miss := e.Binary(ops.Sub, x.value, y.value)
		return e.Apply(ops.Reduce{Fn: ops.ReduceMean, KeepDims: true}, e.Binary(ops.Mul, miss, miss), surgery.Ints(1))
	})
}

// Steps marks x, of shape [length, width], as a sequence that is filled up at its end. The last number
// of a step is 1, and 0 in the filling, which layers ignore. A sequence of nothing else counts as one step.
func (b *Builder) Steps(x Value) Value {
	if !b.requireSequence(x) {
		return Value{}
	}
	x.mask = b.edit(func(e *surgery.Editor) *graph.Value {
		present := e.Apply(ops.Gather{Axis: 2}, x.value, surgery.Scalar(int64(x.shape[1]-1)))
		first := make([]float32, x.shape[0])
		first[0] = 1
		return e.Binary(ops.Max, present, surgery.Floats(first...))
	}).value
	return x
}
