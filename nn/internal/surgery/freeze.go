package surgery

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// TrainLast returns a copy of g in which only the last layers are trained, or
// all if there are no more than that. The flat vector is laid out as before.
func TrainLast(g *graph.Graph, layers int) *graph.Graph {
	early, kinds := frozenParams(g, layers), naturalKinds(g)
	return withKinds(g, func(p *graph.Value) graph.ParamKind {
		if kind, used := kinds[p]; used && !early[p] {
			return kind
		}
		return graph.Frozen
	})
}

// FixStatistics returns a copy of g in which BatchNorm trains with its running statistics, and leaves them alone.
func FixStatistics(g *graph.Graph) *graph.Graph {
	return withKinds(g, func(p *graph.Value) graph.ParamKind {
		if p.Param.Kind == graph.Statistic {
			return graph.Frozen
		}
		return p.Param.Kind
	})
}

func withKinds(g *graph.Graph, kindOf func(*graph.Value) graph.ParamKind) *graph.Graph {
	return withParams(g, func(_ int, p *graph.Value) (graph.ParamKind, []int) { return kindOf(p), p.Param.Shape })
}

// withParams returns a copy of g whose parameters have the kinds and shapes that redo gives.
func withParams(g *graph.Graph, redo func(i int, p *graph.Value) (graph.ParamKind, []int)) *graph.Graph {
	result, copies := &graph.Graph{Inputs: g.Inputs}, graph.Copies{}
	for i, p := range g.Params {
		kind, shape := redo(i, p)
		copies[p] = result.AddParam(p.Name, kind, shape...)
	}
	for _, n := range g.Nodes {
		result.CopyNode(n, copies.Of(n.Inputs), copies)
	}
	result.Outputs = copies.Of(g.Outputs)
	return result
}

// frozenParams returns the parameters that meet the data before the last layers
// do. A bias or a normalisation so goes with the layer before it.
func frozenParams(g *graph.Graph, layers int) map[*graph.Value]bool {
	varies := dependents(g, true)
	var starts []int
	for i, n := range g.Nodes {
		if varies[n.Outputs[0]] && isLayer(n) {
			starts = append(starts, i)
		}
	}
	if layers >= len(starts) {
		return nil
	}
	behind := map[*graph.Value]bool{}
	end := starts[len(starts)-layers]
	for i, n := range slices.Backward(g.Nodes) {
		early := i < end && varies[n.Outputs[0]]
		if early || slices.ContainsFunc(n.Outputs, func(v *graph.Value) bool { return behind[v] }) {
			for _, v := range n.Inputs {
				behind[v] = true
			}
		}
	}
	return behind
}

// isLayer reports whether n is a dense, convolutional, recurrent or embedding layer.
func isLayer(n *graph.Node) bool {
	switch n.Op.(type) {
	case ops.MatMul, ops.Conv, ops.Recurrent:
		return paramBehind(n.Inputs[1]) != nil
	case ops.Loop:
		return slices.ContainsFunc(n.Inputs, func(v *graph.Value) bool { return v != nil && v.Param != nil })
	case ops.Gather:
		return n.Inputs[0].Param != nil
	}
	return false
}

// dependents returns the values that depend on the inputs: on their elements
// only, or on their shapes too.
func dependents(g *graph.Graph, elementsOnly bool) map[*graph.Value]bool {
	found := map[*graph.Value]bool{}
	for _, v := range g.Inputs {
		found[v] = true
	}
	for _, n := range g.Nodes {
		if _, measures := n.Op.(ops.Shape); measures && elementsOnly {
			continue
		}
		for _, v := range n.Outputs {
			found[v] = slices.ContainsFunc(n.Inputs, func(in *graph.Value) bool { return found[in] })
		}
	}
	return found
}

// naturalKinds gives each parameter in use the kind that it has when not frozen.
func naturalKinds(g *graph.Graph) map[*graph.Value]graph.ParamKind {
	kinds := map[*graph.Value]graph.ParamKind{}
	for _, n := range g.Nodes {
		for i, v := range n.Inputs {
			if v == nil || v.Param == nil {
				continue
			}
			kind := kindOfUse(n, i)
			switch earlier, again := kinds[v]; {
			case again && (kind == graph.Statistic || earlier == graph.Statistic || earlier == graph.Frozen):
				kind = graph.Frozen // an update would reach the other uses
			case again && earlier != kind:
				kind = graph.Dense
			}
			kinds[v] = kind
		}
	}
	return kinds
}

func kindOfUse(n *graph.Node, input int) graph.ParamKind {
	switch op := n.Op.(type) {
	case ops.BatchNorm:
		if input >= 3 {
			return graph.Statistic
		}
	case ops.Gather:
		if op.Axis == 0 && len(n.Inputs[input].Param.Shape) == 2 {
			return graph.Rows
		}
	}
	return graph.Dense
}
