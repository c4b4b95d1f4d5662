package ops

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Between its attentions, a transformer treats each token alone. So it can leave out the
// tokens that nobody will read.

// byRow tells which inputs of a call have a row for each of the n rows of its result,
// if no row of it depends on another. Otherwise it returns nil.
func byRow(k plan.Kernel, in []*plan.Var, out plan.Type, n int) []bool {
	if out.DType != tensor.Float32 || out.Size() == 0 || out.Size()%n != 0 {
		return nil
	}
	width := out.Size() / n
	switch k := k.(type) {
	case finished:
		if p, ok := k.Core.(packedProduct); ok && p.X[0] == 0 && out.Shape[0] == n {
			return []bool{false, in[1] != nil, in[2] != nil, true, false}
		}
	case layerNorm:
		if in[1].Size() == width {
			return []bool{true, false, false}
		}
	case Unary:
		if _, ok := activations[k.Fn]; ok {
			return []bool{true}
		}
	case Binary:
		suits := func(x *plan.Var) bool {
			return x.Size() == out.Size() || (x.Size() == width || x.Size() == 1) && isRowOf(x.Shape, out.Shape)
		}
		if vectorised[k.Fn] != nil && suits(in[0]) && suits(in[1]) && max(in[0].Size(), in[1].Size()) == out.Size() {
			return []bool{in[0].Size() == out.Size(), in[1].Size() == out.Size()}
		}
	}
	return nil
}

// pickRowsOf returns a call's inputs, with pick applied to those that have rows.
func pickRowsOf(b *plan.Builder, in []*plan.Var, rows []bool, pick func(*plan.Var) *plan.Var) []*plan.Var {
	picked := slices.Clone(in)
	for i, x := range in {
		if rows[i] {
			picked[i] = pick(x)
		} else if x != nil && x.Rank() > 1 {
			picked[i] = b.Reshape(x, x.Size())
		}
	}
	return picked
}

// skipUnread computes only the one token that a classifier takes from each sequence,
// from the last attention on.
func skipUnread(b *plan.Builder) {
	var early int // calls up to the last attention
	b.Rewrite(func(b *plan.Builder, k plan.Kernel, in []*plan.Var, out plan.Type) *plan.Var {
		switch k := k.(type) {
		case attention:
			early = b.Len() + 1
		case Gather:
			if x := in[0]; early > 0 && k.Axis == 1 && x.Rank() == 3 && in[1].Fixed() && in[1].Size() == 1 && x.Size() > 0 {
				p := tokenPicker{b, x.Shape[0], x.Shape[1], in[1], b.Since(early), map[*plan.Var]*plan.Var{}}
				return b.Reshape(p.pick(x), out.Shape...)
			}
		}
		return nil
	})
}

type tokenPicker struct {
	*plan.Builder
	batch, length int
	index         *plan.Var
	late          []*plan.Instr
	picked        map[*plan.Var]*plan.Var
}

// pick returns the token's row of v for each sequence.
func (p tokenPicker) pick(v *plan.Var) *plan.Var {
	v = v.Base()
	if p.picked[v] != nil {
		return p.picked[v]
	}
	width := v.Size() / (p.batch * p.length)
	var rows []bool
	if slices.Contains(p.late, v.Def) {
		rows = byRow(v.Def.Kernel, v.Def.In, v.Type, p.batch*p.length)
	}
	if rows != nil {
		p.picked[v] = p.Emit(v.Def.Kernel, plan.Floats(p.batch, width), pickRowsOf(p.Builder, v.Def.In, rows, p.pick)...)
	} else {
		p.picked[v] = p.Reshape(apply(p.Builder, Gather{1}, p.Reshape(v, p.batch, p.length, width), p.index), p.batch, width)
	}
	return p.picked[v]
}
