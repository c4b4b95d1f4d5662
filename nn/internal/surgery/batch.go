package surgery

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var errFixedBatch = errors.New("the model's batch size is written into its graph (export it with a free batch axis: dynamic_shapes or dynamic_axes in PyTorch)")

// FreeBatch returns a graph like g, which has one output, for batches of any
// size. Where the size is written into g it guesses how to take it out, and
// checks the guess by running both.
func FreeBatch(g *graph.Graph, weights []float32) (*graph.Graph, error) {
	_, side, err := dimsOf(g, weights, g.Outputs[0])
	if err != nil {
		return nil, err
	}
	batch := FixedBatch(g)
	if batch == 0 {
		if shape, err := shapeOf(g, weights, Samples(g, 3, side), g.Outputs[0]); err == nil && shape[0] == 3 {
			return g, nil
		}
		batch = 1
	}
	var freed *graph.Graph
	err = plan.NewBuilder(Samples(g, batch, side), weights, false).Apply(func(b *plan.Builder) { freed = withoutBatch(b, g, batch) })
	if err != nil || !agree(g, freed, weights, batch, side) {
		return nil, errFixedBatch
	}
	return freed, nil
}

// withoutBatch takes it that the batch is the outermost part of the first axis.
// Constant shapes grow with it there, and constants joined to the data are repeated.
func withoutBatch(b *plan.Builder, g *graph.Graph, batch int) *graph.Graph {
	e, copies := Editor{Graph: &graph.Graph{Params: g.Params}}, graph.Copies{}
	for _, v := range g.Inputs {
		copies[v] = e.AddInput(v.Name, v.DType, append([]graph.Dim{graph.Free("batch")}, v.Dims[min(1, len(v.Dims)):]...)...)
	}
	rows := e.Apply(ops.Gather{}, e.Apply(ops.Shape{}, e.Inputs[0]), Ints(0))
	grown := func(shape []int) *graph.Value {
		first := e.Binary(ops.Div, e.Binary(ops.Mul, rows, Ints(shape[0])), Ints(batch))
		return e.Apply(ops.Concat{}, first, Ints(shape[1:]...))
	}
	isData, followsInput, bound := dependents(g, true), dependents(g, false), g.LowerAll(b)
	for _, n := range g.Nodes {
		in := copies.Of(n.Inputs)
		switch op := n.Op.(type) {
		case ops.Reshape, ops.Expand:
			if !isData[n.Inputs[0]] || followsInput[n.Inputs[1]] {
				break
			}
			if shape := b.Ints(bound[n.Inputs[1]]); len(shape) > 0 && shape[0] > 0 {
				in[1] = grown(shape)
			}
		case ops.Concat:
			for i, v := range n.Inputs {
				if isData[n.Outputs[0]] && op.Axis != 0 && !followsInput[v] {
					in[i] = e.Apply(ops.Expand{}, in[i], grown(bound[v].Shape))
				}
			}
		case ops.Recurrent:
			for i := ops.FirstState; i < min(len(in), ops.FirstState+2); i++ {
				if in[i] != nil && !followsInput[n.Inputs[i]] {
					in[i] = e.Apply(ops.Expand{}, in[i], e.Apply(ops.Concat{}, rows, Ints(1)))
				}
			}
		}
		e.CopyNode(n, in, copies)
	}
	if e.Err != nil {
		plan.Failf("%w", e.Err)
	}
	e.Outputs = copies.Of(g.Outputs)
	return e.Graph
}

// agree reports whether freed gives for two random batches at once what g gives
// for each.
func agree(g, freed *graph.Graph, weights []float32, batch, side int) bool {
	random := rand.New(rand.NewPCG(1, 2))
	both := Samples(freed, 2*batch, side)
	for i, x := range both {
		for j := range x.Floats {
			x.Floats[j] = random.Float32()
		}
		for j := range x.Ints {
			x.Ints[j] = max(random.Int64N(2), int64(bit(IsMask(g.Inputs[i].Name))))
		}
	}
	var want []float32
	original := plan.NewCache(weights, false, ops.InferencePasses(g, ops.Settings{})...)
	for half := range 2 {
		inputs := Samples(g, batch, side)
		for i, x := range inputs {
			copy(x.Floats, both[i].Floats[half*len(x.Floats):])
			copy(x.Ints, both[i].Ints[half*len(x.Ints):])
		}
		outputs, err := original.Run(plan.Env{Inputs: inputs})
		if err != nil {
			return false
		}
		want = append(want, outputs[0].Floats...)
	}
	got, err := plan.NewCache(weights, false, ops.InferencePasses(freed, ops.Settings{})...).Run(plan.Env{Inputs: both})
	return err == nil && got[0].Shape[0] == 2*batch && near(got[0], want)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func near(got tensor.Tensor, want []float32) bool {
	var largest float64
	for _, v := range want {
		largest = max(largest, math.Abs(float64(v)))
	}
	return slices.EqualFunc(got.Floats, want, func(x, y float32) bool { return math.Abs(float64(x-y)) <= 1e-4*largest })
}
