package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
)

// Limits far above any real job, so that a slip of the keyboard fails at once.
const (
	maxEpochs    = 1_000_000
	maxBatchSize = 1 << 20
	maxWorkers   = 4096
	maxThreads   = 1024
	maxLeaves    = 1 << 20
	maxDepth     = 1024
	maxClusters  = 1 << 16
	maxCount     = 1 << 30
)

// Check reports the first setting that is wrong whatever the data.
func (j Job) Check() error {
	return cmp.Or(j.Data.check(), j.Model.check(), j.Train.check(), j.checkTargets(), j.Platform.check())
}

func (d Data) check() error {
	return cmp.Or(
		upTo("data.max_rejects", value(d.MaxRejects), 1<<53),
		upTo("data.sample", d.Sample, 1<<53),
		upTo("data.block_mb", d.BlockMB, 1024),
		d.Validation.check(),
	)
}

func (m Model) check() error {
	if m.Leaves == 1 {
		return errors.New("model.leaves is 1; a tree needs at least 2")
	}
	return cmp.Or(
		upTo("model.trees", m.Trees, maxEpochs),
		upTo("model.leaves", m.Leaves, maxLeaves),
		upTo("model.depth", m.Depth, maxDepth),
		upTo("model.clusters", m.Clusters, maxClusters),
	)
}

func (v Validation) check() error {
	kinds := 0
	for _, set := range []bool{v.None, v.Path != "", v.Time != "", v.Group != ""} {
		if set {
			kinds++
		}
	}
	switch {
	case kinds > 1:
		return errors.New("data.validation takes only one of none, path, time and group")
	case v.Fraction != 0 && (v.None || v.Path != ""):
		return errors.New("data.validation.fraction does not go with none or a path")
	}
	return fraction("data.validation.fraction", v.Fraction)
}

func (t Train) check() error {
	for _, class := range slices.Sorted(maps.Keys(t.ClassWeights.Classes)) {
		if t.ClassWeights.Classes[class] <= 0 {
			return fmt.Errorf("train.class_weights.%s must be above 0", class)
		}
	}
	return cmp.Or(
		upTo("train.epochs", t.Epochs, maxEpochs),
		upTo("train.batch_size", t.BatchSize, maxBatchSize),
		upTo("train.workers", t.Workers, maxWorkers),
		upTo("train.rounds", t.Rounds, maxCount),
		upTo("train.warmup", value(t.Warmup), maxCount),
		upTo("train.patience", value(t.Patience), maxEpochs),
		upTo("train.augment.crop", t.Augment.Crop, 1024),
		upTo("train.learning_rate", t.LearningRate, math.MaxFloat32),
		upTo("train.weight_decay", value(t.WeightDecay), math.MaxFloat32),
		upTo("train.clip_norm", t.ClipNorm, math.MaxFloat32),
		upTo("train.outer.rate", t.Outer.Rate, math.MaxFloat32),
		fraction("train.momentum", float64(value(t.Momentum))),
		fraction("train.outer.momentum", float64(value(t.Outer.Momentum))),
		oneOf("train.optimizer", t.Optimizer, "adamw", "adam", "sgd"),
		oneOf("train.precision", t.Precision, "float32", "bf16"),
		oneOf("train.schedule", t.Schedule, "cosine", "constant"),
		t.checkSync(),
	)
}

// CheckMetric refuses a train.metric that is not among the model's figures.
func (t Train) CheckMetric(known []string) error { return oneOf("train.metric", t.Metric, known...) }

func (p Platform) check() error {
	return cmp.Or(
		upTo("platform.parallelism", p.Parallelism, maxCount),
		upTo("platform.threads", p.Threads, maxThreads),
		upTo("platform.retries", value(p.Retries), maxCount),
		upTo("platform.timeout_seconds", p.Timeout, maxCount),
		p.Peers.check(),
	)
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func oneOf(key, word string, known ...string) error {
	if word == "" || slices.Contains(known, word) {
		return nil
	}
	return fmt.Errorf("%s is %q%s; it must be one of %s", key, word, suggest.Hint(word, known), strings.Join(known, ", "))
}

func upTo[T int | float32 | float64](key string, v, most T) error {
	switch {
	case v < 0:
		return fmt.Errorf("%s is %v; it cannot be negative", key, v)
	case v > most:
		return fmt.Errorf("%s is %v; the limit is %v", key, v, most)
	}
	return nil
}

func fraction(key string, v float64) error {
	if !(v >= 0 && v < 1) {
		return fmt.Errorf("%s is %v; it must be at least 0 and below 1", key, v)
	}
	return nil
}
