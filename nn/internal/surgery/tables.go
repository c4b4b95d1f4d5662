package surgery

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
)

// TableOf gives the place among g's parameters of the embedding that an input's elements are looked up in, or -1.
func TableOf(g *graph.Graph, input int) int {
	for _, n := range g.Nodes {
		if n.Op == graph.Op(ops.Gather{}) && n.Inputs[1] == g.Inputs[input] {
			return slices.Index(g.Params, n.Inputs[0])
		}
	}
	return -1
}

// WithHeights returns a copy of g in which some parameters, by their places, have other numbers of rows.
func WithHeights(g *graph.Graph, heights map[int]int) *graph.Graph {
	return withParams(g, func(i int, p *graph.Value) (graph.ParamKind, []int) {
		shape := slices.Clone(p.Param.Shape)
		if height, changes := heights[i]; changes {
			shape[0] = height
		}
		return p.Param.Kind, shape
	})
}
