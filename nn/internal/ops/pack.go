package ops

import (
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// packWeights has constant weights laid out for their kernel once, instead of in
// every run. Packing does not depend on the batch, so plans share its results.
func packWeights(b *plan.Builder) {
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		f, ok := k.(finished)
		if !ok {
			return nil
		}
		c := f.chain(in, out)
		w := c.operands[1]
		if !w.Fixed() || c.operands[0].Fixed() || out.Size() == 0 {
			return nil
		}
		switch k := c.Core.(type) {
		case conv:
			c.Core = packedConv{k}
			k.Batch = 1
			c.operands[1] = b.Emit(packFilters(k), plan.Floats(), w)
		case product:
			if w.Rank() != 2 {
				return nil
			}
			c.Core = packedProduct{k}
			c.operands[1] = b.Emit(packMatrix{k.Y, k.Precision}, plan.Floats(), w)
		default:
			return nil
		}
		return c.emit(b)
	})
}

// packFilters (w) packs the weights of a conv.
type packFilters conv

func (k packFilters) Bind(in, out []*plan.Buffer) func() {
	return func() { out[0].Packed = kernels.Conv(k).Pack(in[0].Floats) }
}

// packedConv (x, packed) is conv with packed weights.
type packedConv struct{ conv }

func (k packedConv) bind(in []*plan.Buffer, y *plan.Buffer) func(kernels.Epilogue) {
	w, _ := in[1].Packed.(*kernels.PackedWeights)
	return func(ep kernels.Epilogue) { kernels.Conv(k.conv).ForwardPacked(y.Floats, in[0].Floats, w, ep) }
}

// packMatrix (y) packs the right operand of a product, transposed by Perm.
type packMatrix struct {
	Perm      []int
	Precision kernels.Precision
}

func (k packMatrix) Bind(in, out []*plan.Buffer) func() {
	y := matricesOf(in[0].Shape, k.Perm)
	return func() { out[0].Packed = k.Precision.PackMatrix(y.rows, y.cols, y.in(in[0])) }
}

// packedProduct (x, packed) is a product of two matrices, the right one packed.
type packedProduct struct{ product }

func (k packedProduct) bind(in []*plan.Buffer, z *plan.Buffer) func(kernels.Epilogue) {
	x := matricesOf(in[0].Shape, k.X)
	y, _ := in[1].Packed.(*kernels.PackedMatrix)
	return func(ep kernels.Epilogue) {
		kernels.GemmPacked(len(z.Floats)/z.Shape[1], x.in(in[0]), y, z.Floats, z.Shape[1], ep)
	}
}
