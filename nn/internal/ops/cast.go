package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Cast (x) converts elements. Floats round towards zero; all but zero is true.
type Cast struct{ To tensor.DType }

func init() { register(Cast{}) }

// Types implements graph.Op.
func (op Cast) Types(in []*graph.Value) ([]tensor.DType, error) {
	_, err := signature(in, "T", 'T')
	return []tensor.DType{op.To}, err
}

// Lower implements graph.Op.
func (op Cast) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	switch {
	case x.DType == op.To:
		return vars(x)
	case op.To == tensor.Bool:
		return vars(unary(b, Not, binary(b, Equal, x, b.Constant(tensor.New(x.DType)))))
	case x.DType == tensor.Bool:
		one := apply(b, op, scalar(b, 1))
		return vars(apply(b, Where{}, x, one, b.Constant(tensor.New(op.To))))
	default:
		return vars(b.Emit(op, plan.Type{DType: op.To, Shape: x.Shape}, x))
	}
}

// Bind implements plan.Kernel, between the two kinds of number.
func (op Cast) Bind(in, out []*plan.Buffer) func() {
	if op.To == tensor.Int64 {
		return mapElements(in[0], out[0], func(x float32) int64 { return int64(x) })
	}
	return mapElements(in[0], out[0], func(x int64) float32 { return float32(x) })
}
