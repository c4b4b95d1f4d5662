package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// LayerNorm (x, scale, [bias]) normalises over the axes from Axis on. Scale and
// bias are broadcast against x.
type LayerNorm struct {
	Axis    int
	Epsilon float32
}

func init() { register(LayerNorm{}) }

// Types implements graph.Op.
func (LayerNorm) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "ff|f", 'f') }

// Lower implements graph.Op.
func (op LayerNorm) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x, scale, bias := in[0], in[1], optional(in, 2)
	row := x.Shape[axisOf(op.Axis, x.Rank()):]
	if bias == nil {
		bias = scalar(b, 0)
	}
	if !slices.Equal(broadcastShape(x.Shape, scale.Shape, bias.Shape), x.Shape) {
		plan.Failf("scale %v and bias %v do not fit shape %v", scale.Shape, bias.Shape, x.Shape)
	}
	if scale.Rank() <= len(row) && bias.Rank() <= len(row) {
		return vars(b.Emit(layerNorm{op.Epsilon}, x.Type, x, expand(b, scale, row), expand(b, bias, row)))
	}
	y := b.Emit(layerNorm{op.Epsilon}, x.Type, x, filled(b, 1, row...), filled(b, 0, row...))
	return vars(binary(b, Add, binary(b, Mul, y, scale), bias))
}

// layerNorm (x, scale, bias) normalises runs of x that are as long as scale.
type layerNorm struct{ Epsilon float32 }

func (k layerNorm) with(in []*plan.Buffer) kernels.LayerNorm {
	return kernels.LayerNorm{Scale: in[1].Floats, Shift: in[2].Floats, Epsilon: k.Epsilon}
}

func (k layerNorm) Bind(in, out []*plan.Buffer) func() {
	return func() { k.with(in).Forward(out[0].Floats, in[0].Floats) }
}

func (layerNorm) Overwrites(input int) bool { return input == 0 }

func (k layerNorm) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	x, scale, bias := call.In[0], call.In[1], call.In[2]
	return b.EmitAll(layerNormGrad(k), []plan.Type{x.Type, scale.Type, bias.Type}, x, scale, bias, dOut[0])
}

// layerNormGrad (x, scale, bias, dy) gives the gradients of the first three.
type layerNormGrad layerNorm

func (k layerNormGrad) Bind(in, out []*plan.Buffer) func() {
	return func() {
		layerNorm(k).with(in).Grad(out[0].Floats, out[1].Floats, out[2].Floats, in[3].Floats, in[0].Floats)
	}
}

func (layerNormGrad) Overwrites(input int) bool { return input == 3 }
