package job

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/nn"
)

// Resolve fills in what the user left open, from the profile of the training
// rows. Workers must be set.
func (j Job) Resolve(spec *features.Spec) (Job, error) {
	design, err := j.Model.Design().Resolve(spec.Inputs(), spec.Rows)
	if err != nil {
		return j, err
	}
	j.Model = Model{Preset: design.Preset, Hidden: design.Hidden, Dropout: design.Dropout, Layers: design.Layers}
	j.Data.Label, j.Data.Task = spec.Label.Name, spec.Label.Task
	images := len(spec.Inputs()[0].Shape) == 3
	if j.Train.Augment != (Augment{}) && !images {
		return j, fmt.Errorf("train.augment changes images, and this data has none")
	}
	j.Train.resolveLength(spec.Rows, images)
	j.Train.resolveOptimizer()
	return j, j.Train.resolveMetric(spec.Label)
}

func (t *Train) resolveLength(rows int64, images bool) {
	switch {
	case t.BatchSize != 0:
	case rows < 5_000:
		t.BatchSize = 32
	case rows < 20_000:
		t.BatchSize = 64
	default:
		t.BatchSize = 128
	}
	// A user who names the epochs gets them all, unless they also ask for patience.
	patience := 0
	if t.Epochs == 0 {
		t.Epochs = defaultEpochs(rows, t.BatchSize, t.Workers, images)
		patience = max(5, t.Epochs/2)
	}
	t.Patience = cmp.Or(t.Patience, &patience)
}

// defaultEpochs aims at a few thousand steps. Several workers take fewer and
// larger steps, at a rate that grows by the same square root.
func defaultEpochs(rows int64, batchSize, workers int, images bool) int {
	const steps = 3000
	least, most := 10, 100
	if rows > 1_000_000 {
		least = 3
	}
	if images {
		most = 30
	}
	epochs := steps * float64(batchSize) * math.Sqrt(float64(workers)) / float64(rows)
	return min(max(int(math.Ceil(epochs)), least), most)
}

func (t *Train) resolveOptimizer() {
	t.Optimizer = cmp.Or(t.Optimizer, "adamw")
	rate, decay := float32(0.002), float32(0)
	switch t.Optimizer {
	case "sgd":
		rate = 0.02
	case "adamw":
		decay = 0.01
	}
	t.LearningRate = cmp.Or(t.LearningRate, rate)
	t.WeightDecay = cmp.Or(t.WeightDecay, &decay)
	t.Momentum = cmp.Or(t.Momentum, new(float32(0.9)))
	t.Schedule = cmp.Or(t.Schedule, "cosine")
	t.Sync = cmp.Or(t.Sync, SyncRounds)
	if t.Sync == SyncRounds {
		t.Outer = Outer{Rate: cmp.Or(t.Outer.Rate, 1), Momentum: cmp.Or(t.Outer.Momentum, new(float32(0.6)))}
	}
}

func (t *Train) resolveMetric(label features.Label) error {
	switch {
	case t.Metric != "":
		return oneOf("train.metric", t.Metric, metrics.Names(label.Task, len(label.Classes))...)
	case len(label.Classes) == 0:
		t.Metric = "rmse"
	case len(label.Classes) == 2:
		// Accuracy says little when one class is rare.
		t.Metric = "loss"
	default:
		t.Metric = "accuracy"
	}
	return nil
}

// InnerOptimizer is the optimiser of each step, for resolved settings.
func (t Train) InnerOptimizer() nn.Optimizer {
	o := nn.Optimizer{WeightDecay: *t.WeightDecay, ClipNorm: t.ClipNorm}
	if t.Optimizer == "sgd" {
		o.Kind, o.Momentum = nn.SGD, *t.Momentum
	} else {
		o.Kind, o.Beta1, o.Beta2, o.Epsilon = nn.AdamW, *t.Momentum, 0.999, 1e-8
	}
	return o
}

// For gives a weight to each class of label, scaled so that the mean example
// weighs 1, or nil when no weights were asked for.
func (c ClassWeights) For(label features.Label) ([]float32, error) {
	if !c.Balanced && len(c.Classes) == 0 {
		return nil, nil
	}
	if len(label.Classes) == 0 {
		return nil, fmt.Errorf("train.class_weights needs classes, and %q is a regression target (set --task classify)", label.Name)
	}
	raw := make([]float64, len(label.Classes))
	for i, share := range label.Shares {
		raw[i] = 1
		if c.Balanced && share > 0 {
			raw[i] = 1 / share
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Classes)) {
		i := slices.IndexFunc(label.Classes, func(class string) bool { return strings.EqualFold(class, name) })
		if i < 0 {
			return nil, fmt.Errorf("train.class_weights: %q is not a class of %q%s", name, label.Name, suggest.Hint(name, label.Classes))
		}
		raw[i] = float64(c.Classes[name])
	}
	mean := 0.0
	for i, share := range label.Shares {
		mean += share * raw[i]
	}
	weights := make([]float32, len(raw))
	for i, w := range raw {
		weights[i] = float32(w / mean)
	}
	return weights, nil
}
