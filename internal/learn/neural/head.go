package neural

import (
	"context"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/nn"
)

// A random head sends noise back into pretrained layers, and needs a far higher
// rate than they bear. So the head is first fitted alone, as a linear model on the
// features that those layers give, which are computed once.

const (
	// The head is fitted on at most so many rows, and so many numbers in their features.
	mostHeadRows, mostHeadValues = 10_000, 1 << 25
	// One row in checkEvery is held back to choose the penalty.
	checkEvery = 5
	headSteps  = 100
	// A head of many classes that is sure of every row leaves the layers little to learn, so it is penalised more if they are to.
	extraPenalty = 10
)

// logitVariances stand for penalties on the head's weights, from the strongest down.
// Each is the variance that a logit has under the prior that the penalty equals.
var logitVariances = []float32{0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000}

// fittedHead gives the head's weights and bias for round 0, which are the last of the flat vector.
// Every process comes to the same ones. There are none without train.fit_head.
func (t *training) fittedHead(ctx context.Context) ([]float32, error) {
	if t.settings.FitHead == nil || !*t.settings.FitHead {
		return nil, nil
	}
	t.fitting.Lock()
	defer t.fitting.Unlock()
	if t.fitted != nil {
		return t.fitted, nil
	}
	rows, err := t.features(ctx, t.initial)
	if err == nil {
		t.fitted, err = t.newHead(ctx, rows)
	}
	return t.fitted, err
}

// newHead fits one to the features in all the sets of rows. The first chooses the penalty.
func (t *training) newHead(ctx context.Context, sets ...nn.Examples) ([]float32, error) {
	params := t.initial.Params()
	head, extra := params[len(params)-2].Offset, float32(1)
	trainsLayers := slices.ContainsFunc(params, func(p nn.Param) bool { return p.Offset < head && p.Kind != nn.Frozen })
	if trainsLayers && len(t.start.Spec().Label.Classes) > 2 {
		extra = extraPenalty
	}
	weights := slices.Clone(t.initial.Weights()[head:])
	memory.Reclaim(t.weightBytes())
	if err := fitHead(ctx, weights, joined(sets), sets[0].Inputs[0].Shape[0], lossOf(t.start), extra); err != nil {
		return nil, err
	}
	return weights, nil
}

func joined(sets []nn.Examples) nn.Examples {
	all := sets[0]
	for _, more := range sets[1:] {
		x, y := all.Inputs[0], more.Inputs[0]
		all.Inputs = []nn.Tensor{{Shape: []int{x.Shape[0] + y.Shape[0], x.Shape[1]}, Floats: slices.Concat(x.Floats, y.Floats)}}
		all.Targets, all.Weights = slices.Concat(all.Targets, more.Targets), slices.Concat(all.Weights, more.Weights)
	}
	return all
}

// features gives what the head of a model reads for the first examples of a shuffled epoch.
func (t *training) features(ctx context.Context, m *nn.Model) (rows nn.Examples, err error) {
	device, err := backends.Device(t.settings.Backend(), 0)
	if err != nil {
		return rows, err
	}
	body, err := m.On(device).Embedding()
	if err != nil {
		return rows, err
	}
	defer body.Release()
	atOnce := int64(32)
	if device != nil {
		atOnce = 256 // it would fill up a smaller batch
	}
	width := body.Outputs()[0].Shape[1]
	count := min(t.Index.Training.Rows(), mostHeadRows, int64(mostHeadValues/width))
	reader, feeder := t.Epoch(0), t.start.Spec().NewFeeder(job.Augment{})
	defer reader.Close()
	x := nn.Tensor{Shape: []int{int(count), width}}
	var batch blocks.Batch
	for at := int64(0); at < count; at += atOnce {
		if err := reader.Read(ctx, &batch, at, min(at+atOnce, count), count); err != nil {
			return rows, err
		}
		outputs, err := body.RunRows(feeder.Feed(batch.Features, nil)...)
		if err != nil {
			return rows, err
		}
		x.Floats = append(x.Floats, outputs[0].Floats...)
		rows.Targets, rows.Weights = feeder.AppendTargets(rows.Targets, batch.Features, batch.Targets), append(rows.Weights, batch.Weights...)
		liveness.Step()
	}
	rows.Inputs = []nn.Tensor{x}
	return rows, nil
}

// fitHead replaces head, a dense layer's weights and then its bias, with a penalised fit to rows.
// The penalty is extra times the one that suits the head alone on the first count of them.
func fitHead(ctx context.Context, head []float32, rows nn.Examples, count int, loss nn.Loss, extra float32) error {
	width := rows.Inputs[0].Shape[1]
	mean, scale := standardise(rows.Inputs[0])
	l, err := newLinear(width, head[len(head)-len(head)/(width+1):], loss)
	if err != nil {
		return err
	}
	variance := logitVariances[len(logitVariances)/2]
	if held := count / checkEvery; held > 0 {
		if variance, err = l.choosePenalty(ctx, part(rows, held, count), part(rows, 0, held)); err != nil {
			return err
		}
	}
	if err := l.fit(ctx, rows, variance/extra); err != nil {
		return err
	}
	copy(head, l.model.Weights())
	bias := head[width*l.outputs:]
	for i := range head[:width*l.outputs] {
		head[i] /= scale[i/l.outputs]
		bias[i%l.outputs] -= float32(head[i] * mean[i/l.outputs])
	}
	return nil
}

func part(rows nn.Examples, from, to int) nn.Examples {
	width := len(rows.Targets) / rows.Inputs[0].Shape[0]
	some := nn.Examples{Inputs: []nn.Tensor{rows.Inputs[0].Rows(from, to)}, Targets: rows.Targets[from*width : to*width]}
	if rows.Weights != nil {
		some.Weights = rows.Weights[from:to]
	}
	return some
}

// standardise centres and scales each feature. One that hardly varies is not blown up to match the rest.
func standardise(x nn.Tensor) (mean, scale []float32) {
	count, width := float64(x.Shape[0]), x.Shape[1]
	means, variances := make([]float64, width), make([]float64, width)
	for i, v := range x.Floats {
		means[i%width] += float64(v) / count
	}
	for i, v := range x.Floats {
		off := float64(v) - means[i%width]
		variances[i%width] += off * off / count
	}
	usual := slices.Sorted(slices.Values(variances))[width*3/4]
	for i := range width {
		mean, scale = append(mean, float32(means[i])), append(scale, float32(math.Sqrt(max((variances[i]+usual)/2, 1e-12))))
	}
	for i, v := range x.Floats {
		x.Floats[i] = (v - mean[i%width]) / scale[i%width]
	}
	return mean, scale
}

// A linear is the head by itself.
type linear struct {
	model          *nn.Model
	trainer        *nn.Trainer
	gradient       []float32
	width, outputs int
}

func newLinear(width int, bias []float32, loss nn.Loss) (l *linear, err error) {
	l = &linear{width: width, outputs: len(bias), gradient: make([]float32, (width+1)*len(bias))}
	b := nn.NewBuilder()
	if l.model, err = b.Model("logits", b.Dense(b.Input("features", nn.Float32, width), len(bias)), 0); err != nil {
		return nil, err
	}
	clear(l.model.Weights())
	copy(l.model.Weights()[width*len(bias):], bias)
	l.trainer, err = nn.NewTrainer(l.model, loss)
	return l, err
}

// choosePenalty weakens it for as long as the held rows gain, and leaves the best weights.
func (l *linear) choosePenalty(ctx context.Context, rows, held nn.Examples) (chosen float32, err error) {
	best, least := slices.Clone(l.model.Weights()), math.Inf(1)
	chosen = logitVariances[0]
	for _, variance := range logitVariances {
		if err := l.fit(ctx, rows, variance); err != nil {
			return 0, err
		}
		loss, err := l.trainer.Gradient(held, l.gradient)
		if err != nil {
			return 0, err
		}
		if !(loss < least) {
			break
		}
		chosen, least = variance, loss
		copy(best, l.model.Weights())
	}
	copy(l.model.Weights(), best)
	return chosen, nil
}

// fit goes on from the present weights, with steps on all the rows.
func (l *linear) fit(ctx context.Context, rows nn.Examples, variance float32) error {
	adam := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8}
	rates := nn.Schedule{Rate: float32(0.2 / math.Sqrt(float64(l.width))), Warmup: headSteps / 10, Steps: headSteps, Cosine: true}
	weights := l.model.Weights()
	state, penalty := make([]float32, adam.Slots()*len(weights)), float32(l.width)/float32(rows.Inputs[0].Shape[0])/variance
	for step := 0; step < headSteps && ctx.Err() == nil; step++ {
		if _, err := l.trainer.Gradient(rows, l.gradient); err != nil {
			return err
		}
		for i, w := range weights[:l.width*l.outputs] {
			l.gradient[i] += float32(penalty * w)
		}
		adam.Apply(l.model.Params(), 0, weights, l.gradient, state, step+1, rates.At(step))
		liveness.Step()
	}
	return ctx.Err()
}
