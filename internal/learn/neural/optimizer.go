package neural

import (
	"cmp"
	"math"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/nn"
)

const (
	// The inner rate grows with the square root of the workers, up to this.
	mostRateGain = 4
	fadingRounds = 10
	// From manyWorkers on, each takes few steps. They then get smaller batches and more outer momentum.
	manyWorkers = 8
)

// resolveMomentum gives workers that meet in rounds little of their own, since the shards have it for them.
func resolveMomentum(t *job.Train) {
	inner := float32(0.9)
	if t.Workers > 1 && t.HasOuter() {
		if t.Optimizer == "adamw" {
			inner = 0.5
		}
		if t.Workers >= manyWorkers {
			t.Outer.Momentum = cmp.Or(t.Outer.Momentum, new(float32(0.8)))
		}
	}
	t.Momentum = cmp.Or(t.Momentum, &inner)
}

// optimizerOf is the optimiser of each step, for resolved settings.
func optimizerOf(j job.Job, spec *features.Spec) nn.Optimizer {
	t := j.Train
	o := nn.Optimizer{WeightDecay: *t.WeightDecay, ClipNorm: t.ClipNorm}
	if t.Optimizer == "sgd" {
		o.Kind, o.Momentum = nn.SGD, *t.Momentum
	} else {
		o.Kind, o.Beta1, o.Beta2, o.Epsilon = nn.AdamW, *t.Momentum, 0.999, 1e-8
	}
	if isSparseLinear(j, spec) {
		o.Epsilon = sparseEpsilon / float32(t.BatchSize)
	}
	return o
}

// Adam takes as large a step for a feature that it has seen once as for a common one, and so
// would learn rare features by heart. A large epsilon makes their steps follow the gradient.
const sparseRate, sparseEpsilon = 0.1, 0.05

func isSparseLinear(j job.Job, spec *features.Spec) bool {
	return j.Model.Preset == "linear" && spec.HasTails()
}

// A schedule adds the learning rates to a [learn.Schedule].
type schedule struct {
	learn.Schedule
	train      job.Train
	pretrained bool
}

// throughEngine is the schedule of workers that do not talk directly, or cannot.
func (s schedule) throughEngine() schedule {
	if s.train.Direct() {
		s.train = s.train.Fallback()
	}
	return s
}

// rateAt is the inner optimiser's learning rate after so many steps of the run.
func (s schedule) rateAt(step int64) float32 {
	curve := nn.Schedule{Rate: s.train.LearningRate, Steps: int(s.Steps()), Cosine: s.train.Schedule == "cosine"}
	curve.Warmup = *cmp.Or(s.train.Warmup, new(min(curve.Steps/20, 100)))
	curve.Rate *= s.rateGain()
	return curve.At(int(step - s.Start.Step))
}

// rateGain makes up for the noise that the mean of several workers lacks.
func (s schedule) rateGain() float32 {
	if !s.train.HasOuter() || s.pretrained {
		return 1
	}
	return float32(min(math.Sqrt(float64(s.Workers)), mostRateGain))
}

// momentumShare fades the outer momentum out over a segment's last rounds, whose
// workers step too little to undo an overshoot.
func (s schedule) momentumShare(round int) float32 {
	return float32(min(s.LastRound()-round, fadingRounds)) / fadingRounds
}
