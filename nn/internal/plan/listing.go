package plan

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// This file shows a program to a back end that makes its own plan of it, in a last pass.

// Outputs returns what the program is to compute.
func (b *Builder) Outputs() []*Var { return b.outputs }

// A Signature says which inputs a plan serves.
type Signature struct {
	inputs []tensor.Tensor // shapes, and the elements of those that are pinned
	pinned []bool
}

// Signature returns that of the program, as far as it has been compiled.
func (b *Builder) Signature() Signature {
	s := Signature{pinned: b.pinned}
	for i, t := range b.samples {
		if !b.pinned[i] {
			t = tensor.Tensor{Shape: t.Shape}
		}
		s.inputs = append(s.inputs, t.Clone())
	}
	return s
}

// Serves reports whether the plan is right for these inputs.
func (s Signature) Serves(inputs []tensor.Tensor) bool {
	for i, t := range inputs {
		if !slices.Equal(t.Shape, s.inputs[i].Shape) || (s.pinned[i] && !t.Equal(s.inputs[i])) {
			return false
		}
	}
	return true
}

// Outline describes the program's calls.
func (b *Builder) Outline() (o Outline) {
	shapes := func(vars []*Var) [][]int {
		list := make([][]int, len(vars))
		for i, v := range vars {
			if v != nil {
				list[i] = v.Shape
			}
		}
		return list
	}
	for _, call := range b.Calls() {
		o.Steps = append(o.Steps, Step{call.Kernel, call.origin, shapes(call.In), shapes(call.Out), costOf(call)})
	}
	o.Outputs = shapes(b.outputs)
	return o
}

// Input returns the number of the input that v is.
func (v *Var) Input() (number int, ok bool) { return v.index, v.home == inInput }

// Weight returns the place in the flat vector of the weight that v is.
func (v *Var) Weight() (offset int, ok bool) { return v.index, v.home == inWeights }

// Constants answers questions about the fixed variables of one program.
type Constants struct {
	recipes map[*Var]Recipe
	weighty map[*Var]bool
}

// NewConstants returns one that knows nothing yet.
func NewConstants() Constants { return Constants{map[*Var]Recipe{}, map[*Var]bool{}} }

// Recipe returns that of v.
func (c Constants) Recipe(v *Var) Recipe { return recipeOf(v, c.recipes) }

// FromWeights reports whether v, which may be nil, would be different in a model with other weights.
func (c Constants) FromWeights(v *Var) bool {
	from, known := c.weighty[v]
	if !known && v != nil {
		from = v.home == inWeights || v.Def != nil && slices.ContainsFunc(v.Def.In, c.FromWeights)
		c.weighty[v] = from
	}
	return from
}

// Origin names the node that the call came from.
func (call *Instr) Origin() string { return call.origin }

// A Duty is what one of training's own hooks does.
type Duty uint8

// The duties. The inputs of each are in brackets.
const (
	NoDuty       Duty = iota
	TakeLoss          // (output), which gives the output's gradient
	TakeGradient      // ([gradient]) of a dense weight
	TakeRows          // ([indices], rows, [scales]), as in [RowGradient]
	FetchRows         // ([indices])
)

// Duty returns the call's, and the place in the flat vector of the weight that it is about.
func (call *Instr) Duty() (duty Duty, offset int) {
	switch h := call.Kernel.(type) {
	case lossHook:
		return TakeLoss, 0
	case gradientHook:
		return TakeGradient, h.offset
	case rowsHook:
		if call.In[1] == nil {
			return FetchRows, h.offset
		}
		return TakeRows, h.offset
	}
	return NoDuty, 0
}

// RunOnce runs a kernel or a hook outside a plan.
func RunOnce(k Kernel, origin string, env *Env, in, out []*Buffer) (err error) {
	defer catch(&err, &origin)
	if h, ok := k.(Hook); ok {
		h.BindEnv(env, in, out)()
	} else {
		k.Bind(in, out)()
	}
	return nil
}
