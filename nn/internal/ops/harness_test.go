package ops

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// testCase draws a random graph. Its float32 inputs are parameters, so that
// they get gradients.
type testCase struct {
	*rand.Rand
	t       *testing.T
	graph   graph.Graph
	weights []float32
	inputs  []tensor.Tensor
}

// A caseFunc adds nodes to a case, and returns a float32 result.
type caseFunc func(c *testCase) *graph.Value

func newCase(t *testing.T, seed uint64, build caseFunc) *testCase {
	t.Helper()
	c := &testCase{Rand: rand.New(rand.NewPCG(seed, 0)), t: t}
	c.graph.Outputs = []*graph.Value{build(c)}
	return c
}

// between draws from lo to hi, both included.
func (c *testCase) between(lo, hi int) int { return lo + c.IntN(hi-lo+1) }

func (c *testCase) coin() bool { return c.IntN(2) == 0 }

func (c *testCase) shape(rank int) []int {
	shape := make([]int, rank)
	for i := range shape {
		shape[i] = c.between(1, 4)
	}
	return shape
}

// narrowed draws a shape that broadcasts to shape.
func (c *testCase) narrowed(shape []int) []int {
	shape = slices.Clone(shape[c.IntN(2)*c.between(0, len(shape)):])
	for i := range shape {
		if c.IntN(4) == 0 {
			shape[i] = 1
		}
	}
	return shape
}

func (c *testCase) param(kind graph.ParamKind, lo, hi float32, shape ...int) *graph.Value {
	for range tensor.Size(shape) {
		c.weights = append(c.weights, lo+(hi-lo)*c.Float32())
	}
	return c.graph.AddParam(fmt.Sprint("p", len(c.graph.Params)), kind, shape...)
}

func (c *testCase) floats(shape ...int) *graph.Value { return c.param(graph.Dense, -2, 2, shape...) }

func (c *testCase) positive(shape ...int) *graph.Value { return c.param(graph.Dense, 0.5, 2, shape...) }

// input adds an input, which unlike a parameter is not a constant in inference.
func (c *testCase) input(shape ...int) *graph.Value {
	t := tensor.New(tensor.Float32, shape...)
	for i := range t.Floats {
		t.Floats[i] = 2*c.Float32() - 1
	}
	c.inputs = append(c.inputs, t)
	return c.graph.AddInput(fmt.Sprint("x", len(c.inputs)), tensor.Float32)
}

func (*testCase) ints(values ...int) *graph.Value {
	t := tensor.New(tensor.Int64, len(values))
	for i, v := range values {
		t.Ints[i] = int64(v)
	}
	return graph.Constant(t)
}

// indices draws positions in an axis of length n, from either end.
func (c *testCase) indices(n int, shape ...int) *graph.Value {
	t := tensor.New(tensor.Int64, shape...)
	for i := range t.Ints {
		t.Ints[i] = int64(c.between(-n, n-1))
	}
	return graph.Constant(t)
}

func (c *testCase) applyAll(op graph.Op, in ...*graph.Value) []*graph.Value {
	c.t.Helper()
	out, err := c.graph.AddNode("", op, in...)
	if err != nil {
		c.t.Fatal(err)
	}
	return out
}

func (c *testCase) apply(op graph.Op, in ...*graph.Value) *graph.Value {
	c.t.Helper()
	return c.applyAll(op, in...)[0]
}

// shapeOf returns the shape of v.
func (c *testCase) shapeOf(v *graph.Value) (shape []int) {
	c.t.Helper()
	err := plan.NewBuilder(c.inputs, c.weights, false).Apply(func(b *plan.Builder) { shape = c.graph.Lower(b, v)[0].Shape })
	if err != nil {
		c.t.Fatal(err)
	}
	return slices.Clone(shape)
}

func (c *testCase) infer(passes ...plan.Pass) tensor.Tensor {
	c.t.Helper()
	out, err := plan.NewCache(c.weights, false, passes...).Run(plan.Env{Inputs: c.inputs})
	if err != nil {
		c.t.Fatal(err)
	}
	return out[0]
}

// objective returns a function that computes a fixed random combination of the
// output's elements, and its gradient, at the current weights.
func (c *testCase) objective(passes ...plan.Pass) func() (float64, []float32) {
	plans := plan.NewCache(c.weights, true, passes...)
	return func() (value float64, grad []float32) {
		grad = make([]float32, len(c.weights))
		_, err := plans.Run(plan.Env{
			Inputs:   append(slices.Clip(c.inputs), tensor.Vector[int64](7)),
			Gradient: grad,
			Loss: func(output tensor.Tensor, dOutput []float32) {
				for i, y := range output.Floats {
					dOutput[i] = float32(math.Sin(float64(i*i + 1)))
					value += float64(dOutput[i]) * float64(y)
				}
			},
			Rows: func(g plan.RowGradient) {
				g.Each(func(start int, row []float32, scale float32) { kernels.Axpy(grad[start:][:len(row)], row, scale) })
			},
		})
		if err != nil {
			c.t.Fatal(err)
		}
		return value, grad
	}
}

// requireClose compares relative to the largest value wanted.
func requireClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, want %d", what, len(got), len(want))
	}
	largest := 1.0
	for _, w := range want {
		largest = max(largest, math.Abs(float64(w)))
	}
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*largest) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}
