package ops

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// StableHLO implements offload.Kernel.
func (op Transpose) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(in[0].Transpose(op.Perm...))
}

// StableHLO implements offload.Kernel.
func (op Concat) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(hlo.Concat(op.Axis, in...))
}

// A box is a strided copy told as a slice, of which some axes are then reversed and some repeated.
type box struct {
	whole, first, count, step []int
	reversed, repeated        []int
}

// box returns false for a copy that is none, such as a diagonal.
func (k strided) box(from, to []int) (box, bool) {
	if len(from) > len(to) {
		return box{}, false
	}
	b := box{whole: withRank(from, len(to))}
	for axis, unit := range tensor.Strides(b.whole) {
		first, count, step := k.Offset/unit%b.whole[axis], to[axis], k.Strides[axis]/unit
		last := first + (count-1)*step
		switch {
		case count == 1:
			step = 1
		case k.Strides[axis] == 0:
			count, step, b.repeated = 1, 1, append(b.repeated, axis)
		case k.Strides[axis]%unit != 0 || last < 0 || last >= b.whole[axis]:
			return box{}, false
		case step < 0:
			first, step, b.reversed = last, -step, append(b.reversed, axis)
		}
		b.first, b.count, b.step = append(b.first, first), append(b.count, count), append(b.step, step)
	}
	return b, true
}

// offsets gives where each element of a copy of that shape comes from.
func (k strided) offsets(f *hlo.Func, shape []int) *hlo.Value {
	at := f.Scalar(hlo.I64, k.Offset)
	for axis, stride := range k.Strides {
		at = at.Add(f.Iota(hlo.I64, axis, shape...).Mul(stride))
	}
	return at
}

func (k strided) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	x, shape := in[0], out[0].Shape
	if b, ok := k.box(x.Shape, shape); ok {
		return values(x.Reshape(b.whole...).Slice(b.first, b.count, b.step).Reverse(b.reversed...).Broadcast(shape...))
	}
	return values(x.Reshape(-1).Take(0, k.offsets(x.Func, shape)))
}

func (k scatter) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	dy := in[0]
	if dy.Size() == 0 {
		return values(dy.Zeros(out[0]))
	}
	if b, ok := strided(k).box(out[0].Shape, dy.Shape); ok {
		return values(dy.Sum(b.repeated...).Reverse(b.reversed...).Unslice(b.first, b.whole, b.step))
	}
	return values(dy.Zeros(out[0]).Reshape(-1).Put("add", 0, strided(k).offsets(dy.Func, dy.Shape), dy))
}

// fromStart has indices count from the start.
func fromStart(indices *hlo.Value, height int) *hlo.Value {
	return indices.Less(0).Select(indices.Add(height), indices)
}

// checked is fromStart for indices that may be out of range.
func checked(indices *hlo.Value, height int) *hlo.Value {
	outside := indices.Less(-height).Or(indices.AtLeast(height))
	indices.Refuse(outside, indices, fmt.Sprintf("index {} is out of range for %d entries", height))
	return fromStart(indices, height)
}

// StableHLO implements offload.Kernel.
func (op Gather) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(in[0].Take(op.Axis, checked(in[1], in[0].Shape[op.Axis])))
}

func (k gatherGrad) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	return values(in[0].Zeros(out[0]).Put("add", k.Axis, fromStart(in[1], out[0].Shape[k.Axis]), in[0]))
}

func (weightedRows) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	rows := in[0].Take(0, checked(in[1], in[0].Shape[0]))
	return values(rows.Mul(in[2].Reshape(rows.Shape[0], rows.Shape[1], 1)).Sum(1))
}

func (k locate) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	places := in[0].Reshape(out[0].Size(), len(k.Shape))
	offsets := places.Zeros(hlo.Type{Element: hlo.I64, Shape: []int{out[0].Size(), 1}})
	for axis, size := range k.Shape {
		offsets = offsets.Mul(size).Add(checked(places.Narrow(1, axis, 1), size))
	}
	return values(offsets)
}

func (k putRows) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(in[0].Put(binaryOperators[k.Combine], 0, in[1], in[2]))
}

// StableHLO takes NaN as the least, as cmp.Compare does.
func (k argSort) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(in[0].Order(func(a, b *hlo.Value) *hlo.Value {
		if k.Descending {
			a, b = b, a
		}
		return a.Less(b).Or(a.IsNaN().And(b.Equal(b)))
	}))
}

// StableHLO implements offload.Kernel.
func (op CumSum) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	x, n := in[0], lastDim(in[0].Shape)
	slides := slices.Repeat([]hlo.Slide{hlo.Still}, x.Rank())
	window, first := &slides[x.Last()], 0
	window.Size, window.Before = n, n-1
	if op.Exclusive { // one more window, which has only padding
		window.Before++
	}
	if op.Reverse {
		window.Before, window.After, first = 0, window.Before, window.Before-(n-1)
	}
	return values(x.Pool("add", slides...).Narrow(x.Last(), first, n))
}
