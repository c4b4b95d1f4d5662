package ops

import (
	"math"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func (c *testCase) with(fn BinaryFn, x *graph.Value, y float32) *graph.Value {
	return c.apply(Binary{fn}, x, graph.Constant(tensor.Scalar(y)))
}

func (c *testCase) spelledLayerNorm(x *graph.Value, axis int) *graph.Value {
	mean := func(v *graph.Value) *graph.Value {
		return c.apply(Reduce{Fn: ReduceMean, KeepDims: true}, v, c.ints(axis))
	}
	centred := c.apply(Binary{Sub}, x, mean(x))
	y := c.apply(Binary{Div}, centred, c.apply(Unary{Fn: Sqrt}, c.with(Add, mean(c.with(Pow, centred, 2)), 1e-3)))
	return c.apply(Binary{Add}, c.apply(Binary{Mul}, y, c.floats(4)), c.floats(4))
}

func (c *testCase) shiftedReLU6(x *graph.Value) *graph.Value {
	return c.apply(Unary{Fn: Clip, Beta: 6}, c.with(Add, x, 3))
}

// maskedAttention is one head of the way PyTorch exports it.
func (c *testCase) maskedAttention(x, visible *graph.Value) *graph.Value {
	zero, never := graph.Constant(tensor.Scalar[float32](0)), graph.Constant(tensor.Scalar(float32(math.Inf(-1))))
	scores := c.with(Div, c.apply(MatMul{}, c.dense(x, 4, 4), c.apply(Transpose{[]int{0, 2, 1}}, x)), 8)
	weights := c.apply(Softmax{Axis: -1}, c.apply(Binary{Add}, scores, c.apply(Where{}, visible, zero, never)))
	return c.apply(MatMul{}, c.apply(Where{}, c.apply(Unary{Fn: IsNaN}, weights), zero, weights), x)
}

func TestSpelledOutLayersBecomeOneKernel(t *testing.T) {
	for name, test := range map[string]struct {
		layer func(c *testCase, x *graph.Value) *graph.Value
		calls string
	}{
		"LayerNorm": {func(c *testCase, x *graph.Value) *graph.Value { return c.spelledLayerNorm(x, -1) }, "layerNorm"},
		"a norm along another axis": {
			func(c *testCase, x *graph.Value) *graph.Value { return c.spelledLayerNorm(x, 1) },
			"reduction Binary Binary reduction Binary Unary Binary Binary Binary",
		},
		"hard-swish by HardSigmoid": {func(c *testCase, x *graph.Value) *graph.Value {
			return c.apply(Binary{Mul}, c.apply(Unary{HardSigmoid, 1.0 / 6, 0.5}, x), x)
		}, "Unary"},
		"hard-swish divided first": {func(c *testCase, x *graph.Value) *graph.Value {
			return c.apply(Binary{Mul}, x, c.with(Div, c.shiftedReLU6(x), 6))
		}, "Unary"},
		"hard-swish divided last": {func(c *testCase, x *graph.Value) *graph.Value {
			return c.with(Mul, c.apply(Binary{Mul}, x, c.shiftedReLU6(x)), 1.0/6)
		}, "Unary"},
		"two layers of attention, with a row that sees nothing": {func(c *testCase, x *graph.Value) *graph.Value {
			keys := c.input(2, 1, 3)
			copy(c.inputs[1].Floats, []float32{1, 1, 0, 0, 0, 0})
			visible := c.with(Greater, keys, 0)
			return c.maskedAttention(c.maskedAttention(x, visible), visible)
		}, "Binary Where packedProduct attention packedProduct attention"},
		"keys transposed with the batch and heads merged": {func(c *testCase, x *graph.Value) *graph.Value {
			heads := c.apply(Transpose{[]int{0, 2, 1, 3}}, c.apply(Reshape{}, x, c.ints(2, 3, 2, 2)))
			keys := c.apply(Transpose{[]int{0, 2, 1}}, c.apply(Reshape{}, heads, c.ints(4, 3, 2)))
			return c.apply(MatMul{}, heads, c.apply(Reshape{}, keys, c.ints(2, 2, 2, 3)))
		}, "product"},
		"patches": {func(c *testCase, x *graph.Value) *graph.Value {
			images := c.apply(Transpose{[]int{0, 3, 1, 2}}, c.apply(Reshape{}, x, c.ints(1, 2, 3, 4)))
			return c.apply(Softmax{Axis: -1}, c.apply(Transpose{[]int{0, 2, 1}}, c.apply(Reshape{}, images, c.ints(1, 4, 6))))
		}, "softmax"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCase(t, 1, func(c *testCase) *graph.Value {
				return test.layer(c, c.apply(Binary{Mul}, c.input(2, 3, 4), c.floats(4)))
			})
			calls := "Binary " + test.calls
			requireCalls(c, false, calls)
			requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{})...).Floats, c.infer(c.graph.Bind).Floats, 1e-5)
			checkGradient(c, 1)
		})
	}
}

func TestTheMaximumOfAWideSequenceIsPooled(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		return c.apply(Reduce{Fn: ReduceMax}, c.input(2, 3, shortLine), c.ints(1))
	})
	requireCalls(c, false, "maxPool")
	for i, got := range c.infer(InferencePasses(&c.graph, Settings{})...).Floats {
		x := c.inputs[0].Floats[i/shortLine*3*shortLine+i%shortLine:]
		if want := slices.Max([]float32{x[0], x[shortLine], x[2*shortLine]}); got != want {
			t.Errorf("element %d is %v, want %v", i, got, want)
		}
	}
}

func TestFrozenLayersRunAsInInference(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		x := c.relu(c.batchNorm(c.conv(c.input(2, 1, 4, 4), 1, 3), 3, graph.Statistic))
		for _, p := range c.graph.Params {
			p.Param.Kind = graph.Frozen
		}
		return c.dense(c.apply(Flatten{1}, c.apply(GlobalAveragePool{}, x)), 3, 2)
	})
	requireCalls(c, true, "packedConv reduction product reduction product")
}
