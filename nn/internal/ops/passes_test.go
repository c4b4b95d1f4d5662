package ops

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// randomNetwork chains image layers, in the orders that the passes look for and
// in others. Values of rank 4 are used again at random, as shortcuts are.
func randomNetwork(c *testCase) *graph.Value {
	x := c.input(c.between(1, 3), c.between(1, 3), 6, 5)
	earlier := []*graph.Value{x}
	for i := range c.between(2, 9) {
		x = c.randomLayer(x, earlier, min(i, 1)*c.IntN(16))
		earlier = append(earlier, x)
	}
	x = c.apply(Flatten{1}, x)
	x = c.apply(MatMul{}, x, c.stored([]int{c.shapeOf(x)[1], 3}))
	if c.coin() {
		x = c.batchNorm(x, 3, graph.Frozen)
	}
	return c.apply(Binary{Add}, x, c.floats(3))
}

func (c *testCase) randomLayer(x *graph.Value, earlier []*graph.Value, kind int) *graph.Value {
	shape := c.shapeOf(x)
	other := earlier[c.IntN(len(earlier))]
	if !slices.Equal(c.shapeOf(other), shape) {
		other = c.floats(c.narrowed(shape)...)
	}
	switch same := (Window{AutoPad: SameUpper}); kind {
	case 0, 1, 2:
		filters := c.between(2, 3)
		in := []*graph.Value{x, c.param(graph.Dense, -0.5, 0.5, filters, shape[1], 3, 2), c.floats(filters)}
		return c.apply(Conv{Window: same}, in[:c.between(2, 3)]...)
	case 3, 4, 5:
		return c.apply(Unary{Fn: Relu}, x)
	case 6:
		return c.batchNorm(x, shape[1], graph.Statistic)
	case 7, 8:
		return c.apply(MaxPool{Kernel: []int{2, 2}, Window: Window{AutoPad: SameUpper, Strides: []int{c.between(1, 2), 1}}}, x)
	case 9, 10:
		return c.apply(Binary{Add}, other, x)
	case 11:
		return c.apply(Binary{[]BinaryFn{Add, Mul}[c.IntN(2)]}, x, c.floats(c.narrowed([]int{shape[1], 1, 1})...))
	case 12:
		return c.apply(Binary{Mul}, x, c.apply(Unary{Fn: Sigmoid}, c.apply(GlobalAveragePool{}, x)))
	case 13:
		return c.apply(Concat{c.between(1, 3)}, x, c.apply(Unary{Fn: Tanh}, x))
	case 14:
		return c.apply(Transpose{c.Perm(4)}, x)
	default:
		return c.apply(MatMul{}, x, c.stored(append(c.narrowed(shape[:2]), shape[3], c.between(1, 3))))
	}
}

// randomProducts chains products whose operands and results are transposed.
func randomProducts(c *testCase) *graph.Value {
	rank := c.between(2, 4)
	x := c.input(c.shape(rank)...)
	for range 3 {
		x = c.apply(Transpose{c.Perm(rank)}, x)
		if c.coin() { // merge two axes, and transpose again
			shape, axis := c.shapeOf(x), c.IntN(rank-1)
			shape[axis], shape[axis+1] = shape[axis]*shape[axis+1], 1
			x = c.apply(Transpose{c.Perm(rank)}, c.apply(Reshape{}, x, c.ints(shape...)))
		}
		if c.coin() {
			x = c.apply(Binary{[]BinaryFn{Add, Mul}[c.IntN(2)]}, x, c.floats(c.narrowed(c.shapeOf(x))...))
		}
		shape := c.shapeOf(x)
		x = c.apply(MatMul{}, x, c.stored(append(c.narrowed(shape[:rank-2]), shape[rank-1], c.between(1, 4))))
	}
	return x
}

func TestPassesKeepResults(t *testing.T) {
	for name, build := range map[string]caseFunc{"network": randomNetwork, "products": randomProducts} {
		for seed := range uint64(300) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				c := newCase(t, seed, build)
				requireClose(t, "output", c.infer(InferencePasses(&c.graph, Settings{})...).Floats, c.infer(c.graph.Bind).Floats, 1e-5)

				start := slices.Clone(c.weights)
				_, want := c.objective(c.graph.Bind, differentiate)()
				statistics := slices.Clone(c.weights)
				copy(c.weights, start)
				_, got := c.objective(TrainingPasses(&c.graph, Settings{})...)()
				requireClose(t, "gradient", got, want, 1e-4)
				requireClose(t, "weights", c.weights, statistics, 1e-5)
			})
		}
	}
}

// requireCalls checks which kernels are left to run, hooks apart.
func requireCalls(c *testCase, training bool, want string) {
	c.t.Helper()
	passes, inputs := InferencePasses(&c.graph, Settings{}), c.inputs
	if training {
		passes, inputs = TrainingPasses(&c.graph, Settings{}), append(slices.Clip(inputs), tensor.Vector[int64](7))
	}
	b := plan.NewBuilder(inputs, c.weights, training)
	if err := b.Apply(passes...); err != nil {
		c.t.Fatal(err)
	}
	var names []string
	for _, call := range b.Calls() {
		var kernel any = call.Kernel
		if f, ok := kernel.(finished); ok {
			kernel = f.Core
		}
		if name, ok := strings.CutPrefix(fmt.Sprintf("%T", kernel), "ops."); ok {
			names = append(names, name)
		}
	}
	if got := strings.Join(names, " "); got != want {
		c.t.Errorf("the plan calls\n%s, want\n%s", got, want)
	}
}

func (c *testCase) conv(x *graph.Value, channels, filters int) *graph.Value {
	return c.apply(Conv{Window: Window{AutoPad: SameUpper}}, x, c.floats(filters, channels, 3, 3), c.floats(filters))
}

func (c *testCase) dense(x *graph.Value, inputs, units int) *graph.Value {
	return c.apply(Binary{Add}, c.apply(MatMul{}, x, c.apply(Transpose{}, c.floats(units, inputs))), c.floats(units))
}

func (c *testCase) relu(x *graph.Value) *graph.Value { return c.apply(Unary{Fn: Relu}, x) }

func TestCNNHasNoPassOfItsOwnForBiasReLUOrLayout(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		pool := MaxPool{Kernel: []int{2, 2}, Window: Window{Strides: []int{2, 2}}}
		x := c.apply(pool, c.relu(c.conv(c.input(2, 1, 8, 8), 1, 3)))
		x = c.apply(pool, c.relu(c.conv(x, 3, 4)))
		x = c.apply(Flatten{1}, c.apply(Transpose{[]int{0, 2, 3, 1}}, x))
		return c.dense(c.relu(c.dense(x, 16, 5)), 5, 3)
	})
	requireCalls(c, false, "packedConv maxPool packedConv maxPool packedProduct packedProduct")
	requireCalls(c, true, "conv maxPool conv maxPool product product "+
		"reduction product product reduction product product "+
		"maxPoolGrad reduction convWeightGrad convInputGrad maxPoolGrad reduction convWeightGrad")
}

func TestResidualBlockFoldsBatchNorm(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		unit := func(x *graph.Value) *graph.Value { return c.batchNorm(c.conv(x, 3, 3), 3, graph.Statistic) }
		x := c.relu(unit(c.input(2, 3, 4, 4)))
		x = c.relu(c.apply(Binary{Add}, unit(c.relu(unit(x))), x))
		return c.apply(GlobalAveragePool{}, x)
	})
	requireCalls(c, false, "Transpose packedConv packedConv packedConv reduction")
}

func TestAttentionReadsThroughItsTransposes(t *testing.T) {
	c := newCase(t, 1, func(c *testCase) *graph.Value {
		x := c.input(2, 5, 6)
		heads := func(perm ...int) *graph.Value {
			return c.apply(Transpose{perm}, c.apply(Reshape{}, c.dense(x, 6, 6), c.ints(0, 0, 2, 3)))
		}
		query := c.apply(Binary{Mul}, heads(0, 2, 1, 3), graph.Constant(tensor.Scalar[float32](0.5)))
		weights := c.apply(Softmax{Axis: -1}, c.apply(MatMul{}, query, heads(0, 2, 3, 1)))
		y := c.apply(Transpose{[]int{0, 2, 1, 3}}, c.apply(MatMul{}, weights, heads(0, 2, 1, 3)))
		return c.apply(Binary{Add}, c.dense(c.apply(Reshape{}, y, c.ints(0, 0, 6)), 6, 6), x)
	})
	requireCalls(c, false, "packedProduct attention packedProduct")
}
