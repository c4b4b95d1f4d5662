package rounds

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/blocks"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/internal/parallel"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/trace"
)

func init() {
	beam.RegisterDoFn(&workerFn{})
	register.Emitter2[int64, update]()
}

// task is one worker's part in a slot.
type task struct {
	Worker int
	Ticket ticket
}

// report is what a worker measured.
type report struct {
	Examples int64
	LossSum  float64
	// Validation is nil if the worker scored no rows.
	Validation *metrics.Tally
	Trace      trace.Record
}

func (r *report) add(other report) {
	r.Examples += other.Examples
	r.LossSum += other.LossSum
	if other.Validation != nil {
		r.Validation.Merge(other.Validation)
	}
}

// workerFn runs logical workers, as many at a time as the process has threads.
type workerFn struct {
	Folder runfolder.Folder
	bundle parallel.Bundle[[]update]
}

func (fn *workerFn) ProcessElement(ctx context.Context, t task, _ func(int64, update)) {
	fn.bundle.Go(ctx, func(ctx context.Context) ([]update, error) {
		if t.Ticket.Idle {
			return []update{{Groups: 1, Ticket: &t.Ticket}}, nil
		}
		timer := fn.Folder.Tracer().Start(trace.Train, t.Ticket.From.Round+1, t.Worker)
		s, err := loadSetup(ctx, fn.Folder)
		if err != nil {
			return nil, err
		}
		l, err := s.takeLearner()
		if err != nil {
			return nil, err
		}
		defer s.returnLearner(l)
		w := worker{s, l, t, s.schedule(t.Ticket.From), s.folder.NewHeart(uint64(t.Worker)), timer}
		return w.run(ctx)
	})
}

func (fn *workerFn) FinishBundle(emit func(int64, update)) error {
	return fn.bundle.Finish(func(updates []update) {
		for _, u := range updates {
			emit(u.key(), u)
		}
	})
}

type worker struct {
	*setup
	*learner
	task
	schedule Schedule
	heart    *runfolder.Heart
	timer    *trace.Timer
}

// run gives an update for each shard, even if the worker had no rows.
func (w worker) run(ctx context.Context) ([]update, error) {
	from := w.Ticket.From
	held := w.holds
	w.holds = nil
	if held == nil || !slices.Equal(held, from.Shards) {
		if err := w.restore(ctx, from, w.weights, w.state); err != nil {
			return nil, err
		}
		w.timer.Count(trace.BytesRead, w.checkpointBytes(w.spansOf(from)...))
	}
	w.timer.Lap(trace.Checkpoint)
	updates := make([]update, w.shardsUsed(w.Ticket))
	for i := range updates {
		updates[i] = update{Shard: i, Worker: w.Worker, Groups: groupOf(w.schedule.Workers-1) + 1}
		if w.Worker == 0 {
			updates[i].Ticket = &w.Ticket
		}
	}
	updates[0].Reports = make([]report, 1)
	r := &updates[0].Reports[0]
	var err error
	if from.Unvalidated && w.Worker < w.validators() {
		r.Validation = new(metrics.Tally)
		err = w.validate(ctx, r.Validation)
		w.timer.Lap(trace.Validate)
	}
	if err == nil && w.Ticket.Train {
		err = w.trainRound(ctx, updates, r)
	}
	if errors.Is(err, blocks.ErrDamaged) {
		err = w.folder.DiscardBlocks(ctx, err)
	}
	r.Trace = w.timer.Stop()
	return updates, err
}

// trainRound takes the round's steps and fills in the updates.
func (w worker) trainRound(ctx context.Context, updates []update, r *report) error {
	from := w.Ticket.From
	alone := w.schedule.Workers == 1 && w.train().Sync != job.SyncStep
	if !alone {
		w.before = append(w.before[:0], w.weights...)
	}
	for _, share := range w.schedule.shares(from.Round+1, w.Worker) {
		if err := w.learn(ctx, share, r); err != nil {
			return err
		}
	}
	switch {
	case alone:
		return w.store(ctx, updates)
	case r.Examples > 0:
		portion := float32(float64(r.Examples) / float64(w.schedule.After(from.Round+1).Examples-from.Examples))
		for i, sp := range w.spansOf(from) {
			updates[i].Values = floatBytes(w.exchange(from).contribute(w.learner, sp, portion))
			w.timer.Count(trace.BytesSent, int64(len(updates[i].Values)))
		}
		w.timer.Lap(trace.Exchange)
	}
	return nil
}

// store writes a lone worker's weights and optimiser state as they are. Rounds
// then leave no mark: it is ordinary training.
func (w worker) store(ctx context.Context, updates []update) error {
	if err := w.folder.CheckClaim(ctx); err != nil {
		return err
	}
	spans, files := w.spansOf(w.Ticket.From), make([]runfolder.ShardFile, len(updates))
	err := eachShard(len(spans), func(i int) (err error) {
		sp, values := spans[i], w.snapshot(spans[i])
		files[i], err = w.writeShard(ctx, w.Ticket.From, sp, runfolder.Shard{Weights: values[:sp.size], Optimizer: values[sp.size:]})
		updates[i].Stored = files[i]
		return err
	})
	if err == nil {
		w.holds = files
	}
	w.timer.Count(trace.BytesWritten, w.checkpointBytes(spans...))
	w.timer.Lap(trace.Checkpoint)
	return err
}

// learn takes the steps of one share.
func (w worker) learn(ctx context.Context, sh share, r *report) error {
	t := w.train()
	seed := mix.Hash(uint64(t.Seed), mix.String("epoch"), uint64(sh.epoch))
	reader := blocks.NewReader(w.folder.BlocksDir(), w.index.Training, w.start.Spec.RecordSize(), seed)
	defer reader.Close()
	optimizer := t.InnerOptimizer()
	for at, step := sh.from, sh.step; at < sh.to; at, step = at+int64(t.BatchSize), step+1 {
		if err := reader.Read(ctx, &w.batch, at, min(at+int64(t.BatchSize), sh.to), sh.to); err != nil {
			return err
		}
		w.timer.Lap(trace.Read)
		examples := w.examples()
		w.timer.Lap(trace.Decode)
		var loss float64
		var err error
		if t.Sync == job.SyncStep {
			loss, err = w.trainer.Gradient(examples, w.gradient)
		} else {
			loss, err = w.trainer.Step(examples, optimizer, w.state, int(step)+1, w.schedule.rate(step))
		}
		if err != nil {
			return err
		}
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return w.diverged(w.Ticket.From, fmt.Sprintf("the loss became %v at step %d", loss, step+1))
		}
		r.Examples, r.LossSum = r.Examples+int64(len(w.batch.Targets)), r.LossSum+loss
		pulse := runfolder.Pulse{Round: w.Ticket.From.Round + 1, Examples: r.Examples, LossSum: r.LossSum}
		if err := w.heart.Beat(ctx, pulse); err != nil {
			return err
		}
		w.timer.Lap(trace.Compute)
	}
	w.timer.Count(trace.Rows, sh.to-sh.from)
	w.timer.Count(trace.BytesRead, blocks.Bytes(sh.to-sh.from, w.start.Spec.RecordSize()))
	return nil
}

// validators is how many of the workers share the validation rows. Each has to
// compile a plan and send a tally, which a few rows are not worth.
func (w worker) validators() int {
	work := float64(w.index.Validation.Rows()) * (float64(w.flops) + exampleFLOPs)
	return int(min(max(work/leastValidationFLOPs, 1), float64(w.schedule.Workers)))
}

// validate scores the starting weights on this worker's slice of the validation rows.
func (w worker) validate(ctx context.Context, tally *metrics.Tally) error {
	const mostRows, mostBytes = 4096, 4 << 20
	rowsAtOnce := int64(mostRows)
	for rowsAtOnce > 16 && blocks.Bytes(rowsAtOnce, w.start.Spec.RecordSize()) > mostBytes {
		rowsAtOnce /= 2
	}
	model := w.predictorWith(w.weights)
	tally.Merge(model.NewTally())
	reader := blocks.NewReader(w.folder.BlocksDir(), w.index.Validation, w.start.Spec.RecordSize(), 0)
	defer reader.Close()
	from, to := slice(w.index.Validation.Rows(), w.Worker, w.validators())
	for at := from; at < to; at += rowsAtOnce {
		if err := reader.Read(ctx, &w.batch, at, min(at+rowsAtOnce, to), to); err != nil {
			return err
		}
		if err := model.Score(tally, w.batch.Features, w.batch.Targets, w.batch.Weights); err != nil {
			return err
		}
		if err := w.heart.Beat(ctx, runfolder.Pulse{Round: w.Ticket.From.Round + 1}); err != nil {
			return err
		}
	}
	return nil
}
