package neural

import (
	"context"
	"runtime"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/learn/neural/stepsync"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/nn"
)

var codecs = map[string]compress.Codec{job.CompressBF16: compress.BF16{}, job.CompressThreshold: compress.Threshold{}}

// trainDirectly takes the round's steps together with the other workers, on the
// slices that sync: step would give each. The updates get this worker's slice of the model.
func (w worker) trainDirectly(ctx context.Context, m *mesh.Mesh, updates []learn.Update, r *learn.Report) error {
	from := w.task.From
	spans, end := w.training.spansOf(from), w.schedule.After(from.Round+1).Step
	replica, err := stepsync.Start(m, w.stepConfig(end), w.local.weights, w.local.gradient, func(p stepsync.Piece) error { return w.fill(ctx, p) })
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(replica)
	w.task.Timer.Lap(trace.Checkpoint)
	for step := from.Step; step < end; step++ {
		if err := w.stepDirectly(ctx, replica, step, r); err != nil {
			return err
		}
	}
	owned, err := replica.Finish()
	if err != nil {
		return err
	}
	sent, received := m.Traffic()
	w.task.Timer.Count(trace.BytesSent, sent)
	w.task.Timer.Count(trace.BytesReceived, received)
	defer w.task.Timer.Lap(trace.Exchange)
	return w.training.eachShard(len(spans), func(i int) (err error) {
		updates[i], err = w.handOver(ctx, i, spans[i], owned)
		return err
	})
}

// fill gives a piece of the worker's slice the values that the round begins with.
func (w worker) fill(ctx context.Context, p stepsync.Piece) (err error) {
	for i, sp := range w.training.spansOf(w.task.From) {
		shard := w.before[i]
		if shard.Weights == nil && sp.overlap(placeOf(p)).Size > 0 {
			if shard, err = w.training.Load(ctx, w.task.From, i); err != nil {
				return err
			}
		}
		copyCommon(p, pieceOf(sp, shard))
	}
	return nil
}

func (w worker) stepConfig(end int64) stepsync.Config {
	t, first := w.training.settings, w.task.From.Step
	c := stepsync.Config{
		Params: w.training.initial.Params(), Optimizer: w.training.optimizer,
		Rate: w.schedule.rateAt, FirstStep: first, Steps: int(end - first),
		Server: t.Sync == job.SyncServer, Staleness: t.StalenessBound(), Codec: codecs[t.Compression], Place: w.window.inside,
	}
	if c.Codec == nil {
		c.Codec = compress.Exact{}
	}
	return c
}

func (w worker) stepDirectly(ctx context.Context, replica *stepsync.Replica, step int64, r *learn.Report) error {
	batch := w.schedule.Batch(step)
	own := w.schedule.Part(batch, w.task.Worker)
	var examples nn.Examples
	var err error
	if own.Size() > 0 {
		// The answers to the last step travel meanwhile.
		if examples, err = w.read(ctx, own); err != nil {
			return err
		}
	}
	if err := replica.Await(); err != nil {
		return err
	}
	var together []int
	for worker := 0; w.training.settings.SyncBatchNorm && worker < w.schedule.Workers; worker++ {
		if w.schedule.Part(batch, worker).Size() > 0 {
			together = append(together, worker)
		}
	}
	sharing := replica.Begin(float32(float64(own.Size())/float64(batch.Size())), together)
	if w.window != nil {
		sharing = w.window.sharing(sharing)
	}
	w.task.Timer.Lap(trace.Exchange)
	if own.Size() > 0 {
		loss, err := w.local.trainer.SharedGradient(examples, w.local.gradient, w.timed(sharing))
		if err == nil {
			err = w.count(ctx, r, own.Size(), loss, step)
		}
		if err != nil {
			return err
		}
	}
	replica.End()
	w.task.Timer.Lap(trace.Exchange)
	return nil
}

// timed keeps the exchanges inside a pass from counting as compute.
func (w worker) timed(s nn.Sharing) nn.Sharing {
	exchanging := func() func() {
		w.task.Timer.Lap(trace.Compute)
		return func() { w.task.Timer.Lap(trace.Exchange) }
	}
	timed := s
	timed.Ready = func(offset int) {
		defer exchanging()()
		s.Ready(offset)
	}
	if s.Fetch != nil {
		timed.Fetch = func(starts []int) error {
			defer exchanging()()
			return s.Fetch(starts)
		}
	}
	if s.Sum != nil {
		timed.Sum = func(values []float64) error {
			defer exchanging()()
			return s.Sum(values)
		}
	}
	return timed
}
