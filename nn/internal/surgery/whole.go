package surgery

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Joined returns a graph with one output: those of g, flattened and side by side.
func Joined(g *graph.Graph) (*graph.Graph, error) {
	e := Editor{Graph: g.Fork()}
	var parts []*graph.Value
	for _, v := range g.Outputs {
		parts = append(parts, e.Apply(ops.Flatten{Axis: 1}, e.Cast(v, tensor.Float32)))
	}
	e.Outputs = []*graph.Value{e.Apply(ops.Concat{Axis: 1}, parts...)}
	return e.Graph, e.Err
}

// ForRows returns a graph like g for any number of rows, with these shapes of a row in its inputs.
// An output that is one number for the whole batch is repeated for each row.
func ForRows(g *graph.Graph, weights []float32, shapes [][]int) (*graph.Graph, error) {
	e, copies := Editor{Graph: &graph.Graph{Params: g.Params}}, graph.Copies{}
	for i, v := range g.Inputs {
		copies[v] = e.AddInput(v.Name, v.DType, withRows(v.Dims[0], shapes[i])...)
	}
	for _, n := range g.Nodes {
		e.CopyNode(n, copies.Of(n.Inputs), copies)
	}
	e.Outputs = copies.Of(g.Outputs)
	batch := FixedBatch(g)
	if batch == 0 {
		batch = 3
	}
	found, err := outputShapes(e.Graph, weights, batch)
	if err != nil && FixedBatch(g) == 0 {
		batch = 1 // it may be free in name only
		found, err = outputShapes(e.Graph, weights, batch)
	}
	if err != nil {
		return nil, err
	}
	freed, err := freeRows(e.Graph, weights, found, batch)
	if err != nil {
		return nil, err
	}
	e = Editor{Graph: freed}
	for i, v := range e.Outputs {
		shape, name := found[i], v.Name
		if len(shape) == 0 || batch > 1 && tensor.Size(shape) == 1 {
			rows := e.Apply(ops.Gather{}, e.Apply(ops.Shape{}, e.Inputs[0]), Ints(0))
			v.Name, v.Aliases, shape = "", nil, []int{batch}
			v = e.Apply(ops.Expand{}, e.Apply(ops.Reshape{}, v, Ints(1)), rows)
		}
		if shape[0] != batch {
			return nil, fmt.Errorf("its output %q has shape %v for %d rows, so its first axis is not the batch", name, shape, batch)
		}
		v.Name, v.Dims = name, withRows(graph.Free("batch"), shape[1:])
		e.Outputs[i] = v
	}
	return e.Graph, e.Err
}

// freeRows is FreeBatch for a graph whose outputs have these shapes with so many rows.
func freeRows(g *graph.Graph, weights []float32, shapes [][]int, batch int) (*graph.Graph, error) {
	if FixedBatch(g) == 0 && batch > 1 {
		return g, nil
	}
	first := slices.IndexFunc(shapes, func(shape []int) bool { return len(shape) > 0 })
	if first < 0 {
		return nil, errFixedBatch
	}
	g.Outputs = slices.Insert(g.Outputs, 0, g.Outputs[first]) // which FreeBatch checks
	freed, err := FreeBatch(g, weights)
	if err != nil {
		return nil, err
	}
	freed.Outputs = freed.Outputs[1:]
	if _, err := outputShapes(freed, weights, batch+2); err != nil {
		return nil, errors.Join(errFixedBatch, err)
	}
	return freed, nil
}

func withRows(batch graph.Dim, shape []int) []graph.Dim {
	dims := []graph.Dim{batch}
	for _, size := range shape {
		dims = append(dims, graph.Dim{Size: size})
	}
	return dims
}

func outputShapes(g *graph.Graph, weights []float32, batch int) (shapes [][]int, err error) {
	err = plan.NewBuilder(Samples(g, batch, 1), weights, false).Apply(func(b *plan.Builder) {
		for _, v := range g.Lower(b, g.Outputs...) {
			shapes = append(shapes, v.Shape)
		}
	})
	return shapes, err
}

// Unsquashed returns g with the softmax or sigmoid that gives an output left out. Any reshaping after it stays.
func Unsquashed(g *graph.Graph, output int) (*graph.Graph, error) {
	y := g.Outputs[output]
	x := y
	var moves []*graph.Node
	for x.Node != nil && onlyMoves(x.Node.Op) {
		moves, x = append(moves, x.Node), x.Node.Inputs[0]
	}
	if x.Node == nil || !squashes(x.Node.Op) {
		return g, nil
	}
	e := Editor{Graph: g.Fork()}
	logits := e.Apply(ops.Identity{}, x.Node.Inputs[0])
	for _, n := range slices.Backward(moves) {
		logits = e.Apply(n.Op, append([]*graph.Value{logits}, n.Inputs[1:]...)...)
	}
	logits.Name, logits.Dims = y.Name, y.Dims
	e.Outputs = slices.Clone(g.Outputs)
	e.Outputs[output] = logits
	e.Prune()
	return e.Graph, e.Err
}

func onlyMoves(op graph.Op) bool {
	switch op.(type) {
	case ops.Identity, ops.Reshape, ops.Flatten, ops.Squeeze, ops.Unsqueeze, ops.Transpose:
		return true
	}
	return false
}

func squashes(op graph.Op) bool {
	switch op := op.(type) {
	case ops.Softmax:
		return true
	case ops.Unary:
		return op.Fn == ops.Sigmoid
	}
	return false
}

// Reaches reports whether an output is computed from a value.
func Reaches(g *graph.Graph, from, output *graph.Value) bool {
	reached := map[*graph.Value]bool{from: true}
	for _, n := range g.Nodes {
		if slices.ContainsFunc(n.Inputs, func(v *graph.Value) bool { return reached[v] }) {
			for _, v := range n.Outputs {
				reached[v] = true
			}
		}
	}
	return reached[output]
}
