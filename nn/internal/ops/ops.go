// Package ops has the core ops of the graph, and the passes that choose their
// layouts and fuse them.
//
// An op does what the ONNX operator of the same name does in opset 20, unless
// its comment says otherwise. Broadcasting is NumPy's, and a negative axis
// counts from the end. Inputs in brackets are optional.
//
// To add an op, add a file with a type that implements [graph.Op] and registers
// itself. Its Lower either builds on other ops (see [apply]), and then has
// gradients and fusion for nothing, or emits a [plan.Kernel] of its own, which
// needs a Gradient method to be trained through, and a StableHLO method to run on a device.
package ops

import (
	"fmt"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var registered []graph.Op

func register(ops ...graph.Op) { registered = append(registered, ops...) }

// All returns one value of each op. The gradient tests need a case for each.
func All() []graph.Op { return registered }

// apply lowers an op that has one result.
func apply(b *plan.Builder, op graph.Op, in ...*plan.Var) *plan.Var { return op.Lower(b, in)[0] }

// vars is shorthand for the results of Lower and Gradient.
func vars(v ...*plan.Var) []*plan.Var { return v }

// optional returns input i, or nil if it is left out.
func optional[T any](in []*T, i int) *T {
	if i < len(in) {
		return in[i]
	}
	return nil
}

// signature checks the inputs of an op with one result. Each letter of pattern
// is an input's type: f is float32, i int64, b bool, T any type and N any number,
// the same wherever T or N appears. Inputs after a bar are optional. The letter
// result gives the result's type in the same way.
func signature(in []*graph.Value, pattern string, result rune) ([]tensor.DType, error) {
	types := map[rune]tensor.DType{'f': tensor.Float32, 'i': tensor.Int64, 'b': tensor.Bool}
	n, required := 0, true
	for _, letter := range pattern {
		if letter == '|' {
			required = false
			continue
		}
		v := optional(in, n)
		n++
		want, bound := types[letter]
		switch {
		case v == nil && required:
			return nil, fmt.Errorf("input %d is missing", n)
		case v == nil:
		case letter == 'N' && v.DType == tensor.Bool:
			return nil, fmt.Errorf("input %d is bool, not a number", n)
		case !bound:
			types[letter] = v.DType
		case v.DType != want:
			return nil, fmt.Errorf("input %d is %v, not %v", n, v.DType, want)
		}
	}
	if len(in) > n {
		return nil, fmt.Errorf("has %d inputs, but takes at most %d", len(in), n)
	}
	return []tensor.DType{types[result]}, nil
}

// axisOf resolves an axis that may count from the end.
func axisOf(axis, rank int) int {
	if axis < -rank || axis >= rank {
		plan.Failf("axis %d is out of range for %d dimensions", axis, rank)
	}
	return (axis + rank) % rank
}

// axisSet tells for each of rank axes whether axes lists it.
func axisSet(axes []int, rank int) []bool {
	set := make([]bool, rank)
	for _, axis := range axes {
		if set[axisOf(axis, rank)] {
			plan.Failf("axes %v name an axis twice", axes)
		}
		set[axisOf(axis, rank)] = true
	}
	return set
}

// byType picks the instance of a generic function that suits dtype.
func byType[F any](dtype tensor.DType, floats, ints, bools F) F {
	return [...]F{floats, ints, bools}[dtype]
}

// scalar returns a float32 constant.
func scalar(b *plan.Builder, value float32) *plan.Var { return b.Constant(tensor.Scalar(value)) }

// kernelOf returns the kernel that computes v, if it is a K.
func kernelOf[K plan.Kernel](v *plan.Var) (k K, ok bool) {
	if v.Def != nil {
		k, ok = v.Def.Kernel.(K)
	}
	return k, ok
}

// lastDim returns the size of the last axis, or 1 for a scalar.
func lastDim(shape []int) int { return tensor.Size(shape[max(len(shape)-1, 0):]) }
