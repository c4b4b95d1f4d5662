package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// CumSum (x, axis) gives the running sums along an axis.
type CumSum struct {
	Exclusive bool // each sum leaves its own element out
	Reverse   bool // sums run from the end
}

func init() { register(CumSum{}) }

// Types implements graph.Op.
func (CumSum) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "Ni", 'N') }

// Lower implements graph.Op.
func (op CumSum) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	return vars(alongLast(b, in[0], b.Ints(b.Reshape(in[1]))[0], func(x *plan.Var) *plan.Var {
		return b.Emit(op, x.Type, x)
	}))
}

// Bind implements plan.Kernel, along the last axis.
func (op CumSum) Bind(in, out []*plan.Buffer) func() {
	if in[0].DType() == tensor.Int64 {
		return runningSums[int64](op, in[0], out[0])
	}
	return runningSums[float32](op, in[0], out[0])
}

func runningSums[T number](op CumSum, in, out *plan.Buffer) func() {
	xs, ys, n := elements[T](in), elements[T](out), lastDim(in.Shape)
	first, step := 0, 1
	if op.Reverse {
		first, step = n-1, -1
	}
	return inRanges(tensor.Size(in.Shape[:len(in.Shape)-1]), n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			var sum T
			for i := range n {
				at := row*n + first + i*step
				(*ys)[at] = sum
				if sum += (*xs)[at]; !op.Exclusive {
					(*ys)[at] = sum
				}
			}
		}
	})
}

// Gradient implements plan.Differentiable.
func (op CumSum) Gradient(b *plan.Builder, _ *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(CumSum{op.Exclusive, !op.Reverse}, dOut[0].Type, dOut[0]))
}
