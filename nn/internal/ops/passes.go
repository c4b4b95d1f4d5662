package ops

import (
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// InferencePasses returns the passes that turn g into a program for inference.
func InferencePasses(g *graph.Graph) []plan.Pass {
	return []plan.Pass{g.Bind, recognise, chooseLayouts, fuse, packWeights}
}

// TrainingPasses returns the passes that turn g into a program that gives the
// gradients of its weights.
func TrainingPasses(g *graph.Graph) []plan.Pass {
	return []plan.Pass{g.Bind, recognise, chooseLayouts, fuse, differentiate, fuse, packWeights}
}

func differentiate(b *plan.Builder) {
	b.Differentiate(func(b *plan.Builder, x, y *plan.Var) *plan.Var { return binary(b, Add, x, y) })
}
