package ensemble

import (
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// mostRefitRows are few enough for one worker, and for a ninth more to make better trees.
const mostRefitRows = 50_000

// refitRun gives the run of a second fit, or nil. A user who names the trees gets no more than those.
func (b *boosting) refitRun() *learn.Run {
	if b.Record.Requested.Model.Trees != 0 {
		return nil
	}
	return b.WithHeldOut(mostRefitRows)
}

// average gives the trees of two fits, which it changes, as one model with the mean of their scores.
func average(first, second []trees.Tree) []trees.Tree {
	both := slices.Concat(first, second)
	for i := range both {
		both[i].Scale(0.5)
	}
	return both
}

// refit grows the trees of so many passes anew, alone, on all of a run's rows.
func (b *boosting) refit(ctx context.Context, all *learn.Run, passes int64) (grown []trees.Tree, err error) {
	t, err := newTraining(all)
	if err != nil {
		return nil, err
	}
	again := &boosting{training: t, settings: b.settings, outputs: b.outputs}
	s, err := again.load(ctx, learn.Task{}, 0, all.Index.Training.Rows(), nil)
	if err != nil {
		return nil, err
	}
	for s.team = learn.Join(learn.Task{}); s.passes < passes && ctx.Err() == nil; {
		more, _, err := s.pass(mix.Hash(^b.seed, uint64(s.passes)))
		if err != nil {
			return nil, err
		}
		grown = append(grown, more...)
		liveness.Step()
	}
	return grown, ctx.Err()
}
