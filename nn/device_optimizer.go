package nn

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// rates has what changes from step to step: the rate, and Adam's corrections for its moments' start at zero.
func (o Optimizer) rates(step int, rate float32) tensor.Tensor {
	grown := func(beta float32) float64 { return 1 - math.Pow(float64(beta), float64(step)) }
	return tensor.Vector(rate, float32(float64(rate)/grown(o.Beta1)), float32(1/math.Sqrt(grown(o.Beta2))))
}

// stableHLO takes a step on a device.
func (o Optimizer) stableHLO(parts []offload.Part, extra []*hlo.Value) {
	rateAt := func(i int) *hlo.Value { return extra[extraRates].Narrow(0, i, 1).Reshape() }
	rate, stepSize, unbias := rateAt(0), rateAt(1), rateAt(2)
	scale := rate.Scalar(hlo.F32, 1)
	if o.ClipNorm > 0 {
		squares := rate.Scalar(hlo.F32, 0)
		for _, p := range parts {
			squares = squares.Add(p.Gradient.Square().Reshape(-1).Sum(0).Reshape())
		}
		scale = squares.Apply("rsqrt").Mul(o.ClipNorm).Min(1)
	}
	for _, p := range parts {
		v, g, decay := p.Vectors, p.Gradient.Mul(scale), o.decayOf(Param{Shape: p.Param.Shape})
		if o.Kind == AdamW {
			v[1] = v[1].Add(g.Sub(v[1]).Mul(1 - o.Beta1))
			v[2] = v[2].Mul(o.Beta2).Add(g.Square().Mul(1 - o.Beta2))
			v[0] = v[0].Mul(rate.Mul(decay).From(1)).Sub(v[1].Mul(stepSize).Div(v[2].Apply("sqrt").Mul(unbias).Add(o.Epsilon)))
		} else {
			v[1] = v[1].Mul(o.Momentum).Add(g.Add(v[0].Mul(decay)))
			v[0] = v[0].Sub(v[1].Mul(rate))
		}
	}
}
