package ops

import (
	"fmt"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// blocks cuts the last axis of x into n gates.
func blocks(x *hlo.Value, n int) (gates []*hlo.Value) {
	width := lastDim(x.Shape) / n
	for i := range n {
		gates = append(gates, x.Narrow(x.Last(), i*width, width))
	}
	return gates
}

// whileActive takes x for the sequences that have position t, and otherwise ended.
func whileActive(t, lengths, x *hlo.Value, ended hlo.Operand) *hlo.Value {
	if lengths == nil {
		return x
	}
	return t.Less(lengths.Reshape(-1, 1)).Select(x, ended)
}

func (k recurrence) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	fromInput, r, extra, lengths := in[0], in[1], in[2], in[3]
	steps := fromInput.Shape[0]
	if lengths != nil {
		r.Refuse(lengths.Less(0).Or(lengths.Greater(steps)), lengths, fmt.Sprint("a sequence's length is not from 0 to ", steps))
	}
	last, stacks := r.Scan(hlo.Scan{
		Steps: steps, Reverse: k.Reverse, State: in[4:6], Stacks: []hlo.Type{out[0], out[3], out[4], out[5]},
		Step: func(t *hlo.Value, state []*hlo.Value) (next, rows []*hlo.Value) {
			before, memory := state[0], state[1]
			var h, gates *hlo.Value
			c, kept := memory, memory
			switch x := fromInput.At(t); k.Cell {
			case LSTM:
				h, c, gates = lstmCell(x.Add(before.MatMul(r)), memory, extra)
			case GRU:
				h, kept, gates = k.gruCell(x, before, r, extra)
			default:
				h = x.Add(before.MatMul(r)).Apply("tanh")
				gates = h
			}
			next = values(whileActive(t, lengths, h, before), whileActive(t, lengths, c, memory))
			return next, values(whileActive(t, lengths, h, 0), gates, before, kept)
		},
	})
	return values(stacks[0], last[0], last[1], stacks[1], stacks[2], stacks[3])
}

func lstmCell(sums, memory, peepholes *hlo.Value) (h, c, gates *hlo.Value) {
	sum := blocks(sums, 4)
	gate := func(i int, seen *hlo.Value) *hlo.Value {
		if peepholes == nil {
			return sum[i].Sigmoid()
		}
		return sum[i].Add(blocks(peepholes, 3)[i].Mul(seen)).Sigmoid()
	}
	input, forget, candidate := gate(0, memory), gate(2, memory), sum[3].Apply("tanh")
	c = forget.Mul(memory).Add(input.Mul(candidate))
	output := gate(1, c)
	return c.Apply("tanh").Mul(output), c, hlo.Concat(1, input, output, forget, candidate)
}

func (k recurrence) gruCell(fromInput, before, r, bias *hlo.Value) (h, kept, gates *hlo.Value) {
	x, n := blocks(fromInput, 3), before.Shape[1]
	var own []*hlo.Value
	if k.ResetsProduct {
		own = blocks(before.MatMul(r).Add(bias), 3)
	} else {
		own = blocks(before.MatMul(r.Narrow(1, 0, 2*n)), 2)
	}
	update, reset := x[0].Add(own[0]).Sigmoid(), x[1].Add(own[1]).Sigmoid()
	var fromState *hlo.Value
	if k.ResetsProduct {
		kept, fromState = own[2], own[2].Mul(reset)
	} else {
		kept = reset.Mul(before)
		fromState = kept.MatMul(r.Narrow(1, 2*n, n))
	}
	candidate := x[2].Add(fromState).Apply("tanh")
	return candidate.Add(update.Mul(before.Sub(candidate))), kept, hlo.Concat(1, update, reset, candidate)
}

func (k recurrenceGrad) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	gates, r, before, lengths, kept, dy := in[0], in[1], in[2], in[3], in[4], in[5]
	state := values(in[6], in[7])
	for i, d := range state {
		if d == nil {
			state[i] = r.Zeros(out[1])
		}
	}
	first, stacks := r.Scan(hlo.Scan{
		Steps: gates.Shape[0], Reverse: !k.Reverse, State: state, Stacks: []hlo.Type{out[0], out[0]},
		Step: func(t *hlo.Value, after []*hlo.Value) (next, rows []*hlo.Value) {
			dh, dc := after[0], after[1]
			if dy != nil {
				dh = dh.Add(dy.At(t))
			}
			var d, dProduct *hlo.Value
			switch k.Cell {
			case LSTM:
				d, dc = lstmCellGrad(dh, dc, gates.At(t), kept.At(t))
				dProduct, dh = d, d.MatMul(r)
			case GRU:
				d, dProduct, dh = k.gruCellGrad(dh, gates.At(t), before.At(t), kept.At(t), r)
			default:
				d = dh.Mul(tanhSlope(gates.At(t)))
				dProduct, dh = d, d.MatMul(r)
			}
			next = values(whileActive(t, lengths, dh, after[0]), whileActive(t, lengths, dc, after[1]))
			return next, values(whileActive(t, lengths, d, 0), whileActive(t, lengths, dProduct, 0))
		},
	})
	return values(stacks[0], first[0], first[1], r.Zeros(out[3]), stacks[1])[:len(out)]
}

func lstmCellGrad(dh, dc, gates, memory *hlo.Value) (d, dMemory *hlo.Value) {
	g := blocks(gates, 4)
	input, output, forget, candidate := g[0], g[1], g[2], g[3]
	squashed := forget.Mul(memory).Add(input.Mul(candidate)).Apply("tanh")
	dc = dc.Add(dh.Mul(output).Mul(tanhSlope(squashed)))
	d = hlo.Concat(1,
		dc.Mul(candidate).Mul(sigmoidSlope(input)), dh.Mul(squashed).Mul(sigmoidSlope(output)),
		dc.Mul(memory).Mul(sigmoidSlope(forget)), dc.Mul(input).Mul(tanhSlope(candidate)))
	return d, dc.Mul(forget)
}

func (k recurrenceGrad) gruCellGrad(dh, gates, before, kept, r *hlo.Value) (d, dProduct, dBefore *hlo.Value) {
	g, n := blocks(gates, 3), before.Shape[1]
	update, reset, candidate := g[0], g[1], g[2]
	dUpdate := dh.Mul(before.Sub(candidate)).Mul(sigmoidSlope(update))
	dCandidate := dh.Mul(update.From(1)).Mul(tanhSlope(candidate))
	if k.ResetsProduct {
		dReset := dCandidate.Mul(kept).Mul(sigmoidSlope(reset))
		dProduct = hlo.Concat(1, dUpdate, dReset, dCandidate.Mul(reset))
		return hlo.Concat(1, dUpdate, dReset, dCandidate), dProduct, dh.Mul(update).Add(dProduct.MatMul(r))
	}
	dKept := dCandidate.MatMul(r.Narrow(0, 2*n, n))
	dBoth := hlo.Concat(1, dUpdate, dKept.Mul(before).Mul(sigmoidSlope(reset)))
	d = hlo.Concat(1, dBoth, dCandidate)
	return d, d, dh.Mul(update).Add(dKept.Mul(reset)).Add(dBoth.MatMul(r.Narrow(0, 0, 2*n)))
}
