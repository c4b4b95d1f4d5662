package plan

import (
	"fmt"
	"strings"
)

// Step describes one call of a plan, for Env.Watch.
type Step struct {
	Kernel  Kernel
	Origin  string // the node that it came from
	In, Out [][]int
	FLOPs   int64 // 0 unless the kernel is Costly
}

// Name returns what a kernel is called: its String if it has one, else the name
// of its type.
func Name(kernel any) string {
	if s, ok := kernel.(fmt.Stringer); ok {
		return s.String()
	}
	_, name, _ := strings.Cut(fmt.Sprintf("%T", kernel), ".")
	return name
}

func (p *plan) describe(s step) Step {
	shapes := func(slots []int) [][]int {
		list := make([][]int, len(slots))
		for i, slot := range slots {
			if slot >= 0 {
				list[i] = append([]int{}, p.slots[slot].Shape...)
			}
		}
		return list
	}
	return Step{s.kernel, s.origin, shapes(s.in), shapes(s.out), s.flops}
}
