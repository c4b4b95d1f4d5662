package ops

import (
	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// Settings say how a graph is compiled.
type Settings struct {
	Precision kernels.Precision
	// Mask names the input that tells where sequences end, if padding is to be skipped.
	Mask string
}

// InferencePasses returns the passes that turn g into a program for inference.
func InferencePasses(g *graph.Graph, s Settings) []plan.Pass {
	return []plan.Pass{
		g.Bind, recognise, fuseAttention, chooseLayouts, fuse, joinProjections,
		roundOperands(s.Precision), packWeights, skipUnread, skipPadding(g, s.Mask),
	}
}

// TrainingPasses returns the passes that turn g into a program that gives the
// gradients of its weights.
func TrainingPasses(g *graph.Graph, s Settings) []plan.Pass {
	return []plan.Pass{g.Bind, recognise, chooseLayouts, fuse, differentiate, fuse, roundOperands(s.Precision), packWeights}
}

// DevicePasses returns those of either kind for package offload. They leave out what only
// suits our own kernels, and keep the layouts, on which dropout's choices depend.
func DevicePasses(g *graph.Graph, s Settings, training bool) []plan.Pass {
	passes := []plan.Pass{g.Bind, recognise, chooseLayouts, fuse}
	if training {
		passes = append(passes, differentiate)
	}
	return append(passes, roundOperands(s.Precision))
}

func differentiate(b *plan.Builder) {
	b.Differentiate(func(b *plan.Builder, x, y *plan.Var) *plan.Var { return binary(b, Add, x, y) })
}

// roundOperands returns a pass that gives products and convolutions a precision.
func roundOperands(precision kernels.Precision) plan.Pass {
	return func(b *plan.Builder) {
		for _, call := range b.Calls() {
			switch k := call.Kernel.(type) {
			case convWeightGrad:
				k.Precision = precision
				call.Kernel = k
			case finished:
				k.Core = rounding(k.Core, precision)
				call.Kernel = k
			}
		}
	}
}

func rounding(c core, precision kernels.Precision) core {
	switch k := c.(type) {
	case product:
		k.Precision = precision
		return k
	case conv:
		k.Precision = precision
		return k
	case convInputGrad:
		k.Precision = precision
		return k
	}
	return c
}
