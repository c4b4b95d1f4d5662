package plan

// A Hook is a call that reaches the Env of a run.
type Hook interface {
	BindEnv(env *Env, in, out []*Buffer) func()
}

// HookKernel lets a hook stand in a program.
type HookKernel struct{}

// Bind implements Kernel. A run calls BindEnv instead.
func (HookKernel) Bind(_, _ []*Buffer) func() { return nil }

type lossHook struct{ HookKernel }

func (lossHook) BindEnv(env *Env, in, out []*Buffer) func() {
	return func() { env.Loss(in[0].Tensor, out[0].Floats) }
}

// gradientHook copies a gradient to its place in the flat vector, or clears
// that place if there is none. Most are dropped by placeGradients.
type gradientHook struct {
	HookKernel
	offset, size int
}

func (h gradientHook) BindEnv(env *Env, in, _ []*Buffer) func() {
	if in[0] == nil {
		return func() { clear(env.Gradient[h.offset:][:h.size]) }
	}
	return func() { copy(env.Gradient[h.offset:], in[0].Floats) }
}

// readyHook announces that a gradient is in its place.
type readyHook struct {
	HookKernel
	offset int
}

func (h readyHook) BindEnv(env *Env, _, _ []*Buffer) func() {
	return func() {
		if env.Ready != nil {
			env.Ready(h.offset)
		}
	}
}

// rowsHook (indices, rows, scales) hands over the gradient of a table's rows or, with
// no rows, asks for their weights.
type rowsHook struct {
	HookKernel
	offset, height, width int
}

func rowsOf(table *Var) rowsHook {
	return rowsHook{offset: table.index, height: table.Shape[0], width: table.Size() / table.Shape[0]}
}

func (h rowsHook) BindEnv(env *Env, in, _ []*Buffer) func() {
	return func() {
		g := RowGradient{Offset: h.offset, Height: h.height, Width: h.width}
		if in[0] != nil {
			g.Indices = in[0].Ints
		}
		if in[2] != nil {
			g.Scales = in[2].Floats
		}
		if in[1] != nil {
			g.Rows = in[1].Floats
			env.Rows(g)
		} else if env.Fetch != nil {
			env.Fetch(g)
		}
	}
}

// placeGradients has kernels write straight into the flat gradient vector, and
// announces each gradient as soon as it is there.
func (b *Builder) placeGradients() {
	completes := map[*Instr][]int{}
	var kept []*Instr
	for _, call := range b.instrs {
		h, ok := call.Kernel.(gradientHook)
		if ok && call.In[0] != nil && call.In[0].inArena() {
			v := call.In[0].Base()
			v.home, v.index = inGradient, h.offset
			completes[v.Def] = append(completes[v.Def], h.offset)
			continue
		}
		if ok {
			completes[call] = []int{h.offset}
		}
		kept = append(kept, call)
	}
	b.instrs = nil
	for _, call := range kept {
		b.instrs = append(b.instrs, call)
		for _, offset := range completes[call] {
			b.instrs = append(b.instrs, &Instr{Kernel: readyHook{offset: offset}, origin: call.origin})
		}
	}
}

// RowPicker is a Kernel that may read only some rows of its first input.
type RowPicker interface {
	// PicksRows reports whether it reads just those that its second input names.
	PicksRows() bool
}

// FetchRows asks for the rows of each table before the call that reads them.
func (b *Builder) FetchRows() {
	calls, whole := b.instrs, map[*Var]bool{}
	b.instrs = nil
	for _, call := range calls {
		for i, v := range call.In {
			if v == nil || call.isView() || v.Base().role != TrainedByRow || whole[v.Base()] || v.Size() == 0 {
				continue
			}
			var indices *Var
			if k, ok := call.Kernel.(RowPicker); ok && k.PicksRows() && i == 0 && v == v.Base() {
				indices = call.In[1]
			}
			whole[v.Base()] = indices == nil
			b.instrs = append(b.instrs, &Instr{Kernel: rowsOf(v.Base()), In: []*Var{indices, nil, nil}, origin: call.origin})
		}
		b.instrs = append(b.instrs, call)
	}
}
