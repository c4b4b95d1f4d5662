package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// weightedRows (table, indices, weights) gives each example the sum of the rows that it names,
// each times its weight. That is the product of a sparse vector and a matrix. Its cost follows
// the weights that are not 0, and padding leaves no mark on its bits.
type weightedRows struct{}

// asWeightedRows emits it for a product of [n, 1, k] weights and [n, k, width] rows of a table. It gives nil for any other.
func asWeightedRows(b *plan.Builder, weights, rows *plan.Var) *plan.Var {
	if _, gathered := kernelOf[Gather](rows); !gathered || rows.Rank() != 3 || weights.Learns() {
		return nil
	}
	table, indices := rows.Def.In[0], rows.Def.In[1]
	if rows.Def.Kernel != (Gather{}) || table.Rank() != 2 || table.Learns() && table.Role() != plan.TrainedByRow ||
		rows.Size() == 0 || !slices.Equal(weights.Shape, []int{rows.Shape[0], 1, rows.Shape[1]}) {
		return nil
	}
	return b.Emit(weightedRows{}, plan.Floats(rows.Shape[0], 1, rows.Shape[2]), table, indices, weights)
}

// PicksRows implements plan.RowPicker.
func (weightedRows) PicksRows() bool { return true }

func (weightedRows) FLOPs(call *plan.Instr) int64 {
	return 2 * int64(call.In[1].Size()) * int64(call.In[0].Shape[1])
}

func (weightedRows) Bind(in, out []*plan.Buffer) func() {
	height, width, count := in[0].Shape[0], in[0].Shape[1], in[1].Shape[1]
	sum := inRanges(in[1].Shape[0], count*width, func(lo, hi int) {
		clear(out[0].Floats[lo*width : hi*width])
		for i := lo * count; i < hi*count; i++ {
			if weight := in[2].Floats[i]; weight != 0 {
				row := pickedRow(in[1].Ints[i:i+1], 0, height)
				AddScaled(out[0].Floats[i/count*width:][:width], in[0].Floats[row*width:][:width], weight)
			}
		}
	})
	return func() {
		checkIndices(in[1].Ints, height)
		sum()
	}
}

func (weightedRows) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	b.AddRowGradient(call.In[0], call.In[1], dOut[0], call.In[2])
	return nil
}

// AddScaled adds scale times x to y. Short rows are not worth a kernel's call.
func AddScaled(y, x []float32, scale float32) {
	const leastForKernel = 16
	if len(y) >= leastForKernel {
		kernels.Axpy(y, x, scale)
		return
	}
	for i := range y {
		y[i] += float32(scale * x[i])
	}
}
