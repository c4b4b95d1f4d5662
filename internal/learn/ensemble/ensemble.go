// Package ensemble has the learners of decision trees: [Boost] and [Forest].
//
// Both read the examples as a byte for each field (bins.go, table.go).
//
// Boosting's workers each hold a share of the rows, and grow every tree together
// (boost.go, grow.go). They add up histograms of whole numbers (histogram.go, owners.go),
// so they find the same splits (split.go), however many they are.
//
// A forest's workers each hold all rows, and grow trees of their own (forest.go, cart.go).
//
// The state of either is the trees so far.
package ensemble

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// Presets are the values of model.preset that ask for trees.
const (
	PresetBoost  = "boost"
	PresetForest = "forest"
	PresetTree   = "tree"
)

// learner has what the two share.
type learner struct{}

// Features implements [learn.Learner]. Trees to carry on from decide how they are fed.
func (learner) Features(ctx context.Context, j job.Job) (features.Options, *features.Spec, error) {
	base, err := Base(ctx, j)
	if base == nil {
		return features.Options{Data: j.Data}, nil, err
	}
	return features.Options{Data: j.Data}, base.Spec(), nil
}

// Base gives the trees that a job carries on from, or nil if it starts from none.
func Base(ctx context.Context, j job.Job) (*trees.Scorer, error) {
	if j.Model.From == "" {
		return nil, nil
	}
	p, err := predictor.Shared(ctx, j.Model.From)
	if err != nil {
		return nil, err
	}
	base, ok := p.Scorer.(*trees.Scorer)
	if ok && (base.Link != trees.Plain || base.Spec().Rows == 0) {
		return nil, fmt.Errorf("model %s: only gradbeam's own boosted trees can be carried on; train a new model on all the rows", j.Model.From)
	}
	return base, nil
}

// Suits reports whether trees are the best model for such data: a table, and not texts, images,
// long vectors, very many classes, or the ids of users and items.
func Suits(spec *features.Spec) bool {
	const mostClasses, longestVector, manyIDs = 100, 256, 100
	ids := 0
	for _, c := range spec.Columns {
		if !readable(c) || len(c.Numbers) > longestVector {
			return false
		}
		if len(c.Vocabulary) > manyIDs {
			ids++
		}
	}
	return spec.Scores() <= mostClasses && (ids < 2 || 3*ids < len(spec.Columns))
}

func readable(c features.Column) bool {
	return c.Sparse == nil && c.Type != features.TypeText && c.Type != features.TypeImage && c.Type != features.TypeSequence
}

// check refuses what no trees can do.
func check(j job.Job, spec *features.Spec, refused ...string) error {
	if !slices.ContainsFunc(spec.Columns, readable) {
		return fmt.Errorf("the model %s reads numbers, dates and categories, and this data has only text or images: leave the model to gradbeam", j.Model.Preset)
	}
	if j.Model.Preset != PresetBoost && !spec.IsPlain() {
		return fmt.Errorf("the model %s learns one class or one number, by the usual loss: choose boost, or a network", j.Model.Preset)
	}
	_, err := learn.ClassWeights(j.Train.ClassWeights, spec.Label)
	if j.Train.Epochs != 0 {
		err = fmt.Errorf("the model %s has no `train.epochs`: `model.trees` says how long it trains", j.Model.Preset)
	}
	return cmp.Or(err, j.Refuse(slices.Concat(job.NetworkKeys, job.ClusterKeys, refused)...))
}

// untrained gives a model with no trees.
func untrained(spec *features.Spec, link trees.Link, base []float32) (model.Scorer, error) {
	columns := slices.DeleteFunc(slices.Clone(spec.Columns), func(c features.Column) bool { return !readable(c) })
	for i := range columns {
		columns[i].Gaps = nil // a tree sees NaN itself
		columns[i].Buckets = 0
	}
	spec = spec.WithColumns(columns, "trees read no text or images").WithRaw(true)
	return trees.New(&trees.Ensemble{Inputs: len(spec.Fields()), Base: base}, link, spec)
}

// training has what the two trainers share.
type training struct {
	learn.Passes
	start  *trees.Scorer
	fields []features.Field
	// classWeights has a weight for each class, if there are classes.
	classWeights []float32
	seed         uint64

	binning struct {
		sync.Mutex
		bins []binning
	}
}

func newTraining(run *learn.Run) (*training, error) {
	start, ok := run.Start.(*trees.Scorer)
	if !ok {
		return nil, fmt.Errorf("%s holds no trees", run.Folder.StartPath())
	}
	spec := start.Spec()
	weights, err := learn.ClassWeights(run.Record.Job.Train.ClassWeights, spec.Label)
	if weights == nil && spec.IsPlain() {
		weights = slices.Repeat([]float32{1}, len(spec.Label.Classes))
	}
	seed := mix.Hash(uint64(run.Record.Job.Train.Seed), mix.String("trees"), uint64(len(start.Trees)))
	return &training{Passes: learn.Passes{Run: run}, start: start, fields: spec.Fields(), classWeights: weights, seed: seed}, err
}

// grown reads the trees that a round stored.
func (t *training) grown(ctx context.Context, round int) ([]trees.Tree, error) {
	state, err := t.State(ctx, round)
	if err != nil {
		return nil, err
	}
	grown, err := trees.ParseTrees(state)
	if err = cmp.Or(err, t.ensemble(grown).Check()); err != nil {
		return nil, fmt.Errorf("the checkpoint of round %d does not fit the model in %s: %w", round, t.Folder.StartPath(), err)
	}
	return grown, nil
}

func (t *training) ensemble(grown []trees.Tree) *trees.Ensemble {
	return &trees.Ensemble{Inputs: t.start.Inputs, Base: t.start.Base, Trees: grown}
}

// describe is for a model with so many trees, and values in each leaf.
func (t *training) describe(what, method string, count, width int) learn.Summary {
	m := t.Record.Job.Model
	if what += fmt.Sprintf(" of up to %d leaves", m.Leaves); m.Depth > 0 {
		what += fmt.Sprintf(" and %d levels", m.Depth)
	}
	leaves := int64(count) * min(int64(m.Leaves), t.Record.Counts.Training)
	return learn.Summary{
		Model: fmt.Sprintf("%s (%s)", m.Preset, what), Method: method,
		ModelBytes: leaves * int64(140+8*width), CheckpointBytes: leaves * int64(48+4*width),
	}
}

// mostDepth gives the levels of splits that a tree may have.
func mostDepth(m job.Model) int { return min(cmp.Or(m.Depth, trees.MaxDepth), trees.MaxDepth) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// scramble is a quick hash, for a random number that depends only on its place.
func scramble(x uint64) uint64 {
	high, low := bits.Mul64(x^0x2d358dccaa6c78a5, x^0x8bb84b93962eacc9)
	return high ^ low
}
