package nn

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
)

// OptimizerKind chooses an update rule.
type OptimizerKind uint8

const (
	// SGD is gradient descent with momentum, as in PyTorch.
	SGD OptimizerKind = iota
	// AdamW is Adam with decoupled weight decay, as in PyTorch.
	AdamW
)

// Optimizer turns gradients into changes of weights. No field has a default.
type Optimizer struct {
	Kind                  OptimizerKind
	Momentum              float32 // SGD's
	Beta1, Beta2, Epsilon float32 // AdamW's
	WeightDecay           float32 // spares vectors: biases and normalisation
	ClipNorm              float32 // longer gradients are scaled down to this; 0 means never
}

// Slots returns how many vectors of state the optimiser needs. Each is as long
// as the weights and starts as zeros; they lie one after another.
func (o Optimizer) Slots() int {
	if o.Kind == AdamW {
		return 2
	}
	return 1
}

// Apply takes one step, counted from 1, on a shard of the flat vector that starts
// at offset and cuts no row of an embedding. state is [Optimizer.Slots] vectors
// as long as the shard. It leaves alone statistics, frozen tensors, and rows of
// embeddings whose gradient is all zero. ClipNorm applies to this shard's norm.
func (o Optimizer) Apply(params []Param, offset int, weights, grad, state []float32, step int, rate float32) {
	var spans []span
	for _, p := range params {
		lo, hi := max(p.Offset-offset, 0), min(p.Offset+p.Size()-offset, len(weights))
		switch {
		case lo >= hi:
		case p.Kind == Dense:
			spans = o.appendSpan(spans, p, lo, hi)
		case p.Kind == Rows:
			for start := lo; start < hi; start += p.rowSize() {
				spans = o.appendRow(spans, p, start, grad)
			}
		}
	}
	scale := o.clipScale(o.squares(spans, grad))
	for _, s := range spans {
		o.stepSpan(s, weights, grad, state, step, rate, scale)
	}
}

// span is a range of weights that are stepped alike.
type span struct {
	lo, hi int
	decay  float32
}

func (o Optimizer) decayOf(p Param) float32 {
	if len(p.Shape) > 1 {
		return o.WeightDecay
	}
	return 0
}

// appendSpan adds a range of p, as part of the span before it if it can.
func (o Optimizer) appendSpan(spans []span, p Param, lo, hi int) []span {
	decay := o.decayOf(p)
	if last := len(spans) - 1; last >= 0 && spans[last].hi == lo && spans[last].decay == decay {
		spans[last].hi = hi
		return spans
	}
	return append(spans, span{lo, hi, decay})
}

// appendRow adds the row of p that begins at start, if it has a gradient.
func (o Optimizer) appendRow(spans []span, p Param, start int, grad []float32) []span {
	end := start + p.rowSize()
	if !slices.ContainsFunc(grad[start:end], func(g float32) bool { return g != 0 }) {
		return spans
	}
	return o.appendSpan(spans, p, start, end)
}

// stepSpan steps a span down its gradient times scale.
func (o Optimizer) stepSpan(s span, weights, grad, state []float32, step int, rate, scale float32) {
	w, g, first := weights[s.lo:s.hi], grad[s.lo:s.hi], state[s.lo:s.hi]
	if o.Kind == AdamW {
		adam := kernels.AdamW{Rate: rate, Beta1: o.Beta1, Beta2: o.Beta2, Epsilon: o.Epsilon, WeightDecay: s.decay}
		adam.Step(w, g, first, state[len(weights):][s.lo:s.hi], step, scale)
	} else {
		kernels.SGD{Rate: rate, Momentum: o.Momentum, WeightDecay: s.decay}.Step(w, g, first, scale)
	}
}

// squares adds up those of the gradient, if there is clipping.
func (o Optimizer) squares(spans []span, grad []float32) (sum float64) {
	for i := 0; o.ClipNorm > 0 && i < len(spans); i++ {
		g := grad[spans[i].lo:spans[i].hi]
		sum += kernels.Dot(g, g)
	}
	return sum
}

// clipScale returns the factor that brings a gradient with that sum of squares within ClipNorm.
func (o Optimizer) clipScale(squares float64) float32 {
	if o.ClipNorm <= 0 {
		return 1
	}
	return float32(min(1, float64(o.ClipNorm)/math.Sqrt(squares)))
}
