package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A reach is how many keys a query sees on each side of its own, or 0 if it sees all.
// As a bias, such a window would take memory and time by the square of the length.
type reach int

// reachRows is how many queries share one stretch of keys.
const reachRows = 48

// reachOf takes apart a constant bias for scores of that shape, if it is Where(|key − query| > reach, hidden, 0).
func reachOf(b *plan.Builder, bias *plan.Var, shape []int) reach {
	length := lastDim(shape)
	if _, chooses := kernelOf[Where](bias); !chooses || !bias.Fixed() || !slices.Equal(bias.Shape, []int{length, length}) {
		return 0
	}
	far, outside, inside := bias.Def.In[0], bias.Def.In[1], bias.Def.In[2]
	if !isScalar(b, inside, 0) || outside.Size() != 1 || !(b.Value(outside).Floats[0] <= hidden) {
		return 0
	}
	distance, most := operandsOf(far, Greater)
	keys, queries := operandsOf(argumentOf(distance, Unary{Fn: Abs}), Sub)
	if keys == nil || most.Size() != 1 || !arePositions(b, keys, length) || !arePositions(b, queries, length, 1) {
		return 0
	}
	return reach(min(max(b.Value(most).Ints[0], 0), int64(length)))
}

// arePositions reports whether the constant v has that shape, and counts up from 0.
func arePositions(b *plan.Builder, v *plan.Var, shape ...int) bool {
	if v.DType != tensor.Int64 || !slices.Equal(v.Shape, shape) {
		return false
	}
	for i, position := range b.Value(v).Ints {
		if position != int64(i) {
			return false
		}
	}
	return true
}

// keys returns the most of so many that a query is multiplied by.
func (r reach) keys(all int) int {
	if r == 0 {
		return all
	}
	return min(all, reachRows+2*int(r))
}

// forward is [kernels.Attention.Forward] on the keys within reach.
func (r reach) forward(a kernels.Attention, firstHead, endHead int) {
	if r == 0 {
		a.Forward(firstHead, endHead)
		return
	}
	from := func(x kernels.Heads, row int) kernels.Heads {
		x.Data = x.Data[row*x.Row:]
		return x
	}
	bias := make([]float32, min(reachRows, a.Queries)*r.keys(a.Keys))
	for query := 0; query < a.Queries; query += reachRows {
		part, key := a, max(query-int(r), 0)
		part.Queries = min(reachRows, a.Queries-query)
		part.Keys = min(query+part.Queries+int(r), a.Keys) - key
		part.Out, part.Q, part.K, part.V = from(a.Out, query), from(a.Q, query), from(a.K, key), from(a.V, key)
		part.Bias = kernels.Heads{Data: bias, Row: part.Keys}
		for head := firstHead; head < min(endHead, a.Heads); head++ {
			if head == firstHead || a.Bias.Head > 0 {
				for i := range part.Queries {
					r.fillBias(bias[i*part.Keys:][:part.Keys], a.Bias, head, query+i, key)
				}
			}
			part.Forward(head, head+1)
		}
	}
}

// fillBias gives a query its bias for the keys from firstKey on, and hides those that are out of reach.
func (r reach) fillBias(row []float32, own kernels.Heads, head, query, firstKey int) {
	clear(row)
	if own.Data != nil {
		copy(row, own.Data[head*own.Head+query*own.Row+firstKey:])
	}
	for i := range row {
		if distance := firstKey + i - query; max(distance, -distance) > int(r) {
			row[i] += hidden
		}
	}
}
