package study

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/ensemble"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
)

func isUnder(key string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return key == name || strings.HasPrefix(key, name+".") })
}

// Side tells the keys that say how the work is spread, which administrators tune, from those that say what is learned.
func Side(key string) string {
	if isUnder(key, "platform", "data.block_mb", "train.workers", "train.rounds", "train.outer",
		"train.sync", "train.staleness", "train.compression", "train.sync_batchnorm") {
		return job.StrategyPlatform
	}
	return job.StrategyHyper
}

// CheckKeys refuses the keys whose trials could not be compared.
func CheckKeys(j job.Job) error {
	for _, d := range j.Tune.Space {
		switch {
		case isUnder(d.Key, "data.label", "data.task", "data.positive", "data.weight", "data.validation", "train.metric"):
			return fmt.Errorf("tune: %s cannot be tuned, since all trials are judged on the same held-out rows by the same figure", d.Key)
		case isUnder(d.Key, "data.path", "data.sample", "train.seed") && j.Data.Validation.Path == "":
			return fmt.Errorf("tune: %s decides which rows are held out, so it can be tuned only if data.validation is a path", d.Key)
		}
	}
	return nil
}

// JobAt gives the job with p's values, and no tune section.
func (r *Record) JobAt(p Point) (job.Job, error) {
	j := r.Job
	j.Tune = job.Tune{}
	j = j.Clone()
	// Sorted, a section comes before the keys in it.
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if p[key] == job.Default {
			continue
		}
		if err := j.Set(key, p[key]); err != nil {
			return j, err
		}
	}
	if !r.AnyModel && j.FirstSet(append([]string{"model.preset", "model.from"}, job.NetworkKeys...)...) == "" {
		j.Train.Optimizer = "adamw" // the default, and a key that asks for a network
	}
	return j, j.Check()
}

// A condition says when a key has any effect, given the value of another key.
type condition struct {
	key, on string
	holds   func(value string) bool
}

// applyTo makes keys depend on the model, under either of the keys that name it.
func applyTo(holds func(string) bool, keys ...string) (all []condition) {
	for _, key := range keys {
		all = append(all, condition{key, "model", holds}, condition{key, "model.preset", holds})
	}
	return all
}

func among(values ...string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func besides(values ...string) func(string) bool {
	return func(value string) bool { return !slices.Contains(values, value) }
}

// A key comes after those that it depends on.
var conditions = slices.Concat([]condition{
	{"train.sync", "train.workers", besides("1")},
	{"train.compression", "train.workers", besides("1")},
	{"train.staleness", "train.workers", besides("1")},
	{"train.outer", "train.workers", besides("1")},
	{"train.staleness", "train.sync", among(job.SyncServer)},
	{"train.outer", "train.sync", among("", job.SyncRounds, job.SyncPeriodic)},
	{"train.rounds", "train.sync", besides(job.SyncStep)},
},
	applyTo(among("", "mlp"), "model.hidden"),
	applyTo(besides("linear"), "model.dropout"),
	applyTo(func(preset string) bool { return preset == "" || learners.Table[preset] == nil }, job.NetworkKeys...),
	applyTo(among("", ensemble.PresetBoost, ensemble.PresetForest, ensemble.PresetTree), job.TreeKeys...),
	applyTo(besides(ensemble.PresetTree), "model.trees"),
	applyTo(besides(ensemble.PresetForest, ensemble.PresetTree), "train.learning_rate"),
)

// trim removes from p the keys that another of its values leaves with no effect,
// so that no trial is spent on them and no check refuses them.
func trim(p Point) Point {
	for _, c := range conditions {
		if value, varied := p[c.on]; varied && value != job.Default && !c.holds(value) {
			maps.DeleteFunc(p, func(key, _ string) bool { return isUnder(key, c.key) })
		}
	}
	return p
}

// NeedWorkers lists the keys of the space that have no effect because every trial would have one worker. own is the job's count.
func (r *Record) NeedWorkers(own int) (keys []string) {
	if _, varied := r.Start["train.workers"]; varied || own > 1 {
		return nil
	}
	for _, d := range r.Space {
		if _, kept := trim(Point{"train.workers": "1", d.Key: ""})[d.Key]; !kept {
			keys = append(keys, d.Key)
		}
	}
	return keys
}

// An Admit function refuses a job that could not run on the search's data.
type Admit func(job.Job) error

func (r *Record) admits(p Point, admit Admit) error {
	j, err := r.JobAt(p)
	if err != nil {
		return err
	}
	return admit(j)
}

// checkSpace fails on a value that is refused whatever the other keys are: that is a mistake, and not a poor combination.
func (r *Record) checkSpace(admit Admit) error {
	var first error
	for _, a := range axesOf(r.Space) {
		values := a.Values
		if len(values) == 0 {
			// Not the very ends, since a limit such as a momentum's 1 is often written as one.
			values = []string{a.value(0.02), a.value(0.98)}
		}
		for _, value := range values {
			cause := r.admitsSomewhere(a.Key, value, admit)
			if cause == nil {
				continue
			}
			// One bad key fails all the others too, so the one to tell is that without which a trial can run.
			err := fmt.Errorf("tune: no trial can run with %s at %s: %w", a.Key, value, cause)
			if r.admitsSomewhere(a.Key, job.Default, admit) == nil {
				return err
			}
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (r *Record) admitsSomewhere(key, value string, admit Admit) (first error) {
	const tries = 200
	axes, rng := axesOf(r.Space), rand.New(rand.NewPCG(1, 2))
	for p, try := maps.Clone(r.Start), 0; try < tries; p, try = pointAt(axes, anywhere(rng, len(axes))), try+1 {
		if p[key] = value; trim(p)[key] != value {
			continue
		}
		err := r.admits(p, admit)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}
