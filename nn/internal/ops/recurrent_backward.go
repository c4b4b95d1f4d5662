package ops

import (
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// Gradient goes back through the steps for the gates. One product over all steps
// then gives the gradient of r.
func (k recurrence) Gradient(b *plan.Builder, call *plan.Instr, dOut []*plan.Var) []*plan.Var {
	r, extra, lengths := call.In[1], call.In[2], call.In[3]
	gates, before, kept := call.Out[3], call.Out[4], call.Out[5]
	if k.Cell == LSTM && extra != nil {
		plan.Failf("an LSTM with peepholes cannot be trained")
	}
	state := call.Out[1].Type
	types := []plan.Type{gates.Type, state, state, state}
	if k.ResetsProduct {
		types = append(types, gates.Type)
	}
	d := b.EmitAll(recurrenceGrad(k), types, gates, flipped(b, r), before, lengths, kept, dOut[0], dOut[1], dOut[2])
	rows, hidden, width := gates.Shape[0]*gates.Shape[1], r.Shape[0], r.Shape[1]
	byGates := func(x, dGates *plan.Var) *plan.Var {
		return matmul(b, flipped(b, b.Reshape(x, rows, hidden)), b.Reshape(dGates, rows, lastDim(dGates.Shape)))
	}
	var dr, dExtra *plan.Var
	switch {
	case k.ResetsProduct:
		dr, dExtra = byGates(before, d[4]), sumTo(b, d[4], []int{width})
	case k.Cell == GRU:
		dr = apply(b, Concat{1}, byGates(before, narrow(b, d[0], 2, 0, 2*hidden)), byGates(kept, narrow(b, d[0], 2, 2*hidden, hidden)))
	default:
		dr = byGates(before, d[0])
	}
	return vars(d[0], dr, dExtra, nil, d[1], d[2])
}

// recurrenceGrad (gates, rᵀ, before, [lengths], kept, [dy], [dh], [dc]) gives the
// gradients of fromInput, h and c, has a scratch buffer and, with ResetsProduct,
// gives the gradient of the product with r.
type recurrenceGrad recurrence

func (k recurrenceGrad) Bind(in, out []*plan.Buffer) func() {
	g := backwardSteps{
		stepper: recurrence(k).stepper(in[0], in[3]), gates: in[0], r: in[1], before: in[2], kept: in[4], dy: in[5],
		dGates: out[0], dh: out[1], dc: out[2], scratch: out[3], dProduct: out[0],
	}
	if k.ResetsProduct {
		g.dProduct = out[4]
	}
	return g.inTasks(func(lo, hi int) {
		for i, d := range [...]*plan.Buffer{g.dh, g.dc} {
			if clear(g.at(d, 0, lo, hi)); in[6+i] != nil {
				copy(g.at(d, 0, lo, hi), g.at(in[6+i], 0, lo, hi))
			}
		}
		for i := g.steps - 1; i >= 0; i-- {
			g.step(g.time(i), lo, hi)
		}
	})
}

type backwardSteps struct {
	stepper
	gates, r, before, kept, dy        *plan.Buffer
	dGates, dh, dc, scratch, dProduct *plan.Buffer
}

// step turns dh and dc from the gradients after a step into those before it.
func (g *backwardSteps) step(t, lo, hi int) {
	clear(g.at(g.dGates, t, lo, hi))
	clear(g.at(g.dProduct, t, lo, hi))
	if !g.active(t, lo, hi) {
		return
	}
	for row := lo; row < hi; row++ {
		if g.active(t, row, row+1) {
			g.throughGates(t, row)
		}
	}
	dh, width := g.at(g.dh, 0, lo, hi), g.width
	if g.Cell == GRU && !g.ResetsProduct {
		g.throughResetState(t, lo, hi)
		width = 2 * g.hidden
	}
	g.multiply(dh, t, lo, hi, 0, width, kernels.Epilogue{Add: dh})
}

// multiply sets y to the product of n of the gates' gradients, from first on, and r.
func (g *backwardSteps) multiply(y []float32, t, lo, hi, first, n int, ep kernels.Epilogue) {
	kernels.Gemm(hi-lo, g.hidden, n, kernels.Matrix{Data: g.at(g.dProduct, t, lo, hi)[first:], Stride: g.width},
		kernels.Matrix{Data: g.r.Floats[first*g.hidden:], Stride: g.hidden}, y, g.hidden, ep)
}

// throughGates sets the gates' gradients, and leaves in dh what bypasses them.
func (g *backwardSteps) throughGates(t, row int) {
	dh, gates, d := g.at(g.dh, 0, row, row+1), g.at(g.gates, t, row, row+1), g.at(g.dGates, t, row, row+1)
	if g.dy != nil {
		kernels.Add(dh, dh, g.at(g.dy, t, row, row+1))
	}
	switch kept := g.at(g.kept, t, row, row+1); g.Cell {
	case LSTM:
		lstmStepGrad(d, dh, g.at(g.dc, 0, row, row+1), gates, kept, g.at(g.scratch, 0, row, row+1))
	case GRU:
		gruStepGrad(d, dh, gates, g.at(g.before, t, row, row+1))
		if g.ResetsProduct {
			n, dProduct := g.hidden, g.at(g.dProduct, t, row, row+1)
			reset, dReset := gates[n:2*n], d[n:2*n]
			kernels.Mul(dReset, d[2*n:], kept)
			kernels.Sigmoid.Grad(dReset, dReset, nil, reset)
			copy(dProduct, d[:2*n])
			kernels.Mul(dProduct[2*n:], d[2*n:], reset)
		}
	default:
		kernels.Tanh.Grad(d, dh, nil, gates)
		clear(dh)
	}
}

func (g *backwardSteps) throughResetState(t, lo, hi int) {
	n := g.hidden
	g.multiply(g.at(g.scratch, 0, lo, hi), t, lo, hi, 2*n, n, kernels.Epilogue{})
	for row := lo; row < hi; row++ {
		dKept, reset, dReset := g.at(g.scratch, 0, row, row+1), g.at(g.gates, t, row, row+1)[n:2*n], g.at(g.dGates, t, row, row+1)[n:2*n]
		kernels.Mul(dReset, dKept, g.at(g.before, t, row, row+1))
		kernels.Sigmoid.Grad(dReset, dReset, nil, reset)
		kernels.Mul(dKept, dKept, reset)
		kernels.Axpy(g.at(g.dh, 0, row, row+1), dKept, 1)
	}
}

// gruStepGrad leaves out the reset gate.
func gruStepGrad(d, dh, gates, before []float32) {
	n := len(dh)
	update, candidate := gates[:n], gates[2*n:][:n]
	for j, dState := range dh {
		z, c := update[j], candidate[j]
		d[j] = dState * (before[j] - c) * z * (1 - z)
		d[2*n+j] = dState * (1 - z) * (1 - c*c)
		dh[j] = dState * z
	}
}

func lstmStepGrad(d, dh, dc, gates, before, squashed []float32) {
	n := len(dh)
	input, output, forget, candidate := gates[:n], gates[n:][:n], gates[2*n:][:n], gates[3*n:][:n]
	for j := range squashed[:n] {
		squashed[j] = float32(forget[j]*before[j]) + float32(input[j]*candidate[j])
	}
	kernels.Tanh.Apply(squashed, squashed)
	for j, dState := range dh {
		dMemory := dc[j] + dState*output[j]*(1-squashed[j]*squashed[j])
		d[j], d[n+j], d[2*n+j], d[3*n+j] = dMemory*candidate[j], dState*squashed[j], dMemory*before[j], dMemory*input[j]
		dc[j] = dMemory * forget[j]
	}
	kernels.Sigmoid.Grad(d[:3*n], d[:3*n], nil, gates[:3*n])
	kernels.Tanh.Grad(d[3*n:], d[3*n:], nil, candidate)
	clear(dh)
}
