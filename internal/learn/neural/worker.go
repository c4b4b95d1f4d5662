package neural

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/nn"
)

// A worker does one task.
type worker struct {
	training *training
	local    *workspace
	task     learn.Task
	schedule schedule
	// before is the checkpoint that the round began from, for a worker that sends its change.
	before []runfolder.Shard
	// window is set if the worker holds only some rows of the large embeddings. before then lacks their shards.
	window window
}

func (t *training) Work(ctx context.Context, task learn.Task) (updates []learn.Update, report learn.Report, err error) {
	local, err := t.takeWorkspace()
	if err != nil {
		return nil, report, err
	}
	defer t.returnWorkspace(local)
	w := worker{training: t, local: local, task: task, schedule: t.schedule(task.From)}
	if task.Peers == nil {
		w.schedule = w.schedule.throughEngine()
	}
	if t.windowed() && (task.Peers != nil || task.Round.Shards == 0) {
		w.window = newWindow(t.tables)
	}
	if err := w.restore(ctx); err != nil {
		return nil, report, err
	}
	if task.From.Unvalidated {
		report.Validation, err = w.validate(ctx)
	}
	updates = make([]learn.Update, task.Round.Shards)
	switch {
	case err != nil || len(updates) == 0:
	case task.Peers != nil && t.settings.Sync == job.SyncPeriodic:
		err = w.trainPeriodically(ctx, updates, &report)
	case task.Peers != nil:
		err = w.trainDirectly(ctx, task.Peers, updates, &report)
	default:
		err = w.trainRound(ctx, updates, &report)
	}
	w.timeDevice()
	if _, short := errors.AsType[*memory.Shortage](err); short {
		err = fmt.Errorf("%w, or lower train.batch_size (now %d) or the model's size", err, t.settings.BatchSize)
	}
	return updates, report, err
}

// restore makes the workspace hold the checkpoint that the task starts from.
func (w *worker) restore(ctx context.Context) (err error) {
	defer w.task.Timer.Lap(trace.Checkpoint)
	t, from := w.training, w.task.From
	switch {
	case w.task.Round.Shards == 0:
	case w.task.Peers != nil && t.settings.Direct() || t.settings.Sync == job.SyncStep:
		err = w.local.allocate(0)
	default:
		err = w.local.allocate(t.optimizer.Slots())
	}
	if err != nil {
		return err
	}
	held := w.local.holds
	w.local.holds = nil
	if w.alone() && held != nil && slices.Equal(held, from.Shards) {
		return nil
	}
	spans := t.spansOf(from)
	w.task.Timer.Count(trace.BytesRead, t.checkpointBytes(spans...))
	if w.window == nil && !w.alone() {
		w.before, err = t.shared(ctx, from)
		for i := 0; err == nil && i < len(spans); i++ {
			w.local.put(spans[i], w.before[i])
		}
		return err
	}
	w.before = make([]runfolder.Shard, len(spans))
	return w.training.eachShard(len(spans), func(i int) error {
		if w.window.covers(spans[i]) {
			return nil
		}
		shard, err := t.Load(ctx, from, i)
		if err != nil {
			return err
		}
		if w.local.put(spans[i], shard); w.window != nil {
			w.before[i] = shard
		}
		return nil
	})
}

// alone reports whether there is nothing to add the worker's weights to.
func (w worker) alone() bool {
	return w.schedule.Workers == 1 && w.training.settings.Sync != job.SyncStep
}

func (w worker) validate(ctx context.Context) (*metrics.Tally, error) {
	if w.window != nil {
		return w.validateInWindow(ctx)
	}
	t := w.training
	if device := w.local.device; device != nil {
		now := t.initial.WithWeights(w.local.weights).On(device)
		defer now.Release()
		return t.Validate(ctx, w.task, network.New(now, t.start.Spec(), t.start.ClassWeights()), &w.local.batch)
	}
	if bytes := t.weightBytes(); bytes >= memory.Large && t.Record.Job.Model.From != "" {
		// Scoring packs a copy of the weights, which takes the place of the trainer's gradient and activations.
		if err := t.newTrainer(w.local); err != nil {
			return nil, err
		}
		memory.Reclaim(bytes)
		defer memory.Reclaim(bytes)
	}
	return t.Validate(ctx, w.task, t.scorerWith(w.local.weights), &w.local.batch)
}

// trainRound takes the round's steps and fills in the updates.
func (w worker) trainRound(ctx context.Context, updates []learn.Update, r *learn.Report) error {
	from, alone := w.task.From, w.alone()
	shares := w.schedule.Shares(from.Round+1, w.task.Worker)
	for i, share := range shares {
		lossSoFar := r.LossSum
		err := w.takeSteps(ctx, share, r)
		if err == nil && alone && i < len(shares)-1 {
			err = w.watchEpoch(ctx, share, (r.LossSum-lossSoFar)/float64(share.Size()), r)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case alone:
		return w.store(ctx, updates, r.Peak)
	case r.Examples > 0:
		for i, sp := range w.training.spansOf(from) {
			updates[i] = w.training.exchange(from).contribute(w, sp, w.before[i], w.portion(r.Examples))
		}
		w.task.Timer.Lap(trace.Exchange)
	}
	return nil
}

// portion is the share that so many examples have in those of all workers, up to the next merge.
func (w worker) portion(examples int64) float32 {
	from := w.task.From
	return float32(float64(examples) / float64(w.schedule.After(from.Round+1).Examples-from.Examples))
}

// store writes a lone worker's weights and optimiser state as they are. Rounds
// then leave no mark: it is ordinary training.
func (w worker) store(ctx context.Context, updates []learn.Update, best *learn.Peak) error {
	if err := w.training.Folder.CheckClaim(ctx); err != nil {
		return err
	}
	if best != nil {
		if err := w.storePeak(ctx, best); err != nil {
			return err
		}
	}
	spans, files := w.training.spansOf(w.task.From), make([]runfolder.ShardFile, len(updates))
	err := w.training.eachShard(len(spans), func(i int) (err error) {
		vectors := w.local.vectors(spans[i])
		files[i], err = w.training.writeShard(ctx, w.task.From, spans[i], runfolder.Shard{Weights: vectors[0], Optimizer: slices.Concat(vectors[1:]...)})
		updates[i].Stored = files[i]
		return err
	})
	if err == nil {
		w.local.holds = files
	}
	w.task.Timer.Count(trace.BytesWritten, w.training.checkpointBytes(spans...))
	w.task.Timer.Lap(trace.Checkpoint)
	return err
}

// takeSteps takes the steps of one share.
func (w worker) takeSteps(ctx context.Context, sh learn.Share, r *learn.Report) error {
	t, trainer, size := w.training, w.local.trainer, int64(w.training.settings.BatchSize)
	// The trainer counts steps from 1.
	batch := func(step int) learn.Share {
		at := sh.From + (int64(step-1)-sh.Step)*size
		return learn.Share{Epoch: sh.Epoch, From: at, To: min(at+size, sh.To), Limit: sh.Limit}
	}
	course := nn.Course{
		First: int(sh.Step) + 1, Count: int((sh.Size() + size - 1) / size),
		Next: func(step int) (nn.Examples, float32, error) {
			w.task.Timer.Lap(trace.Compute)
			examples, err := w.read(ctx, batch(step))
			return examples, w.schedule.rateAt(int64(step - 1)), err
		},
		Done: func(step int, loss float64) error { return w.count(ctx, r, batch(step).Size(), loss, int64(step-1)) },
	}
	defer w.task.Timer.Lap(trace.Compute)
	if t.settings.Sync != job.SyncStep {
		return trainer.Steps(t.optimizer, w.local.state, course)
	}
	if course.Count == 0 {
		return nil
	}
	// The round is one step, which the shards take.
	examples, _, err := course.Next(course.First)
	if err != nil {
		return err
	}
	loss, err := trainer.Gradient(examples, w.local.gradient)
	if err != nil {
		return err
	}
	return course.Done(course.First, loss)
}

// timeDevice takes what only a device needs out of the time for computing.
func (w worker) timeDevice() {
	compiling, copying := w.local.model.DeviceTime()
	w.task.Timer.Add(trace.Compile, compiling)
	w.task.Timer.Add(trace.Copy, copying)
	w.task.Timer.Add(trace.Compute, -compiling-copying)
}

// read gives a batch.
func (w worker) read(ctx context.Context, batch learn.Share) (nn.Examples, error) {
	ws := w.local
	if ws.reader == nil || ws.epoch != batch.Epoch {
		ws.closeReader()
		ws.reader, ws.epoch = w.training.Epoch(batch.Epoch), batch.Epoch
	}
	if err := ws.reader.Read(ctx, &ws.batch, batch.From, batch.To, batch.Limit); err != nil {
		return nn.Examples{}, err
	}
	w.window.show(ws.batch.Features)
	w.task.Timer.Lap(trace.Read)
	defer w.task.Timer.Lap(trace.Decode)
	return ws.examples(), nil
}

// count adds a step's examples and their loss to the report.
func (w worker) count(ctx context.Context, r *learn.Report, examples int64, loss float64, step int64) error {
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return w.training.Diverged(w.task.From, fmt.Sprintf("the loss became %v at step %d", loss, step+1))
	}
	defer w.task.Timer.Lap(trace.Compute)
	r.Examples, r.LossSum = r.Examples+examples, r.LossSum+loss
	return w.task.Reporter.Report(ctx, runfolder.Progress{Round: w.task.From.Round + 1, Examples: r.Examples, LossSum: r.LossSum})
}
