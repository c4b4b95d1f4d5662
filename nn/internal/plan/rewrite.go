package plan

import "slices"

// A Rule may replace a call that has one result. It emits the replacement and
// returns it, or returns nil to keep the call. The inputs have been rewritten
// already, so their Def is how a rule looks back along a chain.
type Rule func(b *Builder, k Kernel, in []*Var, out Type) *Var

// Rewrite passes each call through rule, in order, and drops the calls that
// nothing needs any more.
func (b *Builder) Rewrite(rule Rule) {
	b.prune()
	old := b.instrs
	b.instrs = nil
	renamed := map[*Var]*Var{}
	rename := func(vars []*Var) []*Var {
		vars = slices.Clone(vars)
		for i, v := range vars {
			if r, ok := renamed[v]; ok {
				vars[i] = r
			}
		}
		return vars
	}
	for _, call := range old {
		b.origin = call.origin
		for i, v := range b.replace(call, rename(call.In), rule) {
			renamed[call.Out[i]] = v
			if !call.isView() {
				v.Base().reads += call.Out[i].reads
			}
		}
	}
	b.outputs = rename(b.outputs)
	b.prune()
}

func (b *Builder) replace(call *Instr, in []*Var, rule Rule) []*Var {
	if len(call.Out) == 1 {
		out := call.Out[0]
		if out.isView() {
			return []*Var{b.Reshape(in[0], out.Shape...)}
		}
		if v := rule(b, call.Kernel, in, out.Type); v != nil {
			return []*Var{v}
		}
	}
	types := make([]Type, len(call.Out))
	for i, v := range call.Out {
		types[i] = v.Type
	}
	return b.EmitAll(call.Kernel, types, in...)
}

// Shared reports, during a rewrite, whether more than one call reads the elements
// of v. Fusing such a variable away would compute it twice.
func (v *Var) Shared() bool { return v.Base().reads > 1 }

// prune drops the calls that neither outputs nor effects need, and counts the
// reads of the results that stay.
func (b *Builder) prune() {
	reads := map[*Var]int{}
	for _, v := range b.outputs {
		reads[v]++
	}
	var kept []*Instr
	for _, call := range slices.Backward(b.instrs) {
		needed := len(call.Out) == 0
		for _, v := range call.Out {
			v.reads = reads[v]
			needed = needed || v.reads > 0
		}
		if !needed {
			continue
		}
		kept = append(kept, call)
		for _, v := range call.In {
			if call.isView() {
				reads[v] += call.Out[0].reads
			} else {
				reads[v]++
			}
		}
	}
	slices.Reverse(kept)
	b.instrs = kept
}

func (call *Instr) isView() bool {
	_, ok := call.Kernel.(View)
	return ok
}
