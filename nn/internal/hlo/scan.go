package hlo

import (
	"fmt"
	"slices"
)

// A Scan is a loop over the first axis of some tensors.
type Scan struct {
	Steps   int
	Reverse bool
	State   []*Value
	// Stacks are the types of the tensors that get a row from each step.
	Stacks []Type
	// Step gives the next state and those rows, for position t.
	Step func(t *Value, state []*Value) (next, rows []*Value)
}

// Scan runs the loop, and returns its last state and the stacks.
func (f *Func) Scan(s Scan) (state, stacks []*Value) {
	carried := append([]*Value{f.Scalar(I64, 0)}, s.State...)
	for _, t := range s.Stacks {
		carried = append(carried, f.Zeros(t))
	}
	var types []Type
	for _, v := range carried {
		types = append(types, v.Type)
	}
	firstStack := 1 + len(s.State)
	goesOn := func(p []*Value) []*Value { return []*Value{p[0].Less(s.Steps)} }
	body := func(p []*Value) []*Value {
		t := p[0]
		if s.Reverse {
			t = t.From(s.Steps - 1)
		}
		next, rows := s.Step(t, p[1:firstStack])
		results := append([]*Value{p[0].Add(1)}, next...)
		for i, stack := range p[firstStack:] {
			in := append([]*Value{stack, rows[i].Reshape(replaced(stack.Shape, 0, 1)...)}, stack.corner(t)...)
			results = append(results, f.emit("dynamic_update_slice", stack.Type, "", in...))
		}
		return results
	}
	results := f.emitAll("stablehlo.while", types, "", carried, region{types, goesOn}, region{types, body})
	return results[1:firstStack], results[firstStack:]
}

// At returns position t of the first axis.
func (x *Value) At(t *Value) *Value {
	shape := replaced(x.Shape, 0, 1)
	row := x.emit("dynamic_slice", Type{x.Element, shape}, fmt.Sprint("slice_sizes = ", array(shape)), append([]*Value{x}, x.corner(t)...)...)
	return row.Reshape(shape[1:]...)
}

// corner returns the place of the first element at position t.
func (x *Value) corner(t *Value) []*Value {
	return append([]*Value{t}, slices.Repeat([]*Value{x.Scalar(I64, 0)}, x.Rank()-1)...)
}
