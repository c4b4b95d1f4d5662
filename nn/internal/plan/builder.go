package plan

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Builder holds a program, a list of kernel calls on variables of known shapes,
// while passes write and rewrite it.
type Builder struct {
	samples  []tensor.Tensor // the inputs of the run that asked for the plan
	pinned   []bool          // the inputs whose elements decided a shape
	weights  []float32
	training bool
	shared   bool
	trained  []*Var
	salt     uint64

	instrs  []*Instr
	outputs []*Var
	origin  string
	made    int64 // bytes of the tensors computed while compiling
}

// A Pass writes or rewrites a program. It reports errors with Failf.
type Pass func(*Builder)

// NewBuilder returns an empty program for inputs like these. In training, the
// last input is an int64 vector of seeds, one an example.
func NewBuilder(inputs []tensor.Tensor, weights []float32, training bool) *Builder {
	return &Builder{samples: inputs, pinned: make([]bool, len(inputs)), weights: weights, training: training}
}

// Apply runs passes in order.
func (b *Builder) Apply(passes ...Pass) (err error) {
	defer catch(&err, &b.origin)
	for _, pass := range passes {
		b.origin = ""
		pass(b)
	}
	return nil
}

// SetOrigin names, for messages, the node that the next calls come from.
func (b *Builder) SetOrigin(name string) { b.origin = name }

// SetOutputs says what the program is to compute.
func (b *Builder) SetOutputs(outputs []*Var) { b.outputs = outputs }

// Len returns how many calls have been emitted.
func (b *Builder) Len() int { return len(b.instrs) }

// Since returns the calls that were emitted after the first n.
func (b *Builder) Since(n int) []*Instr { return b.instrs[n:] }

// Training reports whether the program is for training, where dropout drops and
// BatchNorm uses the batch's statistics.
func (b *Builder) Training() bool { return b.training }

// ShareBatch is a pass that comes first if the batch is one worker's part of a
// larger one, whose statistics BatchNorm is to use.
func ShareBatch(b *Builder) { b.shared = true }

// SharesBatch reports whether [ShareBatch] has run.
func (b *Builder) SharesBatch() bool { return b.shared }

// Seeds returns, in training, the seed of each example, and a salt that is
// different for each caller.
func (b *Builder) Seeds() (seeds *Var, salt uint64) {
	b.salt++
	return b.Input(len(b.samples)-1, tensor.Int64), b.salt
}

// Input returns a variable for input i.
func (b *Builder) Input(i int, dtype tensor.DType) *Var {
	return &Var{Type: Type{dtype, slices.Clone(b.samples[i].Shape)}, home: inInput, index: i}
}

// Weight returns a variable for a tensor in the flat vector. One that
// training leaves alone is a constant, as all are in inference.
func (b *Builder) Weight(offset int, shape []int, role Role) *Var {
	v := &Var{Type: Floats(shape...), home: inWeights, index: offset, fixed: !b.training || role == Untrained}
	if b.training {
		v.role, v.learns = role, role == Trained || role == TrainedByRow
	}
	if v.learns {
		b.trained = append(b.trained, v)
	}
	return v
}

// Constant returns a variable that holds t.
func (b *Builder) Constant(t tensor.Tensor) *Var {
	return &Var{Type: Type{t.DType(), t.Shape}, home: inConstant, value: &Buffer{Tensor: t}, fixed: true}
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

func (v *Var) isView() bool { return v.Def != nil && v.Def.isView() }

// Base returns the variable that v is a reshape of, or v itself.
func (v *Var) Base() *Var {
	for v.isView() {
		v = v.Def.In[0]
	}
	return v
}

// Calls returns what each run has to do: no reshapes, and nothing constant.
func (b *Builder) Calls() []*Instr {
	b.prune()
	return slices.DeleteFunc(slices.Clone(b.instrs), func(call *Instr) bool {
		return call.isView() || (len(call.Out) > 0 && call.Out[0].fixed)
	})
}

// FLOPs returns the cost of one run: what costly kernels report, and one for
// each element that the others write.
func (b *Builder) FLOPs() int64 {
	var total int64
	for _, call := range b.Calls() {
		if costly, ok := call.Kernel.(Costly); ok {
			total += costly.FLOPs(call)
		} else if len(call.Out) > 0 {
			total += int64(call.Out[0].Size())
		}
	}
	return total
}
