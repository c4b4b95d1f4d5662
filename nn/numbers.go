package nn

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

// EmbedNumbers appends to a vector an embedding of each of its first count numbers, which should be scaled
// to about 1: how far it is past each of some thresholds, as a soft step. A dense layer on that can give a
// number any curve, as trees can, where on the number alone it is slow to learn a bend. The steps are trained.
func (b *Builder) EmbedNumbers(x Value, count, steps int) Value {
	if !b.require(len(x.shape) == 1 && count > 0 && count <= x.shape[0], "needs a vector that begins with numbers") ||
		!b.require(steps > 0 && steps <= maxWeights/count, "units must be at least 1, and within the limit of weights") {
		return Value{}
	}
	// The thresholds start as quantiles of a distribution with wide tails, and each step about as wide as the gap to the next.
	const spread, sharpness = 0.7, 0.5
	slopes, shifts := make([]float32, steps), make([]float32, steps)
	for i := range steps {
		p := (float64(i) + 0.5) / float64(steps)
		slope := sharpness * float64(steps) * p * (1 - p) / spread
		slopes[i], shifts[i] = float32(slope), float32(-slope*spread*math.Log(p/(1-p)))
	}
	name := b.layer("numbers")
	slope := b.param(name+".slope", Dense, start{values: slices.Repeat(slopes, count)}, count*steps)
	shift := b.param(name+".shift", Dense, start{values: slices.Repeat(shifts, count)}, count*steps)
	places := make([]int, count*steps)
	for i := range places {
		places[i] = i / steps
	}
	repeated := b.node(name, ops.Gather{Axis: 1}, x.value, surgery.Ints(places...))
	sloped := b.node(name+".mul", ops.Binary{Fn: ops.Mul}, repeated.value, slope)
	return b.Concat(x, b.Activate(b.node(name+".add", ops.Binary{Fn: ops.Add}, sloped.value, shift), Tanh))
}
