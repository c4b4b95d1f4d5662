package ops

import (
	"math"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var cases = map[string][]caseFunc{}

// addCase adds a way to draw graphs that use the op with this name.
func addCase(name string, build caseFunc) { cases[name] = append(cases[name], build) }

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	const draws = 20
	for _, op := range All() {
		name := graph.OpName(op)
		t.Run(name, func(t *testing.T) {
			if len(cases[name]) == 0 {
				t.Fatalf("no case: call addCase(%q, ...) in a test file", name)
			}
			var checked, kinks int
			for _, build := range cases[name] {
				for seed := range uint64(draws) {
					c := newCase(t, seed, build)
					if !slices.ContainsFunc(c.graph.Nodes, func(n *graph.Node) bool { return graph.OpName(n.Op) == name }) {
						t.Fatal("the case does not use the op")
					}
					n, k := checkGradient(c, seed)
					checked, kinks = checked+n, kinks+k
				}
			}
			if kinks*10 >= checked {
				t.Errorf("%d of %d gradients match only one side's slope, or lie between", kinks, checked)
			}
		})
	}
}

// checkGradient compares some trained weights' gradients with central
// differences. Where a kink or a jump lies within the step, the slopes on the two
// sides differ, and the gradient need only lie between them.
func checkGradient(c *testCase, seed uint64) (checked, kinks int) {
	const step, tolerance, perParam = 1.0 / 256, 2e-3, 12
	objective := c.objective(TrainingPasses(&c.graph, Settings{})...)
	start := slices.Clone(c.weights)
	moved := func(i int, by float32) float64 {
		copy(c.weights, start)
		c.weights[i] += by
		value, _ := objective()
		return value
	}
	here, grad := objective()
	for _, p := range c.graph.Params {
		if p.Param.Kind != graph.Dense && p.Param.Kind != graph.Rows {
			continue
		}
		size := tensor.Size(p.Param.Shape)
		for _, i := range c.Perm(size)[:min(size, perParam)] {
			i += p.Param.Offset
			left, right := (here-moved(i, -step))/step, (moved(i, step)-here)/step
			got, want := float64(grad[i]), (left+right)/2
			slack := tolerance * max(1, math.Abs(want), math.Abs(here)/10)
			checked++
			switch {
			case math.Abs(got-want) <= slack:
			case got >= min(left, right)-slack && got <= max(left, right)+slack:
				kinks++
			default:
				c.t.Fatalf("seed %d: %s%v element %d has gradient %v, want %v", seed, p.Name, p.Param.Shape, i-p.Param.Offset, got, want)
			}
		}
	}
	return checked, kinks
}
