package ops

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func init() {
	addCase("Identity", func(c *testCase) *graph.Value { return c.apply(Identity{}, c.floats(c.shape(2)...)) })
	addCase("Flatten", func(c *testCase) *graph.Value { return c.apply(Flatten{c.between(-3, 3)}, c.floats(c.shape(3)...)) })
	addCase("Reshape", func(c *testCase) *graph.Value { return c.apply(Reshape{}, c.floats(c.shape(3)...), c.ints(0, -1)) })
	addCase("Squeeze", func(c *testCase) *graph.Value { return c.apply(Squeeze{}, c.floats(c.shape(4)...)) })
	addCase("Unsqueeze", func(c *testCase) *graph.Value { return c.apply(Unsqueeze{}, c.floats(c.shape(2)...), c.ints(-1, 1)) })
	addCase("Transpose", func(c *testCase) *graph.Value {
		rank := c.between(2, 4)
		return c.apply(Transpose{c.Perm(rank)}, c.floats(c.shape(rank)...))
	})
	addCase("Slice", func(c *testCase) *graph.Value {
		return c.apply(Slice{}, c.floats(5, 3, 6), c.ints(c.between(-4, 2), c.between(3, 9)), c.ints(99, c.between(-9, -5)),
			c.ints(0, -1), c.ints(c.between(1, 2), -c.between(1, 2)))
	})
	addCase("Expand", func(c *testCase) *graph.Value {
		shape := c.shape(3)
		return c.apply(Expand{}, c.floats(c.narrowed(shape)...), c.ints(c.narrowed(shape)...))
	})
	addCase("Shape", func(c *testCase) *graph.Value {
		shape := c.shape(3)
		return c.apply(Expand{}, c.floats(c.narrowed(shape)...), c.apply(Shape{}, c.input(shape...)))
	})
	addCase("Range", func(c *testCase) *graph.Value {
		return c.apply(Gather{}, c.floats(9, 2), c.apply(Range{}, c.ints(8), c.ints(c.between(-1, 5)), c.ints(-c.between(1, 3))))
	})
	addCase("Gather", func(c *testCase) *graph.Value {
		shape, axis := c.shape(3), c.IntN(3)
		return c.apply(Gather{axis}, c.floats(shape...), c.indices(shape[axis], c.shape(c.between(0, 2))...))
	})
	addCase("Gather", func(c *testCase) *graph.Value { // an embedding that is also a dense layer's weights
		table := c.param(graph.Rows, -1, 1, 6, 3)
		return c.apply(MatMul{}, c.apply(Gather{}, table, c.indices(6, c.shape(2)...)), c.apply(Transpose{}, table))
	})
	addCase("Concat", func(c *testCase) *graph.Value {
		shape, axis := c.shape(3), c.IntN(3)
		parts := make([]*graph.Value, c.between(1, 3))
		for i := range parts {
			shape[axis] = c.between(max(0, 1-i), 3) // all but the first may be empty
			parts[i] = c.floats(slices.Clone(shape)...)
		}
		return c.apply(Concat{axis - 3*c.IntN(2)}, parts...)
	})
}

func TestShapeArithmeticFolds(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		x := c.input(2, 3, 4)
		dims := c.apply(Shape{}, x)
		rest := c.apply(Reduce{Fn: ReduceProd, KeepDims: true}, c.apply(Slice{}, dims, c.ints(1), c.ints(3)))
		shape := c.apply(Concat{}, c.apply(Gather{}, dims, c.ints(0)), rest)
		shape = c.apply(Where{}, c.apply(Binary{Equal}, shape, c.ints(-1)), c.apply(Expand{}, c.ints(1), c.ints(2)), shape)
		positions := c.apply(Cast{tensor.Float32}, c.apply(Range{}, c.ints(0), rest, c.ints(1)))
		return c.apply(Binary{Add}, c.apply(Reshape{}, x, shape), positions)
	})
	want := slices.Clone(c.inputs[0].Floats)
	for i := range want {
		want[i] += float32(i % 12)
	}
	requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{})...).Floats, want, 0)
	requireCalls(c, false, "Binary")
}

func TestShapesThatDependOnAnInputGetTheirOwnPlans(t *testing.T) {
	var g graph.Graph
	out, err := g.AddNode("", Reshape{}, g.AddInput("x", tensor.Float32), g.AddInput("shape", tensor.Int64))
	if err != nil {
		t.Fatal(err)
	}
	g.Outputs = out
	plans := plan.NewCache(nil, false, InferencePasses(&g, Settings{})...)
	for _, rows := range []int{2, 3, 2} {
		got, err := plans.Run(plan.Env{Inputs: []tensor.Tensor{tensor.New(tensor.Float32, 6), tensor.Vector(int64(rows), -1)}})
		if want := []int{rows, 6 / rows}; err != nil || !slices.Equal(got[0].Shape, want) {
			t.Errorf("got %v, %v; want shape %v", got, err, want)
		}
	}
}

func TestBadShapesAndValuesAreErrors(t *testing.T) {
	for want, build := range map[string]caseFunc{
		"Add: shapes [[2] [3]] do not broadcast":        func(c *testCase) *graph.Value { return c.apply(Binary{Add}, c.input(2), c.input(3)) },
		"MatMul: cannot multiply shapes [2 3] and [2]":  func(c *testCase) *graph.Value { return c.apply(MatMul{}, c.input(2, 3), c.input(2)) },
		"Reshape: cannot reshape [5] to [2 -1]":         func(c *testCase) *graph.Value { return c.apply(Reshape{}, c.input(5), c.ints(2, -1)) },
		"Softmax: axis 2 is out of range":               func(c *testCase) *graph.Value { return c.apply(Softmax{Axis: 2}, c.input(2, 2)) },
		"Gather: index 4 is out of range for 4 entries": func(c *testCase) *graph.Value { return c.apply(Gather{}, c.input(4), c.ints(4)) },
		"Div: an integer is divided by zero":            func(c *testCase) *graph.Value { return c.apply(Binary{Div}, c.ints(1), c.ints(0)) },
		"Expand: shape [65536 65536] is over the limit": func(c *testCase) *graph.Value { return c.apply(Expand{}, c.input(), c.ints(1<<16, 1<<16)) },
		"MaxPool: a window of 3×3 is larger": func(c *testCase) *graph.Value {
			return c.apply(MaxPool{Kernel: []int{3, 3}}, c.input(1, 1, 2, 5))
		},
	} {
		c := newCase(t, 1, build)
		_, err := plan.NewCache(nil, false, InferencePasses(&c.graph, Settings{})...).Run(plan.Env{Inputs: c.inputs})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}
