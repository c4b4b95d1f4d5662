package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// recurrence (fromInput, r, [extra], [lengths], h, c) takes the steps of one
// direction. fromInput [steps, batch, gates] is the input's share of each gate,
// and r is [hidden, gates]. extra is an LSTM's peepholes or, with ResetsProduct,
// the bias of the product with r.
//
// It gives each step's state, the last state and the last memory. For the
// gradient it also gives each step's gates, the state before it, and one more
// vector: an LSTM's memory before the step, or what a GRU's last gate multiplies.
type recurrence struct {
	Cell          Cell
	Reverse       bool
	ResetsProduct bool
}

// rowsPerTask is how many examples go through all the steps together.
const rowsPerTask = 32

// stepper finds its way in the buffers of a recurrence.
type stepper struct {
	recurrence
	steps, batch, hidden, width int
	lengths                     *plan.Buffer
}

func (k recurrence) stepper(gates, lengths *plan.Buffer) stepper {
	return stepper{k, gates.Shape[0], gates.Shape[1], gates.Shape[2] / k.Cell.Gates(), gates.Shape[2], lengths}
}

// time returns the position of the i-th step taken.
func (s stepper) time(i int) int {
	if s.Reverse {
		return s.steps - 1 - i
	}
	return i
}

// active reports whether any of rows lo to hi-1 is long enough to have position t.
func (s stepper) active(t, lo, hi int) bool {
	return s.lengths == nil || int64(t) < slices.Max(s.lengths.Ints[lo:hi])
}

// at returns rows lo to hi-1 of a buffer [steps, batch, n] at position t. A buffer
// [batch, n] has only position 0.
func (s stepper) at(buffer *plan.Buffer, t, lo, hi int) []float32 {
	n := buffer.Shape[len(buffer.Shape)-1]
	return buffer.Floats[(t*s.batch+lo)*n : (t*s.batch+hi)*n]
}

func (s stepper) inTasks(f func(lo, hi int)) func() {
	return inRanges(s.batch, taskSize/rowsPerTask, f)
}

func (k recurrence) FLOPs(call *plan.Instr) int64 {
	return 2 * int64(call.In[0].Size()) * int64(call.In[1].Shape[0])
}

func (k recurrence) Bind(in, out []*plan.Buffer) func() {
	f := forwardSteps{
		stepper: k.stepper(in[0], in[3]), fromInput: in[0], r: in[1], extra: in[2],
		y: out[0], h: out[1], c: out[2], gates: out[3], before: out[4], kept: out[5],
	}
	run := f.inTasks(func(lo, hi int) {
		copy(f.at(f.h, 0, lo, hi), f.at(in[4], 0, lo, hi))
		copy(f.at(f.c, 0, lo, hi), f.at(in[5], 0, lo, hi))
		for i := range f.steps {
			f.step(f.time(i), lo, hi)
		}
	})
	return func() {
		if f.lengths != nil && (slices.Min(f.lengths.Ints) < 0 || slices.Max(f.lengths.Ints) > int64(f.steps)) {
			plan.Failf("a sequence's length is not from 0 to %d", f.steps)
		}
		run()
	}
}

type forwardSteps struct {
	stepper
	fromInput, r, extra          *plan.Buffer
	y, h, c, gates, before, kept *plan.Buffer
}

// step leaves the state of a row that has ended as it is, and gives zeros for it.
func (f *forwardSteps) step(t, lo, hi int) {
	copy(f.at(f.before, t, lo, hi), f.at(f.h, 0, lo, hi))
	copy(f.at(f.kept, t, lo, hi), f.at(f.c, 0, lo, hi))
	clear(f.at(f.y, t, lo, hi))
	if !f.active(t, lo, hi) {
		return
	}
	switch {
	case f.ResetsProduct:
		f.multiply(f.before, t, lo, hi, 0, f.width, kernels.Epilogue{Bias: f.extra.Floats})
	case f.Cell == GRU:
		f.resetState(t, lo, hi)
	default:
		f.multiply(f.before, t, lo, hi, 0, f.width, kernels.Epilogue{Add: f.at(f.fromInput, t, lo, hi)})
	}
	for row := lo; row < hi; row++ {
		if !f.active(t, row, row+1) {
			continue
		}
		gates, h := f.at(f.gates, t, row, row+1), f.at(f.h, 0, row, row+1)
		switch f.Cell {
		case LSTM:
			lstmStep(h, f.at(f.c, 0, row, row+1), gates, floats(f.extra))
		case GRU:
			f.gruStep(h, gates, f.at(f.fromInput, t, row, row+1), f.at(f.kept, t, row, row+1))
		default:
			kernels.Tanh.Apply(gates, gates)
			copy(h, gates)
		}
		copy(f.at(f.y, t, row, row+1), h)
	}
}

// multiply sets n of the gates, from first on, to the product of x and r.
func (f *forwardSteps) multiply(x *plan.Buffer, t, lo, hi, first, n int, ep kernels.Epilogue) {
	kernels.Gemm(hi-lo, n, f.hidden, kernels.Matrix{Data: f.at(x, t, lo, hi), Stride: f.hidden},
		kernels.Matrix{Data: f.r.Floats[first:], Stride: f.width}, f.at(f.gates, t, lo, hi)[first:], f.width, ep)
}

// resetState does the products of a GRU that resets its state between them.
func (f *forwardSteps) resetState(t, lo, hi int) {
	n, fromInput := f.hidden, f.at(f.fromInput, t, lo, hi)
	f.multiply(f.before, t, lo, hi, 0, 2*n, kernels.Epilogue{Add: fromInput})
	for row := lo; row < hi; row++ {
		gates := f.at(f.gates, t, row, row+1)[:2*n]
		kernels.Sigmoid.Apply(gates, gates)
		kernels.Mul(f.at(f.kept, t, row, row+1), gates[n:], f.at(f.h, 0, row, row+1))
	}
	f.multiply(f.kept, t, lo, hi, 2*n, n, kernels.Epilogue{Add: fromInput[2*n:]})
}

func (f *forwardSteps) gruStep(h, gates, fromInput, kept []float32) {
	n := len(h)
	update, reset, candidate := gates[:n], gates[n:][:n], gates[2*n:][:n]
	if f.ResetsProduct {
		kernels.Add(gates[:2*n], gates[:2*n], fromInput[:2*n])
		kernels.Sigmoid.Apply(gates[:2*n], gates[:2*n])
		copy(kept, candidate)
		kernels.Mul(candidate, candidate, reset)
		kernels.Add(candidate, candidate, fromInput[2*n:])
	}
	kernels.Tanh.Apply(candidate, candidate)
	for j := range h {
		h[j] = candidate[j] + float32(update[j]*(h[j]-candidate[j]))
	}
}

func lstmStep(h, c, gates, peepholes []float32) {
	n := len(h)
	input, output, forget, candidate := gates[:n], gates[n:][:n], gates[2*n:][:n], gates[3*n:][:n]
	if peepholes == nil {
		kernels.Sigmoid.Apply(gates[:3*n], gates[:3*n])
	} else {
		peep(input, peepholes, c)
		peep(forget, peepholes[2*n:], c)
	}
	kernels.Tanh.Apply(candidate, candidate)
	for j := range c[:n] {
		c[j] = float32(forget[j]*c[j]) + float32(input[j]*candidate[j])
	}
	if peepholes != nil {
		peep(output, peepholes[n:], c)
	}
	kernels.Tanh.Apply(h, c)
	kernels.Mul(h, h, output)
}

// peep activates a gate that also sees the memory.
func peep(gate, weights, memory []float32) {
	for j := range gate {
		gate[j] += float32(weights[j] * memory[j])
	}
	kernels.Sigmoid.Apply(gate, gate)
}
