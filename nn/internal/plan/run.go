package plan

import "github.com/gradbeam/gradbeam/nn/internal/tensor"

// Env is what one run reads and writes.
type Env struct {
	Inputs []tensor.Tensor
	Watch  func(s Step, run func()) // if set, it is handed each step to run

	// The rest is for training.
	Gradient []float32                                      // laid out like the weights
	Loss     func(output tensor.Tensor, gradient []float32) // sets the gradient of the first output
	Rows     func(RowGradient)

	// These serve training beside other workers, and may be nil.
	Fetch    func(RowGradient)      // is called before rows of a table are read; Rows is empty
	Ready    func(offset int)       // is called once the gradient of the dense weight at offset is final
	Sum      func(values []float64) // adds the other workers' values, in a program that shares its batch
	Examples int                    // in this worker's part of the batch
}

// instance is a plan with its kernels bound to buffers. It does one run at a time.
type instance struct {
	plan    *plan
	buffers []Buffer // one a slot
	steps   []func()
	env     Env
	origin  string // of the step in progress
}

func (p *plan) instantiate() *instance {
	r := &instance{plan: p, buffers: make([]Buffer, len(p.slots))}
	for i, s := range p.slots {
		if s.home == inConstant {
			r.buffers[i] = *s.constant
		}
	}
	r.detach()
	for _, s := range p.steps {
		in, out := r.buffersOf(s.in), r.buffersOf(s.out)
		if h, ok := s.kernel.(Hook); ok {
			r.steps = append(r.steps, h.BindEnv(&r.env, in, out))
		} else {
			r.steps = append(r.steps, s.kernel.Bind(in, out))
		}
	}
	return r
}

func (r *instance) buffersOf(slots []int) []*Buffer {
	buffers := make([]*Buffer, len(slots))
	for i, s := range slots {
		if s >= 0 {
			buffers[i] = &r.buffers[s]
		}
	}
	return buffers
}

// run returns copies of the outputs.
func (r *instance) run(env Env, weights []float32, arena []byte) (outputs []tensor.Tensor, err error) {
	defer catch(&err, &r.origin)
	defer r.detach()
	r.attach(env, weights, arena)
	for i, step := range r.steps {
		r.origin = r.plan.steps[i].origin
		if env.Watch != nil {
			env.Watch(r.plan.describe(r.plan.steps[i]), step)
		} else {
			step()
		}
	}
	for _, s := range r.plan.outputs {
		outputs = append(outputs, r.buffers[s].Clone())
	}
	return outputs, nil
}

// attach points the buffers at the memory of one run.
func (r *instance) attach(env Env, weights []float32, arena []byte) {
	r.env = env
	for i := range r.plan.slots {
		s, t := &r.plan.slots[i], &r.buffers[i].Tensor
		switch n := s.Size(); {
		case s.home == inConstant || n == 0:
		case s.home == inInput:
			*t = env.Inputs[s.index]
			t.Shape = s.Shape
		case s.home == inWeights:
			t.Floats = weights[s.index:][:n]
		case s.home == inGradient:
			t.Floats = env.Gradient[s.index:][:n]
		case s.DType == tensor.Float32:
			t.Floats = elementsAt[float32](arena, s.index, n)
		case s.DType == tensor.Int64:
			t.Ints = elementsAt[int64](arena, s.index, n)
		default:
			t.Bools = elementsAt[bool](arena, s.index, n)
		}
	}
}

// noElements has an empty tensor of each type.
var noElements = [...]tensor.Tensor{tensor.New(tensor.Float32, 0), tensor.New(tensor.Int64, 0), tensor.New(tensor.Bool, 0)}

// detach lets go of the caller's memory, and leaves buffers their types and shapes.
func (r *instance) detach() {
	r.env = Env{}
	for i := range r.plan.slots {
		if s := &r.plan.slots[i]; s.home != inConstant {
			r.buffers[i].Tensor = noElements[s.DType]
			r.buffers[i].Shape = s.Shape
		}
	}
}
