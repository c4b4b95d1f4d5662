package ops

import (
	"math"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func init() {
	for _, op := range All() {
		switch op := op.(type) {
		case Unary:
			addCase(op.String(), func(c *testCase) *graph.Value { return c.unaryCase(op.Fn) })
		case Binary:
			addCase(op.String(), func(c *testCase) *graph.Value { return c.binaryCase(op.Fn) })
		}
	}
	addCase("Where", func(c *testCase) *graph.Value {
		shape := c.shape(c.between(0, 3))
		return c.chosenBy(c.condition(c.narrowed(shape)), shape)
	})
	addCase("Cast", func(c *testCase) *graph.Value {
		x := c.floats(c.shape(2)...)
		there := c.apply(Cast{tensor.DType(c.IntN(3))}, x)
		return c.apply(Binary{Mul}, x, c.apply(Cast{tensor.Float32}, there))
	})
	addCase("Dropout", func(c *testCase) *graph.Value { return c.apply(Dropout{0.4}, c.floats(c.shape(3)...)) })
}

func (c *testCase) condition(shape []int) *graph.Value {
	return c.apply(Binary{Less}, c.input(shape...), c.input())
}

func (c *testCase) chosenBy(condition *graph.Value, shape []int) *graph.Value {
	return c.apply(Where{}, condition, c.floats(c.narrowed(shape)...), c.floats(c.narrowed(shape)...))
}

func (c *testCase) unaryCase(fn UnaryFn) *graph.Value {
	shape, op := c.shape(c.between(0, 3)), Unary{Fn: fn, Alpha: 0.3, Beta: 0.8}
	switch fn {
	case Not:
		return c.chosenBy(c.apply(op, c.condition(shape)), shape)
	case IsNaN:
		return c.chosenBy(c.apply(op, c.apply(Unary{Fn: Sqrt}, c.input(shape...))), shape)
	case Log, Sqrt, Reciprocal:
		return c.apply(op, c.positive(shape...))
	default:
		return c.apply(op, c.floats(shape...))
	}
}

func (c *testCase) binaryCase(fn BinaryFn) *graph.Value {
	shape, op := c.shape(c.between(0, 3)), Binary{fn}
	if c.coin() {
		shape = append(shape, shortLine+1)
	}
	x, y := c.narrowed(shape), c.narrowed(shape)
	switch fn {
	case And, Or, Xor:
		return c.chosenBy(c.apply(op, c.condition(x), c.condition(y)), shape)
	case Equal, Less, LessOrEqual, Greater, GreaterOrEqual:
		return c.chosenBy(c.apply(op, c.input(x...), c.input(y...)), shape)
	case Pow:
		return c.apply(op, c.positive(x...), c.floats(y...))
	case Mod, FMod: // jumps are dense when one element meets many
		return c.apply(op, c.floats(x...), c.positive(x...))
	case Div:
		return c.apply(op, c.floats(x...), c.positive(y...))
	default:
		return c.apply(op, c.floats(x...), c.floats(y...))
	}
}

func TestDropoutDependsOnTheExampleAlone(t *testing.T) {
	const n, rate = 4000, 0.3
	drop := func(seeds ...int64) []float32 {
		x, y := tensor.New(tensor.Float32, len(seeds), n), &plan.Buffer{Tensor: tensor.New(tensor.Float32, len(seeds), n)}
		kernels.Affine(x.Floats, x.Floats, 0, 1)
		dropout{Rate: rate}.Bind([]*plan.Buffer{{Tensor: x}, {Tensor: tensor.Vector(seeds...)}}, []*plan.Buffer{y})()
		return y.Floats
	}
	pair, alone := drop(1, 2), drop(2)
	if !slices.Equal(pair[n:], alone) || slices.Equal(pair[:n], alone) {
		t.Error("the mask should follow the seed, wherever the example is in the batch")
	}
	kept := len(slices.DeleteFunc(slices.Clone(alone), func(y float32) bool { return y == 0 }))
	if share, mean := float64(kept)/n, kernels.Sum(alone)/n; math.Abs(share-(1-rate)) > 0.025 || math.Abs(mean-1) > 0.035 {
		t.Errorf("kept %.3f with mean %.3f, want %.1f and 1", share, mean, 1-rate)
	}
}
