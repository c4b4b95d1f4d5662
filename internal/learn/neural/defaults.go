package neural

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
)

// workload is what the defaults depend on.
type workload struct {
	rows         int64
	validates    bool
	images, text bool
	// embeddings is set if there are text or ids, which a model soon learns by heart.
	embeddings bool
	// pretrained is set for another program's weights, and carriedOn for an earlier run's.
	pretrained, carriedOn bool
	headOnly, linear      bool
	bag                   bool
	fitsHead              bool
	base                  traits // if pretrained
}

// Resolve implements [learn.Learner].
func (Learner) Resolve(ctx context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	inputs := spec.Inputs()
	if hasThinClasses(spec) && len(j.Model.Layers) == 0 {
		inputs[0].Numbers = 0 // a preset that embedded the numbers would learn those rows by heart
	}
	design, err := architecture.Design(j.Model).Resolve(inputs, spec.Rows)
	if err != nil {
		return j, err
	}
	from, err := loadBase(ctx, j)
	if err != nil {
		return j, err
	}
	w := workload{
		rows: spec.Rows, validates: !j.Data.Validation.None,
		images:     slices.ContainsFunc(inputs, features.Input.IsImage),
		text:       slices.ContainsFunc(inputs, features.Input.IsText),
		embeddings: slices.ContainsFunc(inputs, func(in features.Input) bool { return in.Levels > 0 || in.Sparse > 0 }),
		carriedOn:  from != nil && !isForeign(from), bag: design.Preset == "bag",
		headOnly: design.Trainable == "head" || design.Trainable == "0", linear: design.Preset == "linear",
	}
	if isForeign(from) {
		w.base = examine(from.Network)
		w.pretrained = !w.base.untrained || w.headOnly
		j.Train.FitHead = cmp.Or(j.Train.FitHead, new(w.pretrained))
		w.fitsHead = *j.Train.FitHead
		w.base.batchNorm = w.base.batchNorm && !fixesStatistics(j.Train, spec.Rows)
	} else if j.Train.FitHead != nil && *j.Train.FitHead {
		return j, errors.New("train.fit_head is for fine-tuning another program's model (leave it out)")
	}
	if len(spec.Label.Classes) > 0 && (w.bag || w.fitsHead && (!w.images || w.rows < fewRows)) {
		// These improve steadily, and the accuracy on a few held-out rows would pick an epoch by chance.
		j.Train.Metric = cmp.Or(j.Train.Metric, "loss")
	}
	j.Model = job.Model(design)
	if isSparseLinear(j, spec) && j.Train.Optimizer != "sgd" {
		t := &j.Train
		t.LearningRate, t.Momentum, t.WeightDecay = cmp.Or(t.LearningRate, sparseRate), cmp.Or(t.Momentum, new(float32)), cmp.Or(t.WeightDecay, new(float32))
	}
	w.resolveLength(&j.Train)
	w.resolveOptimizer(&j.Train)
	_, err = learn.ClassWeights(j.Train.ClassWeights, spec.Label)
	return j, err
}

// hasThinClasses reports whether few rows lie outside the commonest class, by share or by count.
func hasThinClasses(spec *features.Spec) bool {
	if len(spec.Label.Shares) == 0 || !spec.IsPlain() {
		return false
	}
	rest := 1 - float64(slices.Max(spec.Label.Shares))
	return rest < 0.02 || rest*float64(spec.Rows) < 500
}

func (w workload) resolveLength(t *job.Train) {
	switch {
	case t.BatchSize != 0:
	case w.rows < 5_000 || w.pretrained:
		t.BatchSize = 32
	case w.rows < 20_000:
		t.BatchSize = 64
	case w.rows < 500_000 || w.images || w.text || t.Workers >= manyWorkers:
		t.BatchSize = 128
	default:
		t.BatchSize = 256
	}
	// A user who names the epochs gets them all, unless they also ask for patience.
	if t.Epochs != 0 {
		return
	}
	t.Epochs = w.epochs(*t)
	if w.validates {
		t.Patience = cmp.Or(t.Patience, new(max(5, t.Epochs/2)))
	}
}

// epochs aims at a number of steps. Several workers take fewer and larger
// steps, at a rate that grows by the same square root.
func (w workload) epochs(t job.Train) int {
	steps, least, most := 4000.0, 10, 100
	switch {
	case w.headIsDone():
		return 1
	case w.fitsHead && w.images && w.rows < fewRows:
		steps, least, most = 200, 3, 5
	case w.pretrained:
		steps, least, most = 200, 3, 10
	case w.images:
		most = 30
	case w.embeddings:
		most = 20
	}
	if w.rows > 1_000_000 {
		least = 3
	}
	if t.Sync != job.SyncPeriodic { // whose workers merge often enough to need no more
		least += int(float64(least) * min(math.Log2(float64(t.Workers))/12, 0.5))
	}
	epochs := steps * float64(t.BatchSize) * math.Sqrt(float64(t.Workers)) / float64(w.rows)
	return max(min(int(math.Ceil(epochs)), most), least)
}

// headIsDone reports whether fitting the head leaves nothing to learn.
func (w workload) headIsDone() bool { return w.headOnly && w.fitsHead && w.rows <= mostHeadRows }

// adamRate is the default learning rate of Adam.
func (w workload) adamRate() float32 {
	switch {
	case w.headIsDone():
		return 0.00001
	case w.headOnly && w.fitsHead:
		return 0.0005
	case w.headOnly && w.pretrained:
		return 0.003
	case w.pretrained:
		return w.base.rate(w.rows)
	case w.carriedOn:
		return 0.001
	case w.bag:
		return 0.003
	case w.images || w.text:
		return 0.002
	}
	return 0.004
}

func (w workload) resolveOptimizer(t *job.Train) {
	t.Optimizer = cmp.Or(t.Optimizer, "adamw")
	rate := w.adamRate()
	if t.Optimizer == "sgd" {
		rate = min(10*rate, 0.02)
	}
	t.LearningRate = cmp.Or(t.LearningRate, rate)
	t.WeightDecay = cmp.Or(t.WeightDecay, new(w.defaultDecay(t)))
	resolveMomentum(t)
	t.Schedule = cmp.Or(t.Schedule, "cosine")
}

func (w workload) defaultDecay(t *job.Train) float32 {
	most := 0.5
	switch {
	case t.Optimizer != "adamw":
		return 0
	case w.pretrained || w.linear:
		return 0.01
	case w.images || w.embeddings || w.carriedOn:
		most = 0.1
	}
	// Decay acts through the steps and the rate, so more of either needs less of it.
	steps := float64(t.Epochs) * float64(w.rows) / float64(t.BatchSize)
	if t.Direct() || t.Sync == job.SyncStep { // workers that meet in rounds each weigh it against a gradient of their own
		steps /= float64(t.Workers)
	}
	decay := min(most, 1000/steps) * float64(min(1, w.adamRate()/t.LearningRate))
	return float32(math.Round(decay*1e4) / 1e4)
}
