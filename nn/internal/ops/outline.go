package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Arithmetic names the steps that compute, and leaves out those that only move elements.
// Where two plans of one graph differ in it, they fused different things, and may round differently.
func Arithmetic(steps []plan.Step) (names []string) {
	for _, s := range steps {
		switch s.Kernel.(type) {
		case Transpose, strided:
		default:
			names = append(names, plan.Name(s.Kernel))
		}
	}
	return names
}

// ReducesAll reports whether a step takes the least or the largest of all elements,
// as a model that is quantised as it runs does. It then looks across the rows of a batch.
func ReducesAll(s plan.Step) bool {
	k, ok := s.Kernel.(reduction)
	return ok && (k.Fn == ReduceMin || k.Fn == ReduceMax) && tensor.Size(s.Out[0]) == 1
}

// SkipsPadding reports whether a step finds where sequences end.
func SkipsPadding(s plan.Step) bool {
	_, ok := s.Kernel.(sequenceStarts)
	return ok
}
