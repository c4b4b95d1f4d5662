package nn

import (
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Pooling says how an encoder's states become one vector a row.
type Pooling struct {
	// Modes are sentence-transformers' names, such as cls and mean. Their results are joined.
	// They are for tokens: pixels are averaged, and a vector stays as it is.
	Modes []string
	// Skip leaves so many tokens at the start out.
	Skip int
	Then []Projection
}

// A Projection changes a pooled vector. The steps that are set apply in this order.
type Projection struct {
	Weight     Tensor // [units, inputs]
	Bias       Tensor
	Activation *Activation
	// Scale and Shift are those of a LayerNorm.
	Scale, Shift Tensor
	UnitLength   bool
	Keep         int // how many of the first elements stay
}

// Pooled returns a model that shares m's weights and has one output, "embedding":
// its first output, pooled as p says. Training leaves the projections as they are.
func (m *Model) Pooled(p Pooling) (*Model, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	e, x := surgery.Editor{Graph: m.graph.Fork()}, m.graph.Outputs[0]
	switch rank := len(x.Dims); {
	case rank == 4:
		x = e.Apply(ops.Flatten{Axis: 1}, e.Apply(ops.GlobalAveragePool{}, x))
	case rank == 3 && len(p.Modes) > 0:
		mask, parts := e.TokenMask(x, p.Skip), make([]*graph.Value, len(p.Modes))
		for i, mode := range p.Modes {
			parts[i] = e.Pool(mode, x, mask)
		}
		if x = parts[0]; len(parts) > 1 {
			x = e.Apply(ops.Concat{Axis: 1}, parts...)
		}
	case rank != 2:
		return nil, fmt.Errorf("its output %q, of shape %v, cannot be pooled", x.Name, sizesOf(x.Dims))
	}
	for _, step := range p.Then {
		x = step.apply(&e, x)
	}
	if e.Err != nil {
		return nil, e.Err
	}
	return m.derive(surgery.Expose(e.Graph, m.weights, []*graph.Value{x}, []string{"embedding"}))
}

func (p Projection) apply(e *surgery.Editor, x *graph.Value) *graph.Value {
	constant := func(t Tensor) *graph.Value { return graph.Constant(tensor.Tensor(t)) }
	if w := p.Weight; w.Floats != nil {
		if len(w.Shape) != 2 {
			e.Err = errors.New("the weights of a projection must be a matrix")
			return x
		}
		byInput := surgery.AppendTransposed(nil, w.Floats, w.Shape[0], w.Shape[1])
		x = e.Apply(ops.MatMul{}, x, constant(Tensor{Shape: []int{w.Shape[1], w.Shape[0]}, Floats: byInput}))
	}
	if p.Bias.Floats != nil {
		x = e.Binary(ops.Add, x, constant(p.Bias))
	}
	if p.Activation != nil {
		x = e.Apply(activationOps[*p.Activation], x)
	}
	if p.Scale.Floats != nil {
		x = e.Apply(ops.LayerNorm{Axis: -1, Epsilon: normEpsilon}, x, constant(p.Scale), constant(p.Shift))
	}
	if p.UnitLength {
		x = e.UnitLength(x)
	}
	if p.Keep > 0 {
		x = e.Apply(ops.Slice{}, x, surgery.Ints(0), surgery.Ints(p.Keep), surgery.Ints(1))
	}
	return x
}
