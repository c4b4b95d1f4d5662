package nn

import (
	"cmp"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// stableHLO is [Loss.apply] on a device. It gives each example's weighted loss.
func (l Loss) stableHLO(scores *hlo.Value, extra []*hlo.Value) (losses, gradient *hlo.Value) {
	weights := extra[extraWeights]
	n := weights.Size()
	scores, targets, terms := scores.Reshape(n, -1), extra[extraTargets].Reshape(n, -1), l.Terms
	if terms == nil {
		terms = []Term{{Kind: l.Kind, Size: 1, Classes: scores.Shape[1]}}
	}
	if l.ClassWeights != nil {
		weights = weights.Mul(scores.Constant(tensor.Vector(l.ClassWeights...)).Take(0, targets.Convert(hlo.I64)))
	}
	losses, gradient = scores.Zeros(weights.Type), scores.Zeros(scores.Type)
	for _, t := range terms {
		loss, slope := t.stableHLO(scores, targets, l.Terms != nil)
		weight, after := t.divisorHLO(targets).Inverse().Mul(cmp.Or(t.Weight, 1)), scores.Shape[1]-t.Score-slope.Shape[1]
		losses = losses.Add(loss.Sum(1).Mul(weight))
		gradient = gradient.Add(slope.Mul(weight).Pad(0, []int{0, t.Score}, []int{0, after}))
	}
	return losses.Mul(weights), gradient.Mul(weights.Div(n))
}

// divisorHLO is [Term.divisor].
func (t Term) divisorHLO(targets *hlo.Value) *hlo.Value {
	if t.Kind != CrossEntropy || t.Size == 1 {
		return targets.Scalar(hlo.F32, t.Size)
	}
	classes := targets.Narrow(1, t.Target, t.Size)
	known := classes.AtLeast(0).And(classes.Less(t.Classes)).Select(1, 0)
	return known.Sum(0, 1).Max(1).Div(targets.Shape[0])
}

// stableHLO gives a row of losses for each example, and the gradient of the term's own scores.
func (t Term) stableHLO(scores, targets *hlo.Value, skipsUnknown bool) (loss, slope *hlo.Value) {
	switch t.Kind {
	case Given:
		z := scores.Narrow(1, t.Score, t.Size)
		return z, z.Zeros(z.Type).Add(1)
	case CrossEntropy:
		return t.crossEntropyHLO(scores.Narrow(1, t.Score, t.Size*t.Classes), targets.Narrow(1, t.Target, t.Size))
	default:
	}
	target := targets.Narrow(1, t.Target, t.Size)
	loss, slope = t.atHLO(scores.Narrow(1, t.Score, t.Size), target)
	if skipsUnknown {
		return target.IsNaN().Select(0, loss), target.IsNaN().Select(0, slope)
	}
	return loss, slope
}

// atHLO is [Term.at].
func (t Term) atHLO(z, target *hlo.Value) (loss, slope *hlo.Value) {
	miss := z.Sub(target)
	switch t.Kind {
	case BinaryCrossEntropy:
		return z.Softplus().Sub(z.Mul(target)), z.Sigmoid().Sub(target)
	case Absolute:
		return miss.Apply("abs"), miss.Apply("sign")
	case Huber:
		slope = miss.Max(-1).Min(1)
		return slope.Mul(miss.Sub(slope.Div(2))), slope
	case Poisson:
		return z.Exp().Sub(target.Mul(z)), z.Exp().Sub(target)
	case Pinball:
		slope = miss.Apply("sign").Add(1).Div(2).Sub(t.Quantile)
		return slope.Mul(miss), slope
	default:
		return miss.Square(), miss.Mul(2)
	}
}

func (t Term) crossEntropyHLO(z, target *hlo.Value) (loss, slope *hlo.Value) {
	n, axis := z.Shape[0], 1
	if t.ClassesLast {
		z, target, axis = z.Reshape(n, t.Size, t.Classes), target.Reshape(n, t.Size, 1), 2
	} else {
		z, target = z.Reshape(n, t.Classes, t.Size), target.Reshape(n, 1, t.Size)
	}
	known := target.Greater(-1).And(target.Less(t.Classes))
	chosen := z.Iota(hlo.I64, axis, z.Shape...).Equal(target.Convert(hlo.I64)).And(known)
	logs := z.LogSoftmax(axis)
	slope = known.Select(logs.Exp().Sub(chosen.Select(1, 0)), 0)
	return chosen.Select(logs.Neg(), 0).Reshape(n, -1), slope.Reshape(n, -1)
}
