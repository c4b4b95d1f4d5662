package plan

import "slices"

// Differentiate adds the backward pass: a call of Env.Loss on the first output,
// then the gradients of the trained weights. Nothing is emitted for variables
// that do not learn. add emits the sum of two variables of one shape.
func (b *Builder) Differentiate(add func(b *Builder, x, y *Var) *Var) {
	b.prune()
	forward := slices.Clone(b.instrs)
	first := b.outputs[0]
	if !first.learns {
		Failf("the first output depends on no weight that can be trained")
	}
	gradients := map[*Var]*Var{first: b.Emit(lossHook{}, first.Type, first)}
	b.outputs = nil
	for _, call := range slices.Backward(forward) {
		b.origin = call.origin
		for i, d := range b.backward(call, gradients) {
			if d == nil || call.In[i] == nil || !call.In[i].learns {
				continue
			}
			if earlier := gradients[call.In[i]]; earlier != nil {
				d = add(b, d, earlier)
			}
			gradients[call.In[i]] = d
		}
	}
	for _, w := range b.trained {
		switch d := gradients[w]; {
		case w.role == Trained:
			b.EmitAll(gradientHook{offset: w.index, size: w.Size()}, nil, d)
		case d != nil:
			b.AddRowGradient(w, nil, d)
		}
	}
}

// backward emits the gradients of a call's inputs, if the loss depends on it.
func (b *Builder) backward(call *Instr, gradients map[*Var]*Var) []*Var {
	dOut := make([]*Var, len(call.Out))
	needed := false
	for i, v := range call.Out {
		dOut[i] = gradients[v]
		needed = needed || (dOut[i] != nil && v.learns)
	}
	if !needed {
		return nil
	}
	kernel, ok := call.Kernel.(Differentiable)
	if !ok {
		Failf("this op has no gradient, so the weights before it cannot be trained")
	}
	return kernel.Gradient(b, call, dOut)
}

// AddRowGradient hands Env.Rows a part of the gradient of a table that is
// TrainedByRow: one of rows for each of indices, or all rows if that is nil.
func (b *Builder) AddRowGradient(table, indices, rows *Var) {
	if rows.Size() > 0 {
		b.EmitAll(rowsHook{offset: table.index, height: table.Shape[0], width: table.Size() / table.Shape[0]}, nil, indices, rows)
	}
}

// RowGradient is a part of the gradient of a table that lies at Offset in the
// flat vector and has Height rows of Width.
type RowGradient struct {
	Offset, Height, Width int
	Indices               []int64 // may repeat, or count from the end; nil means each row in turn
	Rows                  []float32
}

// Each yields every row, with where it belongs in the flat vector.
func (g RowGradient) Each(yield func(start int, row []float32) bool) {
	for i := range len(g.Rows) / g.Width {
		index := i
		if g.Indices != nil {
			index = (int(g.Indices[i]) + g.Height) % g.Height
		}
		if !yield(g.Offset+index*g.Width, g.Rows[i*g.Width:][:g.Width]) {
			return
		}
	}
}

// A hook is a call that reaches the Env of a run.
type hook interface {
	bindEnv(env *Env, in, out []*Buffer) func()
}

// hookKernel lets a hook stand in a program.
type hookKernel struct{}

// Bind implements Kernel. A run calls bindEnv instead.
func (hookKernel) Bind(_, _ []*Buffer) func() { return nil }

type lossHook struct{ hookKernel }

func (lossHook) bindEnv(env *Env, in, out []*Buffer) func() {
	return func() { env.Loss(in[0].Tensor, out[0].Floats) }
}

// gradientHook copies a gradient to its place in the flat vector, or clears
// that place if there is none. Most are dropped by placeGradients.
type gradientHook struct {
	hookKernel
	offset, size int
}

func (h gradientHook) bindEnv(env *Env, in, _ []*Buffer) func() {
	if in[0] == nil {
		return func() { clear(env.Gradient[h.offset:][:h.size]) }
	}
	return func() { copy(env.Gradient[h.offset:], in[0].Floats) }
}

type rowsHook struct {
	hookKernel
	offset, height, width int
}

func (h rowsHook) bindEnv(env *Env, in, _ []*Buffer) func() {
	return func() {
		g := RowGradient{Offset: h.offset, Height: h.height, Width: h.width, Rows: in[1].Floats}
		if in[0] != nil {
			g.Indices = in[0].Ints
		}
		env.Rows(g)
	}
}

// placeGradients has kernels write straight into the flat gradient vector.
func (b *Builder) placeGradients() {
	b.instrs = slices.DeleteFunc(b.instrs, func(call *Instr) bool {
		h, ok := call.Kernel.(gradientHook)
		if !ok || call.In[0] == nil {
			return false
		}
		v := call.In[0].Base()
		if v.home != inArena || v.fixed {
			return false
		}
		v.home, v.index = inGradient, h.offset
		return true
	})
}
