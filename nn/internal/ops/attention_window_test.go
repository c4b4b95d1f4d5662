package ops

import (
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// windowBias adds amount to the scores of keys whose position differs from the query's by more than most.
func (c *testCase) windowBias(positions []int64, most int64, amount float32) *graph.Value {
	keys := graph.Constant(tensor.Vector(positions...))
	distance := c.apply(Unary{Fn: Abs}, c.apply(Binary{Sub}, keys, c.apply(Reshape{}, keys, c.ints(-1, 1))))
	far := c.apply(Binary{Greater}, distance, graph.Constant(tensor.Scalar(most)))
	return c.apply(Where{}, far, graph.Constant(tensor.Scalar(amount)), graph.Constant(tensor.Scalar[float32](0)))
}

func TestAWindowIsNoMatrix(t *testing.T) {
	for seed := range uint64(24) {
		stride, amount := int64(1), float32(-1e30)
		switch seed % 8 { // these only look like windows
		case 6:
			stride = 2
		case 7:
			amount = -1
		}
		c := newCase(t, seed, func(c *testCase) *graph.Value {
			length := c.between(2, 3*reachRows)
			positions := make([]int64, length)
			for i := range positions {
				positions[i] = stride * int64(i)
			}
			window := c.windowBias(positions, int64(c.between(1, 70)), amount)
			tokens, other := c.input(2, length, testWidth), c.floats(c.narrowed([]int{2, 2, length, length})...)
			return c.encoderLayer(tokens, func(scores *graph.Value) *graph.Value {
				if scores = c.apply(Binary{Add}, scores, window); seed%3 == 0 {
					return scores
				}
				return c.apply(Binary{Add}, scores, other)
			})
		})
		requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{})...).Floats, c.infer(c.graph.Bind).Floats, 1e-4)
		_, steps := c.steps(Settings{})
		reaches := slices.ContainsFunc(steps, func(s plan.Step) bool {
			k, ok := s.Kernel.(attention)
			return ok && k.Reach > 0
		})
		if want := seed%8 < 6; reaches != want {
			t.Errorf("seed %d: attention has a reach: %v, want %v", seed, reaches, want)
		}
	}
}
