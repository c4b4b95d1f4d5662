package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// attentionModel classifies token sequences of any length. It is written the
// way exporters write transformers, with shapes computed in the graph.
func attentionModel(tokens, maxLength int) *Model {
	const width, heads = 16, 2
	var g graph.Graph
	var weights []float32
	random := rand.New(rand.NewPCG(1, 0))
	param := func(kind graph.ParamKind, centre float32, shape ...int) *graph.Value {
		for range tensor.Size(shape) {
			weights = append(weights, centre+0.6*(random.Float32()-0.5))
		}
		return g.AddParam(fmt.Sprint("p", len(g.Params)), kind, shape...)
	}
	node := func(op graph.Op, in ...*graph.Value) *graph.Value { return must(g.AddNode("", op, in...))[0] }
	ints := func(values ...int64) *graph.Value { return graph.Constant(tensor.Vector(values...)) }
	number := func(value float32) *graph.Value { return graph.Constant(tensor.Scalar(value)) }
	add := ops.Binary{Fn: ops.Add}
	dense := func(x *graph.Value, units int) *graph.Value {
		return node(add, node(ops.MatMul{}, x, param(graph.Dense, 0, width, units)), param(graph.Dense, 0, units))
	}

	ids := g.AddInput("ids", tensor.Int64, graph.Free("batch"), graph.Free("length"))
	dims := node(ops.Shape{}, ids)
	positions := node(ops.Range{}, ints(0), node(ops.Gather{}, dims, ints(1)), ints(1))
	x := node(add, node(ops.Gather{}, param(graph.Rows, 0, tokens, width), ids), node(ops.Gather{}, param(graph.Rows, 0, maxLength, width), positions))
	split := func(perm ...int) *graph.Value {
		return node(ops.Transpose{Perm: perm}, node(ops.Reshape{}, dense(x, width), node(ops.Concat{}, dims, ints(heads, -1))))
	}
	scores := node(ops.Binary{Fn: ops.Div}, node(ops.MatMul{}, split(0, 2, 1, 3), split(0, 2, 3, 1)), number(2.83))
	padding := node(ops.Unsqueeze{}, node(ops.Binary{Fn: ops.Equal}, ids, ints(0)), ints(1, 2))
	attention := node(ops.Softmax{Axis: -1}, node(ops.Where{}, padding, number(-1e9), scores))
	y := node(ops.Transpose{Perm: []int{0, 2, 1, 3}}, node(ops.MatMul{}, attention, split(0, 2, 1, 3)))
	y = node(add, dense(node(ops.Reshape{}, y, node(ops.Concat{}, dims, ints(width))), width), x)
	y = node(ops.LayerNorm{Axis: -1, Epsilon: 1e-5}, y, param(graph.Dense, 1, width), param(graph.Dense, 0, width))
	first := node(ops.Gather{Axis: 1}, y, graph.Constant(tensor.Scalar[int64](0)))
	g.Outputs = []*graph.Value{dense(node(ops.Unary{Fn: ops.Gelu}, dense(first, width)), 4)}
	return must(newModel(&g, weights))
}

// needles draws sequences of tokens 5 to 9, with one of 1 to 4 anywhere but first.
// That token, less one, is the class.
func needles(random *rand.Rand, n, length int) Examples {
	ids, targets := tensor.New(tensor.Int64, n, length), make([]float32, n)
	for i := range ids.Ints {
		ids.Ints[i] = 5 + random.Int64N(5)
	}
	for i := range targets {
		class := random.Int64N(4)
		ids.Ints[i*length+1+random.IntN(length-1)], targets[i] = class+1, float32(class)
	}
	return Examples{Inputs: []Tensor{Tensor(ids)}, Targets: targets}
}

func TestAttentionTrainsAndRunsAtSeveralLengths(t *testing.T) {
	m, random := attentionModel(10, 12), rand.New(rand.NewPCG(2, 0))
	trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, adam)
	for step := range 200 {
		must(trainer.Step(needles(random, 16, []int{3, 6, 12}[step%3]), adam, state, step+1, 0.01))
	}
	for _, length := range []int{2, 5, 11} {
		ex := needles(random, 50, length)
		logits := must(m.Run(ex.Inputs...))[0].Floats
		for i, class := range ex.Targets {
			if row := logits[i*4:][:4]; row[int(class)] != slices.Max(row) {
				t.Errorf("length %d: example %d of class %v has logits %v", length, i, class, row)
			}
		}
		padded := Tensor{Shape: []int{1, length + 1}, Ints: append(slices.Clone(ex.Inputs[0].Ints[:length]), 0)}
		requireNear(t, "logits with padding", must(m.Run(padded))[0].Floats, logits[:4], 1e-4)
	}
}
