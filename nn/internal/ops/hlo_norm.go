package ops

import "github.com/gradbeam/gradbeam/nn/internal/hlo"

func (k reduction) StableHLO(in []*hlo.Value, out []hlo.Type) []*hlo.Value {
	var axes []int
	for axis, n := range in[0].Shape {
		if n != out[0].Shape[axis] {
			axes = append(axes, axis)
		}
	}
	if k.Fn == ReduceMean {
		return values(in[0].Mean(axes...))
	}
	op := map[ReduceFn]string{ReduceSum: "add", ReduceMax: "maximum", ReduceMin: "minimum", ReduceProd: "multiply"}[k.Fn]
	return values(in[0].Reduce(op, axes...))
}

func (k softmax) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	x := in[0]
	if k.Log {
		return values(x.LogSoftmax(x.Last()))
	}
	powers := x.Sub(x.Reduce("maximum", x.Last())).Exp()
	y := powers.Div(powers.Sum(x.Last()))
	if k.ZeroNaN {
		y = y.IsNaN().Select(0, y)
	}
	return values(y)
}

func (k softmaxGrad) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	dy, y := in[0], in[1]
	if k.Log {
		return values(dy.Sub(y.Exp().Mul(dy.Sum(y.Last()))))
	}
	return values(y.Mul(dy.Sub(dy.Mul(y).Sum(y.Last()))))
}

// meanAndVariance gives those along axes. The variance is biased.
func meanAndVariance(x *hlo.Value, axes ...int) (mean, variance *hlo.Value) {
	mean = x.Mean(axes...)
	return mean, x.Sub(mean).Square().Mean(axes...)
}

// standardised gives x with a mean of 0 and a variance of 1, and the factor that took it there.
func standardised(x, mean, variance *hlo.Value, epsilon float32) (z, factor *hlo.Value) {
	factor = variance.Add(epsilon).Apply("rsqrt")
	return x.Sub(mean).Mul(factor), factor
}

func (k layerNorm) standardised(in []*hlo.Value) (z, factor *hlo.Value) {
	x := in[0].Reshape(-1, in[1].Size())
	mean, variance := meanAndVariance(x, 1)
	return standardised(x, mean, variance, k.Epsilon)
}

func (k layerNorm) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	z, _ := k.standardised(in)
	return values(z.Mul(in[1].Reshape(-1)).Add(in[2].Reshape(-1)))
}

func (k layerNormGrad) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	z, factor := layerNorm(k).standardised(in)
	dy := in[3].Reshape(z.Shape...)
	dz := dy.Mul(in[1].Reshape(-1))
	dx := dz.Sub(dz.Mean(1)).Sub(z.Mul(dz.Mul(z).Mean(1))).Mul(factor)
	return values(dx, dy.Mul(z).Sum(0), dy.Sum(0))
}

func (moments) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	return values(meanAndVariance(in[0], hlo.Axes(0, in[0].Last())...))
}

func (k runningMoments) StableHLO(in []*hlo.Value, _ []hlo.Type) (updated []*hlo.Value) {
	for i, share := range k.shares() {
		updated = append(updated, in[i].Mul(k.Momentum).Add(in[i+2].Mul(share)))
	}
	return updated
}

func (k batchNorm) stableHLO(in []*hlo.Value, _ hlo.Type) *hlo.Value {
	z, _ := standardised(in[0], in[3], in[4], k.Epsilon)
	return z.Mul(in[1]).Add(in[2])
}

func (k batchNormGrad) StableHLO(in []*hlo.Value, _ []hlo.Type) []*hlo.Value {
	z, factor := standardised(in[0], in[3], in[4], k.Epsilon)
	dy, axes := in[5], hlo.Axes(0, z.Last())
	dScale, dShift := dy.Mul(z).Sum(axes...), dy.Sum(axes...)
	if k.OwnMoments {
		dy = dy.Sub(z.Mul(dScale).Add(dShift).Div(z.Size() / dScale.Size()))
	}
	return values(dy.Mul(in[1].Mul(factor)), dScale, dShift)
}
