package ops

import (
	"fmt"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Conv (x, w, [bias]) convolves x [N, C, H, W] with w [M, C/Groups, kH, kW] and
// adds bias [M]. Without H and kH it works along one axis.
type Conv struct {
	Window
	Groups int // 0 means 1
}

func init() { register(Conv{}) }

// Types implements graph.Op.
func (Conv) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff|f", 'f') }

// Lower implements graph.Op.
func (op Conv) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, w, bias, groups := in[0], in[1], optional(in, 2), max(op.Groups, 1)
	if w.Rank() < 3 || w.Rank() != x.Rank() || w.Shape[1]*groups != x.Shape[1] || w.Shape[0]%groups != 0 {
		plan.Failf("weights %v in %d groups do not suit shape %v", w.Shape, groups, x.Shape)
	}
	return vars(op.slide(b, x, w.Shape[2:], func(x *plan.Var, window kernels.Window) *plan.Var {
		k := conv{Window: window, Filters: w.Shape[0], Groups: groups}
		y := emitCore(b, k, windowResult(window, k.Filters), x, w)
		if bias != nil {
			y = binary(b, Add, y, b.Reshape(bias, k.Filters))
		}
		return y
	}))
}

// conv (x, w) is the core of Conv, on NHWC images.
type conv kernels.Conv

func (k conv) window() string {
	return fmt.Sprintf("%dx%d/%d g%d", k.KernelH, k.KernelW, k.StrideW, k.Groups)
}

func (k conv) flops() int { return 2 * k.KernelH * k.KernelW * k.Channels / k.Groups }

func (k conv) bind(in []*plan.Buffer, y *plan.Buffer) func(kernels.Epilogue) {
	return func(ep kernels.Epilogue) { kernels.Conv(k).Forward(y.Floats, in[0].Floats, in[1].Floats, ep) }
}

func (k conv) gradient(b *plan.Builder, in []*plan.Var, dy *plan.Var) []*plan.Var {
	x, w := in[0], in[1]
	dw := b.Emit(convWeightGrad(k), w.Type, dy, x)
	return vars(emitCore(b, convInputGrad(k), x.Type, dy, w), dw)
}

// convInputGrad (dy, w) is the core that gives the gradient of conv's x.
type convInputGrad conv

func (k convInputGrad) flops() int {
	return 2 * k.KernelH * k.KernelW * k.Filters / (k.Groups * k.StrideH * k.StrideW)
}

func (k convInputGrad) bind(in []*plan.Buffer, dx *plan.Buffer) func(kernels.Epilogue) {
	return func(ep kernels.Epilogue) { kernels.Conv(k).InputGrad(dx.Floats, in[0].Floats, in[1].Floats, ep) }
}

// convWeightGrad (dy, x) gives the gradient of conv's w.
type convWeightGrad conv

func (k convWeightGrad) FLOPs(call *plan.Instr) int64 {
	return int64(call.In[0].Size()) * int64(conv(k).flops())
}

func (k convWeightGrad) Bind(in, out []*plan.Buffer) func() {
	return func() { kernels.Conv(k).WeightGrad(out[0].Floats, nil, in[0].Floats, in[1].Floats) }
}
