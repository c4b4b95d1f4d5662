package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Where (condition, x, y) takes x where the condition holds and y elsewhere. All
// three are broadcast.
type Where struct{}

func init() { register(Where{}) }

// Types implements graph.Op.
func (Where) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "bTT", 'T') }

// Lower implements graph.Op.
func (op Where) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	shape := broadcastShape(in[0].Shape, in[1].Shape, in[2].Shape)
	return vars(b.Emit(op, plan.Type{DType: in[1].DType, Shape: shape}, in...))
}

// Bind implements plan.Kernel.
func (Where) Bind(in, out []*plan.Buffer) func() {
	return byType(out[0].DType(), choose[float32], choose[int64], choose[bool])(in, out[0])
}

// Overwrites implements plan.InPlace.
func (Where) Overwrites(int) bool { return true }

func choose[T tensor.Element](in []*plan.Buffer, out *plan.Buffer) func() {
	xs, ys, zs, w := elements[T](in[1]), elements[T](in[2]), elements[T](out), broadcastWalk(in, out)
	return w.parallel(func(start int, at offsets) {
		condition, x, y, z := in[0].Bools[at[0]:], (*xs)[at[1]:], (*ys)[at[2]:], (*zs)[start:][:w.line.n]
		stride := w.line.stride
		for i := range z {
			if condition[i*stride[0]] {
				z[i] = x[i*stride[1]]
			} else {
				z[i] = y[i*stride[2]]
			}
		}
	})
}

// Gradient implements plan.Differentiable.
func (Where) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	dx, dy := divert(b, call.In[0], dOut[0])
	return vars(nil, sumTo(b, dx, call.In[1].Shape), sumTo(b, dy, call.In[2].Shape))
}

// divert returns the parts of d where the condition holds, and where not.
func divert(b *plan.Builder, condition, d *plan.Var) (where, elsewhere *plan.Var) {
	zero := scalar(b, 0)
	return apply(b, Where{}, condition, d, zero), apply(b, Where{}, condition, zero, d)
}
