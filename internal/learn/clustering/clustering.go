// Package clustering has the learners that need no label: k-means, bisecting k-means and Gaussian mixtures.
//
// Each worker holds a share of the points (points.go), and all add up whole numbers after
// every pass, so they find the same clusters however many they are. The first clusters, and
// their count if the job names none, come from a sample that every worker has (seed.go).
package clustering

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// A Learner is one of the three, by its value of model.preset.
type Learner string

// The learners.
const (
	KMeans    Learner = "kmeans"
	Bisecting Learner = "bisecting"
	Mixture   Learner = "gmm"
)

// Complete implements [learn.Completer]. All rows are clustered, unless the job holds some out.
func (l Learner) Complete(j job.Job) (job.Job, error) {
	if j.Data.Label != "" {
		return j, fmt.Errorf("the model %s takes no `data.label`: to leave %q out of the clusters, name it in `data.ignore`", l, j.Data.Label)
	}
	if j.Data.Task != "" && j.Data.Task != features.Cluster {
		return j, fmt.Errorf("the model %s finds clusters: leave out `data.task`", l)
	}
	j.Model.Preset, j.Data.Task = string(l), features.Cluster
	if j.Data.Validation == (job.Validation{}) && j.Tune.Trials == 0 {
		j.Data.Validation.None = true
	}
	return j, nil
}

// Features implements [learn.Learner].
func (Learner) Features(_ context.Context, j job.Job) (features.Options, *features.Spec, error) {
	return features.Options{Data: j.Data}, nil, nil
}

// Resolve implements [learn.Learner]. The count of clusters stays open until the points are at hand.
func (l Learner) Resolve(_ context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	refused := slices.Concat(job.NetworkKeys, job.TreeKeys,
		[]string{"model.from", "data.positive", "train.learning_rate", "train.patience", "train.class_weights"})
	if l != Bisecting {
		refused = slices.DeleteFunc(refused, func(key string) bool { return key == "train.epochs" })
	}
	switch {
	case spec.Label.Task != features.Cluster:
		return j, fmt.Errorf("the model %s takes no `data.label`", l)
	case int64(j.Model.Clusters) > spec.Rows:
		return j, fmt.Errorf("`model.clusters` is %d, and there are only %d rows", j.Model.Clusters, spec.Rows)
	case !slices.ContainsFunc(spec.Columns, measurable):
		return j, errors.New("text, and categories with many values, have no distances: cluster their embeddings, which predict writes with `predict.output=embedding`")
	}
	err := j.Refuse(refused...)
	j.Train.Epochs = cmp.Or(j.Train.Epochs, map[Learner]int{KMeans: mostPasses, Mixture: mostPasses, Bisecting: 1}[l])
	j.Train.Metric = cmp.Or(j.Train.Metric, "silhouette")
	return j, err
}

// mostPasses is far more than clusters need to settle, as a rule.
const mostPasses = 300

func measurable(c features.Column) bool {
	return c.Type != features.TypeText && c.Type != features.TypeSequence && !c.Embedded && c.Sparse == nil
}

// Start implements [learn.Learner].
func (Learner) Start(_ context.Context, _ job.Job, spec *features.Spec) (model.Scorer, error) {
	columns := slices.DeleteFunc(slices.Clone(spec.Columns), func(c features.Column) bool { return !measurable(c) })
	for i, c := range columns {
		if c.Type == features.TypeVector {
			columns[i].Numbers = scaledAlike(c.Numbers)
		}
	}
	spec = spec.WithColumns(columns, "text, or a category with many values, which has no distances")
	width := clusters.Width(spec)
	return clusters.New(&clusters.Model{Width: width, Centres: make([]float32, width), Shares: []float64{1}}, spec)
}

// scaledAlike gives a vector's elements one scale, which keeps the distances of an embedding.
func scaledAlike(own []features.Scaling) (alike []features.Scaling) {
	squares := 0.0
	for _, s := range own {
		deviation := (s.Undo(1) - s.Undo(-1)) / 2
		squares += float64(deviation * deviation)
	}
	scale := cmp.Or(cellparse.Narrow(math.Sqrt(squares/float64(len(own)))), 1)
	// Far enough out to clip no real value, and near enough for sums not to overflow.
	const farthest = 1000
	for _, s := range own {
		middle := s.Undo(0)
		low, high := cellparse.Narrow(middle-farthest*float64(scale)), cellparse.Narrow(middle+farthest*float64(scale))
		alike = append(alike, features.Scaling{Fill: s.Fill, Low: low, High: high, Shift: float32(middle), Scale: scale})
	}
	return alike
}

// state is what a checkpoint holds.
type state struct {
	Model *clusters.Model `json:"model"`
	// Loss is that of the last pass: the mean squared distance, or a mixture's mean negative log density.
	Loss float64 `json:"loss"`
}

type training struct {
	learn.Passes
	method Learner
	width  int
	// shares keeps each worker's points from one round to the next.
	shares sync.Map
}

// Open implements [learn.Learner].
func (l Learner) Open(run *learn.Run) (learn.Trainer, error) {
	width := clusters.Width(run.Start.Spec())
	flops := 200 + 2*width*cmp.Or(run.Record.Job.Model.Clusters, mostChosen)
	return &training{Passes: learn.Passes{Run: run, Together: true, PassFLOPs: float64(flops)}, method: l, width: width}, nil
}

func (t *training) Describe() learn.Summary {
	count := t.Record.Job.Model.Clusters
	what := fmt.Sprintf("%d clusters", count)
	if count == 0 {
		what, count = fmt.Sprintf("2 to %d clusters, as suits the data", mostChosen), mostChosen
	}
	bytes := int64(12 * count * t.width)
	return learn.Summary{
		Model:  fmt.Sprintf("%s (%s, over %d numbers a row)", t.method, what, t.width),
		Method: "until the clusters settle", ModelBytes: 2 * bytes, CheckpointBytes: bytes,
	}
}

func (t *training) read(ctx context.Context, round int) (s state, err error) {
	data, err := t.State(ctx, round)
	if err == nil && round > 0 {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// Model numbers the clusters from the largest.
func (t *training) Model(ctx context.Context, best runfolder.Best) (model.Scorer, error) {
	s, err := t.read(ctx, best.Round)
	if err != nil {
		return nil, err
	}
	m, order := s.Model, make([]int, s.Model.Count())
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.Shares[b], m.Shares[a]) })
	sorted, factors := &clusters.Model{Width: m.Width}, len(m.Factors)/m.Count()
	for _, k := range order {
		sorted.Centres, sorted.Shares = append(sorted.Centres, m.Centre(k)...), append(sorted.Shares, m.Shares[k])
		sorted.Factors = append(sorted.Factors, m.Factors[k*factors:][:factors]...)
	}
	return clusters.New(sorted, t.Start.Spec())
}

func (t *training) Work(ctx context.Context, task learn.Task) (updates []learn.Update, r learn.Report, err error) {
	if task.Round.Shards == 0 {
		r, err = t.ValidateLast(ctx, t, task)
		return nil, r, err
	}
	team := learn.Join(task)
	if team == nil {
		return nil, r, nil
	}
	s, err := t.read(ctx, task.From.Round)
	if err != nil {
		return nil, r, err
	}
	p, err := t.shareOf(ctx, task, team)
	if err != nil {
		return nil, r, err
	}
	r.Passes = task.From.Step
	p.goOn = func() error { return task.Progress(ctx, r) }
	if s.Model == nil {
		s, err = t.begin(ctx, p)
	}
	step := t.stepper(p)
	for end := t.End(task.From); err == nil && r.Passes < end && !r.Stopped; {
		r.Stopped, err = step(&s)
		r.Passes, r.Examples, r.LossSum = r.Passes+1, r.Examples+int64(p.rows), r.LossSum+s.Loss*float64(p.rows)
	}
	if err != nil || team.Worker > 0 {
		return nil, r, err
	}
	data, err := json.Marshal(s)
	if err == nil {
		updates, err = t.Store(ctx, task.From, data, task.Timer)
	}
	return updates, r, err
}

// A stepper makes one pass, and reports whether the clusters have settled.
type stepper func(*state) (settled bool, err error)

func (t *training) stepper(p *points) stepper {
	switch t.method {
	case Mixture:
		return p.mixtureStep
	case Bisecting:
		return func(*state) (bool, error) { return true, nil } // beginning was all
	case KMeans:
	}
	return newLloyd(p, nil).step
}

// settle steps until the clusters have settled, or for so many passes.
func settle(s *state, step stepper, passes int) error {
	for range passes {
		if settled, err := step(s); settled || err != nil {
			return err
		}
	}
	return nil
}
