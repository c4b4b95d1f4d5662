package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Value computes v now, for an op whose result's shape depends on it. If v
// depends on the elements of an input, the plan serves only runs with those
// same elements.
func (b *Builder) Value(v *Var) tensor.Tensor { return b.evaluate(v).Tensor }

// Knows reports whether a constant can be computed now. While a model is being
// built it has no weights yet.
func (b *Builder) Knows(v *Var) bool { return b.weights != nil || v.home == inConstant }

// Ints is Value for an int64 variable.
func (b *Builder) Ints(v *Var) []int {
	t := b.Value(v)
	ints := make([]int, len(t.Ints))
	for i, n := range t.Ints {
		ints[i] = int(n)
	}
	return ints
}

func (b *Builder) evaluate(v *Var) *Buffer {
	switch {
	case v.value != nil:
	case v.Size() == 0:
		v.value = &Buffer{Tensor: tensor.New(v.DType, v.Shape...)}
	case v.home == inInput && b.samples[v.index].Len() != v.Size():
		Failf("a shape depends on the elements of an input of shape %v", v.Shape)
	case v.home == inInput:
		b.pinned[v.index] = true
		v.value = &Buffer{Tensor: b.samples[v.index]}
	case v.home == inWeights && (!v.fixed || b.weights == nil):
		Failf("a shape depends on a weight, which training may change")
	case v.home == inWeights:
		v.value = &Buffer{Tensor: tensor.Tensor{Shape: v.Shape, Floats: b.weights[v.index:][:v.Size()]}}
	case v.isView():
		v.value = &Buffer{Tensor: b.evaluate(v.Def.In[0]).Tensor}
		v.value.Shape = v.Shape
	default:
		b.call(v.Def)
	}
	return v.value
}

// NewTensor makes a tensor of zeros while compiling, if that fits in memory beside those made before.
func (b *Builder) NewTensor(dtype tensor.DType, shape ...int) tensor.Tensor {
	b.made += int64(tensor.Size(shape) * dtype.Bytes())
	if err := memory.Check(fmt.Sprintf("the model, with a tensor of shape %v,", shape), b.made); err != nil {
		Failf("%w", err)
	}
	return tensor.New(dtype, shape...)
}

// call runs a kernel while compiling.
func (b *Builder) call(call *Instr) {
	in, out := make([]*Buffer, len(call.In)), make([]*Buffer, len(call.Out))
	for i, v := range call.In {
		if v != nil {
			in[i] = b.evaluate(v)
		}
	}
	asker := b.origin
	b.origin = call.origin
	for i, v := range call.Out {
		v.value = &Buffer{Tensor: b.NewTensor(v.DType, v.Shape...)}
		out[i] = v.value
	}
	call.Kernel.Bind(in, out)()
	b.origin = asker
}

// A Recipe is a hash of how a constant is computed. Plans share the constants,
// such as packed weights, that have the same recipe.
type Recipe [sha256.Size]byte

// fold computes the constants that the remaining calls read, unless lookup has
// them already, and removes the calls that made them.
func (b *Builder) fold(lookup func(Recipe) *Buffer) map[Recipe]*Buffer {
	b.instrs = slices.DeleteFunc(b.instrs, func(call *Instr) bool { return len(call.Out) > 0 && call.Out[0].fixed })
	needed := slices.Clone(b.outputs)
	for _, call := range b.instrs {
		needed = append(needed, call.In...)
	}
	folded, recipes := map[Recipe]*Buffer{}, map[*Var]Recipe{}
	for _, v := range needed {
		if v == nil || !v.fixed {
			continue
		}
		if v.Def == nil {
			b.evaluate(v)
			continue
		}
		r := recipeOf(v, recipes)
		if folded[r] == nil {
			folded[r] = lookup(r)
		}
		if folded[r] == nil {
			folded[r] = b.evaluate(v)
			forgetSources(v)
		}
		v.value = folded[r]
	}
	return folded
}

// forgetSources drops the values that only v was computed from, such as weights before they were packed.
func forgetSources(v *Var) {
	for _, source := range v.Def.In {
		if source != nil && source.Def != nil && source.value != nil && source.reads <= 1 {
			source.value = nil
			forgetSources(source)
		}
	}
}

func recipeOf(v *Var, known map[*Var]Recipe) Recipe {
	if r, ok := known[v]; ok || v == nil {
		return r
	}
	text := fmt.Appendf(nil, "%v %d %d ", v.Type, v.home, v.index)
	switch {
	case v.home == inConstant:
		for _, elements := range []any{v.value.Floats, v.value.Ints, v.value.Bools} {
			text, _ = binary.Append(text, binary.LittleEndian, elements) // these types cannot fail
		}
	case v.Def != nil:
		text = fmt.Appendf(text, "%#v %d ", v.Def.Kernel, slices.Index(v.Def.Out, v))
		for _, in := range v.Def.In {
			r := recipeOf(in, known)
			text = append(text, r[:]...)
		}
	}
	known[v] = sha256.Sum256(text)
	return known[v]
}
