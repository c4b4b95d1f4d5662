package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Dropout (x) is x in inference. In training it zeroes a share Rate of the
// elements and scales the rest up to match. The first axis of x is the example;
// the choice depends on its seed and on how many Dropouts came before.
type Dropout struct{ Rate float32 }

func init() { register(Dropout{}) }

// Types implements graph.Op.
func (Dropout) Types(in []*graph.Value) ([]tensor.DType, error) { return signature(in, "f", 'f') }

// Lower implements graph.Op.
func (op Dropout) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	x := in[0]
	if !b.Training() || op.Rate == 0 {
		return vars(x)
	}
	if !(op.Rate > 0 && op.Rate < 1) {
		plan.Failf("rate %v is not from 0 to below 1", op.Rate)
	}
	seeds, salt := b.Seeds()
	if seeds.Size() == 0 || x.Size()%seeds.Size() != 0 {
		plan.Failf("needs a seed for each example, but has %d for shape %v", seeds.Size(), x.Shape)
	}
	return vars(b.Emit(dropout{op.Rate, salt}, x.Type, x, seeds))
}

// dropout (x, seeds) draws its mask anew each time, so it is its own gradient
// and stores nothing.
type dropout struct {
	Rate float32
	Salt uint64
}

func (k dropout) Bind(in, out []*plan.Buffer) func() {
	examples := tensor.Size(in[1].Shape)
	n := tensor.Size(in[0].Shape) / examples
	return inRanges(examples, n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			k.drop(out[0].Floats[i*n:][:n], in[0].Floats[i*n:][:n], uint64(in[1].Ints[i]))
		}
	})
}

// drop decides each element by 16 bits of a SplitMix64 stream. Stored runs
// resume only as long as this never changes.
func (k dropout) drop(y, x []float32, seed uint64) {
	state := scramble(scramble(seed+golden) + k.Salt)
	threshold, factor := k.odds()
	scale := math.Float32bits(factor)
	var bits uint64
	for i, v := range x {
		if i%4 == 0 {
			state += golden
			bits = scramble(state)
		}
		dropped := uint32(int32(uint32(uint16(bits))-threshold) >> 31) // a branch here would be mispredicted
		y[i] = v * math.Float32frombits(scale&^dropped)
		bits >>= 16
	}
}

const golden uint64 = 0x9e3779b97f4a7c15

// odds returns the draw below which an element is dropped, and what the others are multiplied by.
func (k dropout) odds() (threshold uint32, scale float32) {
	threshold = min(uint32(k.Rate*(1<<16)), 1<<16-1)
	return threshold, 1 << 16 / float32(1<<16-threshold)
}

func scramble(h uint64) uint64 {
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func (dropout) Overwrites(int) bool { return true }

func (k dropout) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	return vars(b.Emit(k, dOut[0].Type, dOut[0], call.In[1]))
}
