package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// Baseline is what the job comes to with nothing tuned.
type Baseline struct {
	// Run has the job resolved for its data.
	Run    runfolder.Run
	Rounds int
	// Bytes is the size of the decoded training rows, which lie in so many Blocks.
	Bytes  int64
	Blocks int
	// Cluster is set unless the engine is in this process. Tunable has options of its own, with a value to try.
	Cluster bool
	Tunable map[string]string
	// Threads is 0 unless the workers run in this process.
	Slots, Threads int
}

// Settle fixes what the search varies and how it judges. It gives the keys that
// the job lists and the strategy leaves out.
func (r *Record) Settle(b Baseline, admit Admit) (unused []string, err error) {
	if b.Run.Counts.Validation == 0 {
		return nil, errors.New("trials are judged on held-out rows, and there are none: set data.validation")
	}
	r.Metric, r.HeldOut = b.Run.Job.Train.Metric, b.Run.Counts.Validation
	strategy := r.Job.Tune.Strategy
	offSide := func(d job.Dimension) bool { return strategy != job.StrategyJoint && Side(d.Key) != strategy }
	r.Space = nil
	for _, d := range r.Job.Tune.Space {
		if offSide(d) {
			unused = append(unused, d.Key)
		} else {
			r.Space = r.Space.With(d)
		}
	}
	own := b.ownSettings(r.Job)
	if len(r.Space) == 0 {
		r.Space = slices.DeleteFunc(b.defaultSpace(r.Job, own), offSide)
	}
	if len(r.Space) == 0 {
		return unused, fmt.Errorf("the job sets every key that the strategy %s would vary: list some under tune", strategy)
	}
	r.Start = Point{}
	for _, a := range axesOf(r.Space) {
		key := a.Key
		if key == "model" {
			key = "model.preset"
		}
		r.Start[a.Key] = a.nearest(own.Get(key))
	}
	return unused, r.checkSpace(admit)
}

// ownSettings spells out the defaults that resolving leaves open.
func (b Baseline) ownSettings(given job.Job) job.Job {
	own := b.Run.Job
	own.Platform = given.Platform
	own.Platform.Threads = cmp.Or(own.Platform.Threads, b.Threads)
	own.Train.Rounds = b.Rounds
	own.Model.Dropout = cmp.Or(own.Model.Dropout, new(float32(0)))
	return own
}

// defaultSpace lies around the job's own settings. Of the keys that were given, it varies only the learning rate.
func (b Baseline) defaultSpace(given, own job.Job) (space job.Space) {
	for _, d := range slices.Concat(b.hyperSpace(own), b.platformSpace(given, own)) {
		if (given.Get(d.Key) == "" || d.Key == "train.learning_rate") && (len(d.Values) > 1 || d.Min < d.Max) {
			space = space.With(d)
		}
	}
	return space
}

func (b Baseline) hyperSpace(own job.Job) job.Space {
	switch {
	case own.Data.Task == features.Cluster:
		return job.Space{countRange("model.clusters", 2, 20)}
	case own.Model.Trees == 0:
		return b.networkSpace(own)
	}
	leaves, rate := own.Model.Leaves, float64(own.Train.LearningRate)
	space := job.Space{countRange("model.leaves", max(2, leaves/8), 4*leaves)}
	if rate > 0 {
		space = append(space, logRange("train.learning_rate", rate/3, min(rate*6, 1)))
	}
	return space
}

func (b Baseline) networkSpace(own job.Job) job.Space {
	t := own.Train
	batches := slices.DeleteFunc([]int{t.BatchSize / 2, t.BatchSize, 2 * t.BatchSize, 4 * t.BatchSize}, func(n int) bool {
		return n > t.BatchSize && int64(n) > b.Run.Counts.Training/4
	})
	space := job.Space{
		logRange("train.learning_rate", float64(t.LearningRate)/10, float64(t.LearningRate)*10),
		logRange("train.weight_decay", float64(*t.WeightDecay)/100, float64(*t.WeightDecay)*4),
		counts("train.batch_size", batches...),
		countRange("train.epochs", max(1, t.Epochs/4), 2*t.Epochs),
	}
	if own.Model.Preset != "" && own.Model.Preset != "linear" && own.Data.Task != features.Unlabelled {
		space = append(space, job.Dimension{Key: "model.dropout", Max: 0.5})
	}
	if own.Model.Preset == "mlp" {
		widths := job.Dimension{Key: "model.hidden"}
		for _, quarters := range []int{1, 2, 4, 8} {
			var units []string
			for _, n := range own.Model.Hidden {
				units = append(units, strconv.Itoa(max(1, n*quarters/4)))
			}
			widths.Values = append(widths.Values, "["+strings.Join(units, ", ")+"]")
		}
		space = append(space, widths)
	}
	return space
}

func (b Baseline) platformSpace(given, own job.Job) job.Space {
	// Each size of block is another copy of the decoded data.
	const mostCopiedBytes = 1 << 30
	workers, mostRounds := counts("train.workers", 1, 2, 4), 4*b.Rounds
	if b.Cluster {
		// A cluster's rounds are dear, and more workers than slots only take turns.
		workers, mostRounds = counts("train.workers", 1, b.Slots/4, b.Slots/2, b.Slots), 2*b.Rounds
	}
	space := job.Space{workers}
	if given.Train.Sync != job.SyncStep {
		space = append(space, countRange("train.rounds", max(1, b.Rounds/4), mostRounds))
	}
	if own.Train.Sync != "" && (own.Train.Workers > 1 || given.Train.Workers == 0 && len(workers.Values) > 1) {
		space = append(space, syncSpace(given, own)...)
	}
	if b.Threads > 0 {
		space = append(space, counts("platform.threads", b.Threads/4, b.Threads/2, b.Threads))
	} else {
		space = append(space, choices("platform.threads", job.Default, "1", "2"))
	}
	if b.Blocks > 1 && b.Bytes <= mostCopiedBytes {
		space = append(space, choices("data.block_mb", job.Default, "2", "32"))
	}
	for _, option := range slices.Sorted(maps.Keys(b.Tunable)) {
		space = append(space, choices("platform.engine."+option, job.Default, b.Tunable[option]))
	}
	return space
}

// syncSpace has the ways for workers to agree, less those that what was given rules out.
func syncSpace(given, own job.Job) job.Space {
	usual := job.SyncRounds
	if own.Train.Sync == job.SyncPeriodic {
		usual = job.SyncPeriodic
	}
	space := job.Space{
		choices("train.sync", usual, job.SyncAverage, job.SyncAllReduce, job.SyncServer),
		choices("train.compression", job.CompressNone, job.CompressBF16, job.CompressThreshold),
		choices("train.staleness", "0", "4"),
	}
	modes := slices.Clone(space[0].Values)
	if given.Train.Sync != "" {
		modes = []string{given.Train.Sync}
	}
	for i, d := range space {
		space[i].Values = slices.DeleteFunc(d.Values, func(value string) bool {
			return !slices.ContainsFunc(modes, func(mode string) bool {
				j := given.Clone()
				j.Train.Sync = mode
				return j.Set(d.Key, value) == nil && j.Check() == nil
			})
		})
	}
	return space
}

func choices(key string, values ...string) job.Dimension {
	return job.Dimension{Key: key, Values: values}
}

// counts takes numbers in rising order, and drops zeros and repeats.
func counts(key string, numbers ...int) job.Dimension {
	d := job.Dimension{Key: key}
	for _, n := range numbers {
		d.Values = append(d.Values, strconv.Itoa(max(n, 1)))
	}
	d.Values = slices.Compact(d.Values)
	return d
}

func countRange(key string, low, high int) job.Dimension {
	return job.Dimension{Key: key, Min: float64(low), Max: float64(high), Log: true, Integer: true}
}

func logRange(key string, low, high float64) job.Dimension {
	return job.Dimension{Key: key, Min: magnitude(job.FormatNumber(low, 2)), Max: magnitude(job.FormatNumber(high, 2)), Log: true}
}
