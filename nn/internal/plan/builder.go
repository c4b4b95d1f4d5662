package plan

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Builder holds a program, a list of kernel calls on variables of known shapes,
// while passes write and rewrite it.
type Builder struct {
	training bool
	samples  []tensor.Tensor // the inputs of the run that asked for the plan
	pinned   []bool          // the inputs whose elements decided a shape
	inputs   []*Var
	seeds    *Var

	instrs  []*Instr
	outputs []*Var
	origin  string
}

// Training reports whether the program is for training, where dropout drops and
// BatchNorm uses the batch's statistics.
func (b *Builder) Training() bool { return b.training }

// Seeds returns, in training, an int64 vector with a seed for each example.
func (b *Builder) Seeds() *Var { return b.seeds }

// Constant returns a variable that holds t.
func (b *Builder) Constant(t tensor.Tensor) *Var {
	return &Var{Type: Type{t.DType(), t.Shape}, home: inConstant, data: &t, fixed: true}
}

// Emit adds a call with one result.
func (b *Builder) Emit(k Kernel, out Type, in ...*Var) *Var {
	return b.EmitAll(k, []Type{out}, in...)[0]
}

// EmitAll adds a call with several results. One that nothing reads serves the
// kernel as scratch memory.
func (b *Builder) EmitAll(k Kernel, out []Type, in ...*Var) []*Var {
	call := &Instr{Kernel: k, In: slices.Clone(in), origin: b.origin}
	fixed := !slices.ContainsFunc(in, func(v *Var) bool { return v != nil && !v.fixed })
	learns := slices.ContainsFunc(in, func(v *Var) bool { return v != nil && v.learns })
	for _, t := range out {
		if err := tensor.CheckShape(t.Shape); err != nil {
			Failf("%w", err)
		}
		t.Shape = slices.Clone(t.Shape)
		call.Out = append(call.Out, &Var{Type: t, Def: call, fixed: fixed, learns: learns && t.DType == tensor.Float32})
	}
	b.instrs = append(b.instrs, call)
	return slices.Clone(call.Out)
}

// View is the kernel of a reshape. It never runs: its result shares the
// elements of its input.
type View struct{}

// Bind implements Kernel.
func (View) Bind(_, _ []*Buffer) func() { return nil }

// Gradient implements Differentiable.
func (View) Gradient(b *Builder, call *Instr, dOut []*Var) []*Var {
	return []*Var{b.Reshape(dOut[0], call.In[0].Shape...)}
}

// Reshape returns the elements of x under another shape, at no cost.
func (b *Builder) Reshape(x *Var, shape ...int) *Var {
	if tensor.Size(shape) != x.Size() {
		Failf("cannot reshape %v to %v", x.Shape, shape)
	}
	if slices.Equal(x.Shape, shape) {
		return x
	}
	if x.isView() {
		return b.Reshape(x.Def.In[0], shape...)
	}
	return b.Emit(View{}, Type{x.DType, shape}, x)
}

func (v *Var) isView() bool {
	if v.Def == nil {
		return false
	}
	_, ok := v.Def.Kernel.(View)
	return ok
}

// Base returns the variable that v is a reshape of, or v itself.
func (v *Var) Base() *Var {
	for v.isView() {
		v = v.Def.In[0]
	}
	return v
}

// Ints computes an int64 variable now, for an op whose result's shape depends
// on it.
func (b *Builder) Ints(v *Var) []int {
	t := b.Value(v)
	ints := make([]int, len(t.Ints))
	for i, n := range t.Ints {
		ints[i] = int(n)
	}
	return ints
}
