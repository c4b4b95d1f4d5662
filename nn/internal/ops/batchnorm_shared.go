package ops

import (
	"math"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// lowerShared is BatchNorm in training, on a batch of which other workers hold parts.
func (op BatchNorm) lowerShared(b *plan.Builder, x, scale, shift, mean, variance *plan.Var) *plan.Var {
	own := b.EmitAll(moments{}, []plan.Type{mean.Type, variance.Type}, x)
	batch := b.EmitAll(sharedMoments{Rows: x.Size() / mean.Size()}, []plan.Type{mean.Type, variance.Type, variance.Type}, own...)
	b.EmitAll(runningMoments{Momentum: op.Momentum}, nil, mean, variance, batch[0], batch[2])
	return emitCore(b, batchNorm{Epsilon: op.Epsilon, Shared: true}, x.Type, x, scale, shift, batch[0], batch[1])
}

// sharedMoments (mean, variance) takes those of this worker's Rows, and gives each
// channel's mean, biased variance and unbiased variance over all workers.
type sharedMoments struct {
	plan.HookKernel
	Rows int
}

func (k sharedMoments) BindEnv(env *plan.Env, in, out []*plan.Buffer) func() {
	channels := lastDim(in[0].Shape)
	totals := make([]float64, 2*channels+1)
	sums, squares, count := totals[:channels], totals[channels:2*channels], &totals[2*channels]
	return func() {
		mean, variance, unbiased := out[0].Floats, out[1].Floats, out[2].Floats
		*count = float64(k.Rows)
		for c := range channels {
			m := float64(in[0].Floats[c])
			sums[c], squares[c] = *count*m, *count*(float64(in[1].Floats[c])+m*m)
		}
		env.Sum(totals)
		for c := range channels {
			m := sums[c] / *count
			v := max(0, squares[c] / *count - float64(m*m))
			mean[c], variance[c], unbiased[c] = float32(m), float32(v), float32(v**count/max(*count-1, 1))
		}
	}
}

// throughSharedMoments completes x's gradient. d is what batchNormGrad gave for
// fixed moments, and what reaches x through them is again a normalised x.
func (k batchNorm) throughSharedMoments(b *plan.Builder, in, d []*plan.Var) *plan.Var {
	x, scale, mean, variance := in[0], in[1], in[3], in[4]
	slopes := sharedSlopes{Epsilon: k.Epsilon, Rows: x.Size() / scale.Size()}
	line := b.EmitAll(slopes, []plan.Type{scale.Type, scale.Type}, d[1], d[2], scale, variance)
	return binary(b, Add, emitCore(b, batchNorm{Epsilon: k.Epsilon}, x.Type, x, line[0], line[1], mean, variance), d[0])
}

// sharedSlopes (dScale, dShift, scale, variance) gives the scale and shift of
// that normalised x, from this worker's sums over Rows rows.
type sharedSlopes struct {
	plan.HookKernel
	Epsilon float32
	Rows    int
}

func (k sharedSlopes) BindEnv(env *plan.Env, in, out []*plan.Buffer) func() {
	channels := lastDim(in[0].Shape)
	totals := make([]float64, 2*channels+1)
	return func() {
		// A worker's loss is the mean over its own examples, so its sums count by their number.
		examples := float64(env.Examples)
		for i := range 2 * channels {
			totals[i] = examples * float64(in[i/channels].Floats[i%channels])
		}
		totals[2*channels] = float64(k.Rows)
		env.Sum(totals)
		for c := range channels {
			factor := float64(in[2].Floats[c]) / math.Sqrt(float64(in[3].Floats[c])+float64(k.Epsilon))
			share := -factor / (examples * totals[2*channels])
			out[0].Floats[c], out[1].Floats[c] = float32(share*totals[c]), float32(share*totals[channels+c])
		}
	}
}
