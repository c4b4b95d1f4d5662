package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// If and Loop have no kernels: a plan holds the branch that is taken, and every
// turn of a loop. Their graphs take what they use of the outer one as last inputs.

// If (condition, inputs of Then..., inputs of Else...) gives one branch's outputs.
type If struct{ Then, Else *graph.Graph }

// Types implements graph.Op.
func (op If) Types(in []*graph.Value) ([]tensor.DType, error) {
	if _, err := signature(in[:min(len(in), 1)], "b", 'b'); err != nil {
		return nil, err
	}
	types := typesOf(op.Then.Outputs)
	if len(types) == 0 || !slices.Equal(types, typesOf(op.Else.Outputs)) {
		return nil, fmt.Errorf("its branches give %v and %v", types, typesOf(op.Else.Outputs))
	}
	return types, nil
}

// Lower implements graph.Op.
func (op If) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	split := 1 + len(op.Then.Inputs)
	if holds(b, in[0]) {
		return op.Then.Call(b, in[1:split])
	}
	return op.Else.Call(b, in[split:])
}

// Loop ([turns], [condition], carried..., outer...) runs Body, which takes the
// turn, the condition, the Carried values and the outer ones. Body gives the next
// condition, the next carried values, and any more, which Loop stacks.
type Loop struct {
	Body    *graph.Graph
	Carried int
}

// maxUnrolled bounds the calls in a program that has loops.
const maxUnrolled = 1 << 18

// Types implements graph.Op.
func (op Loop) Types(in []*graph.Value) ([]tensor.DType, error) {
	if _, err := signature(in[:min(len(in), 2)], "|ib", 'b'); err != nil {
		return nil, err
	}
	takes, gives := typesOf(op.Body.Inputs), typesOf(op.Body.Outputs)
	if len(gives) < max(2, 1+op.Carried) || !slices.Equal(takes[1:2+op.Carried], gives[:1+op.Carried]) {
		return nil, errors.New("its body does not give a condition and the values that it carries")
	}
	return gives[1:], nil
}

// Lower implements graph.Op.
func (op Loop) Lower(b *plan.Builder, in []*plan.Var) []*plan.Var {
	turns, tests := tensor.MaxSize, optional(in, 1) != nil
	if v := optional(in, 0); v != nil {
		turns = b.Ints(b.Reshape(v))[0]
	}
	state := append(vars(nil, b.Constant(tensor.Scalar(true))), in[min(len(in), 2):]...)
	if tests {
		state[1] = b.Reshape(in[1])
	}
	stacks := make([][]*plan.Var, len(op.Body.Outputs)-1-op.Carried)
	for turn := 0; turn < turns && (!tests || holds(b, state[1])); turn++ {
		if b.Len() > maxUnrolled {
			plan.Failf("after %d turns, the loop is over the limit of %d steps", turn, maxUnrolled)
		}
		state[0] = b.Emit(strided{}, plan.Type{DType: tensor.Int64}, integer(b, turn)) // a call, so that every turn counts
		results := op.Body.Call(b, state)
		copy(state[1:], results[:1+op.Carried])
		for i, v := range results[1+op.Carried:] {
			stacks[i] = append(stacks[i], b.Reshape(v, withRank(v.Shape, v.Rank()+1)...))
		}
	}
	results := slices.Clone(state[2:][:op.Carried])
	for i, stack := range stacks {
		if stack == nil {
			stack = vars(b.Constant(tensor.New(op.Body.Outputs[1+op.Carried+i].DType, 0)))
		}
		results = append(results, apply(b, Concat{}, stack...))
	}
	return results
}

func holds(b *plan.Builder, condition *plan.Var) bool { return b.Value(b.Reshape(condition)).Bools[0] }

func typesOf(values []*graph.Value) []tensor.DType {
	types := make([]tensor.DType, len(values))
	for i, v := range values {
		types[i] = v.DType
	}
	return types
}
