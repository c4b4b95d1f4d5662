package plan

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// plan is a compiled program. But for idle, it never changes.
type plan struct {
	Signature
	slots     []slot
	steps     []step
	outputs   []int
	arenaSize int
	folded    map[Recipe]*Buffer

	idle []*instance
}

// slot says where a variable's elements are found in a run.
type slot struct {
	Type
	home     home
	index    int
	constant *Buffer
}

// step is a call whose variables are indices of slots, or -1 for none.
type step struct {
	kernel  Kernel
	in, out []int
	origin  string
	flops   int64
}

// finish makes a plan of the program. The plan keeps no Var, and so none of the
// values that were needed only on the way to its constants.
func (b *Builder) finish(lookup func(Recipe) *Buffer) *plan {
	b.prune()
	p := &plan{folded: b.fold(lookup)}
	b.placeGradients()
	b.FetchRows()
	p.arenaSize = b.assignBuffers()

	known := map[*Var]int{nil: -1}
	for _, call := range b.instrs {
		empty := len(call.Out) > 0 && !slices.ContainsFunc(call.Out, func(v *Var) bool { return v.Size() > 0 })
		if !empty && !call.isView() {
			p.steps = append(p.steps, step{call.Kernel, p.slotsOf(call.In, known), p.slotsOf(call.Out, known), call.origin, costOf(call)})
		}
	}
	p.outputs = p.slotsOf(b.outputs, known)
	b.checkFit(p)
	p.Signature = b.Signature()
	return p
}

// checkFit refuses a plan of which not even one run fits in memory.
func (b *Builder) checkFit(p *plan) {
	bytes := b.made + int64(p.arenaSize+len(b.weights)*tensor.Float32.Bytes())
	for _, v := range b.outputs {
		bytes += int64(v.bytes()) // a run copies them out
	}
	if err := memory.Check("one run of the model", bytes); err != nil {
		b.origin = ""
		Failf("%w", err)
	}
}

func (p *plan) slotsOf(vars []*Var, known map[*Var]int) []int {
	indices := make([]int, len(vars))
	for i, v := range vars {
		if _, ok := known[v]; !ok {
			s := slot{Type: v.Type, home: v.Base().home, index: v.Base().index}
			if v.fixed {
				s = slot{Type: v.Type, home: inConstant, constant: v.value}
			}
			known[v] = len(p.slots)
			p.slots = append(p.slots, s)
		}
		indices[i] = known[v]
	}
	return indices
}

func costOf(call *Instr) int64 {
	if costly, ok := call.Kernel.(Costly); ok {
		return costly.FLOPs(call)
	}
	return 0
}
