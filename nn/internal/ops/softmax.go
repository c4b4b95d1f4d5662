package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Softmax (x) makes the elements along Axis probabilities, or their logarithms.
type Softmax struct {
	Axis int
	Log  bool
}

func init() { register(Softmax{}) }

// Types implements graph.Op.
func (Softmax) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// Lower implements graph.Op.
func (op Softmax) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	return vars(alongLast(b, in[0], op.Axis, func(x *plan.Var) *plan.Var { return b.Emit(softmax{Log: op.Log}, x.Type, x) }))
}

// softmax works along the last axis.
type softmax struct {
	Log     bool
	ZeroNaN bool // a row of NaN, as a row of -Inf gives, becomes zeros
}

func (k softmax) Bind(in, out []*plan.Buffer) func() {
	f, cols := kernels.Softmax, lastDim(in[0].Shape)
	if k.Log {
		f = kernels.LogSoftmax
	}
	if !k.ZeroNaN {
		return func() { f(out[0].Floats, in[0].Floats, cols) }
	}
	return inRanges(tensor.Size(in[0].Shape)/cols, cols, func(lo, hi int) {
		y := out[0].Floats[lo*cols : hi*cols]
		for f(y, in[0].Floats[lo*cols:hi*cols], cols); len(y) > 0; y = y[cols:] {
			if math.IsNaN(float64(y[0])) {
				clear(y[:cols])
			}
		}
	})
}

func (softmax) Overwrites(int) bool { return true }

func (k softmax) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(softmaxGrad(k), dOut[0].Type, dOut[0], call.Out[0]))
}

// softmaxGrad (dy, y) is the gradient of softmax's input.
type softmaxGrad softmax

func (k softmaxGrad) Bind(in, out []*plan.Buffer) func() {
	f, cols := kernels.SoftmaxGrad, lastDim(in[0].Shape)
	if k.Log {
		f = kernels.LogSoftmaxGrad
	}
	return func() { f(out[0].Floats, in[0].Floats, in[1].Floats, cols) }
}

func (softmaxGrad) Overwrites(input int) bool { return input == 0 }
