package ensemble

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/kernels"
)

// Boost is the learner of gradient-boosted trees.
type Boost struct{ learner }

// Resolve implements [learn.Learner].
func (Boost) Resolve(_ context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	j.Model.Preset = PresetBoost
	if err := check(j, spec); err != nil {
		return j, err
	}
	resolveBoost(&j, spec)
	return j, nil
}

// Start implements [learn.Learner]. New trees start from the classes' shares, or from the mean.
func (Boost) Start(ctx context.Context, j job.Job, spec *features.Spec) (model.Scorer, error) {
	switch base, err := Base(ctx, j); {
	case err != nil:
		return nil, err
	case base == nil && j.Model.From != "":
		return nil, fmt.Errorf("model %s has no trees to carry on from: leave out model.preset", j.Model.From)
	case base == nil && !spec.IsPlain():
		return untrained(spec, trees.Plain, spec.Guess())
	case base == nil:
		return untrained(spec, trees.Plain, logits(spec.Label.Shares))
	case !spec.SameAnswers(base.Spec()):
		return nil, fmt.Errorf("model %s predicts other classes or another label, and trees cannot be turned to a new one: train a new model", j.Model.From)
	default:
		return trees.New(base.Ensemble, trees.Plain, spec.WithRaw(true))
	}
}

// logits gives the scores under which the classes' odds are in these proportions.
func logits[T float32 | float64](odds []T) []float32 {
	scores := make([]float32, max(len(odds), 1))
	for class, share := range odds {
		scores[class] = float32(math.Log(max(float64(share), 1e-9)))
	}
	if len(scores) == 2 {
		return []float32{scores[1] - scores[0]}
	}
	return scores
}

type boosting struct {
	*training
	settings settings
	outputs  int
	// shares keeps each worker's examples from one round to the next.
	shares sync.Map
}

// Open implements [learn.Learner].
func (Boost) Open(run *learn.Run) (learn.Trainer, error) {
	t, err := newTraining(run)
	if err != nil {
		return nil, err
	}
	b := &boosting{training: t, settings: settingsOf(run.Record.Job, t.start.Spec()), outputs: len(t.start.Base)}
	t.Together, t.Watches, t.PassFLOPs = true, true, float64(b.outputs*(2000+200*len(t.fields)))
	return b, nil
}

func (b *boosting) Describe() learn.Summary {
	j, what := b.Record.Job, "trees"
	if b.outputs > 1 {
		what = fmt.Sprintf("trees for each of %d classes,", b.outputs)
	}
	if b.outputs > 1 && !b.start.Spec().IsPlain() {
		what = fmt.Sprintf("trees for each of %d scores,", b.outputs)
	}
	if j.Model.From != "" {
		what = fmt.Sprintf("%s and more %s", j.Model.From, what)
	}
	method := fmt.Sprintf("learning rate %v", j.Train.LearningRate)
	if b.refitRun() != nil {
		method += ", then a second fit with the held-out rows"
	}
	return b.describe(what, method, j.Model.Trees*b.outputs, 1)
}

func (b *boosting) Model(ctx context.Context, best runfolder.Best) (model.Scorer, error) {
	grown, err := b.grown(ctx, best.Round)
	if err != nil {
		return nil, err
	}
	kept := grown[:min(len(grown), int(best.Step)*b.outputs)]
	if b.stopsApart() {
		return b.modelApart(ctx, kept)
	}
	if all := b.refitRun(); all != nil && b.start.Spec().IsPlain() {
		second, err := b.refit(ctx, all, best.Step)
		if err != nil {
			return nil, err
		}
		kept = average(kept, second)
	}
	return trees.New(b.ensemble(slices.Concat(b.start.Trees, kept)), trees.Plain, b.start.Spec())
}

func (b *boosting) Work(ctx context.Context, task learn.Task) (updates []learn.Update, r learn.Report, err error) {
	team := learn.Join(task)
	if team == nil {
		return nil, r, nil
	}
	defer kernels.Occupy()()
	grown, err := b.grown(ctx, task.From.Round)
	if err != nil {
		return nil, r, err
	}
	task.Timer.Lap(trace.Checkpoint)
	s, err := b.shareOf(ctx, task, team, grown)
	if err != nil {
		return nil, r, err
	}
	for end := b.End(task.From); s.passes < end && !r.Stopped; {
		more, loss, err := s.pass(mix.Hash(b.seed, uint64(s.passes)))
		if err != nil {
			return nil, r, err
		}
		grown = append(grown, more...)
		r.Passes, r.Examples, r.LossSum = s.passes, r.Examples+int64(s.rows), r.LossSum+loss
		if err := task.Progress(ctx, r); err != nil {
			return nil, r, err
		}
		if err := b.validate(ctx, task, s, grown, loss/float64(max(s.rows, 1)), &r); err != nil {
			return nil, r, err
		}
	}
	b.shares.Store(task.Worker, s)
	if team.Worker == 0 {
		updates, err = b.Store(ctx, task.From, trees.AppendTrees(nil, grown), task.Timer)
	}
	return updates, r, err
}

// shareOf gives a worker's examples as the last round left them, or else reads and scores them.
func (b *boosting) shareOf(ctx context.Context, task learn.Task, team *learn.Team, grown []trees.Tree) (s *share, err error) {
	from, to := team.Share(b.Index.Training.Rows())
	kept, _ := b.shares.LoadAndDelete(task.Worker)
	// An engine may have given this process other workers before.
	b.shares.Range(func(worker, other any) bool {
		if other.(*share).passes < task.From.Step {
			b.shares.CompareAndDelete(worker, other)
		}
		return true
	})
	s, _ = kept.(*share)
	if s == nil || s.passes != task.From.Step || s.from != from || s.rows != int(to-from) {
		if s, err = b.load(ctx, task, from, to, grown); err != nil {
			return nil, err
		}
	}
	s.team = team
	s.mostWeight, err = team.Max(s.mostWeight)
	return s, err
}

func (b *boosting) load(ctx context.Context, task learn.Task, from, to int64, grown []trees.Tree) (*share, error) {
	const orderBytes = 2
	spec := b.start.Spec()
	truths := spec.Truths() * bit(!spec.IsPlain())
	tb, err := b.newTable(ctx, from, to, orderBytes+len(b.fields)+4*b.outputs+4*bit(b.outputs > 1)+4*truths)
	if err != nil {
		return nil, err
	}
	s := &share{grower: newGrower(tb, b.settings), classes: len(b.classWeights), outputs: b.outputs, passes: task.From.Step}
	for _, slab := range tb.slabs {
		s.scores = append(s.scores, learn.Take[float32](tb.arena, len(slab.targets)*b.outputs))
		s.normalisers = append(s.normalisers, learn.Take[float32](tb.arena, len(slab.targets)*bit(b.outputs > 1)))
		s.truths = append(s.truths, learn.Take[float32](tb.arena, len(slab.targets)*truths))
	}
	s.loss, s.width = spec.Loss(), truths
	// A class's weight multiplies its odds. The scores start with that, so the trees do not learn it.
	sofar := b.ensemble(slices.Concat(b.start.Trees, grown))
	if spec.IsPlain() {
		sofar.Base = logits(b.classWeights)
		kernels.Add(sofar.Base, sofar.Base, b.start.Base)
	}
	err = b.fill(ctx, task, tb, func(slab, row int, records [][]byte) {
		s.copyColumns(slab, row, len(records))
		copy(s.scores[slab][row*b.outputs:], sofar.Score(len(records), trees.Records(b.fields, records)))
		for i := 0; truths > 0 && i < len(records); i++ {
			spec.AppendLossTargets(s.truths[slab][(row+i)*truths:][:0], records[i], 0)
		}
	})
	for _, slab := range tb.slabs {
		for row := range slab.targets {
			s.mostWeight = max(s.mostWeight, slab.weight(row))
		}
	}
	return s, err
}
