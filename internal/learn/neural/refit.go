package neural

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/learn"
)

// refitRun gives the run of a second fit of the head, or nil. Many classes of few rows gain by each row more.
func (t *training) refitRun() *learn.Run {
	const mostRowsEach = 50
	classes := len(t.start.Spec().Label.Classes)
	if t.settings.FitHead == nil || !*t.settings.FitHead || classes <= 2 {
		return nil
	}
	return t.WithHeldOut(int64(min(mostRowsEach*classes, mostHeadRows)))
}

// refitHead replaces the head in weights with one that is fitted to the held-out rows too.
// The trained layers set their own rows further apart than they will new ones, so it is also shown what the first layers made of each.
func (t *training) refitHead(ctx context.Context, weights []float32) error {
	all := t.refitRun()
	if all == nil {
		return nil
	}
	again := &training{Run: all, settings: t.settings, start: t.start, initial: t.initial}
	before, err := again.features(ctx, t.initial)
	if err != nil {
		return err
	}
	after, err := again.features(ctx, t.initial.WithWeights(weights))
	if err != nil {
		return err
	}
	head, err := again.newHead(ctx, before, after)
	copy(weights[len(weights)-len(head):], head)
	return err
}
