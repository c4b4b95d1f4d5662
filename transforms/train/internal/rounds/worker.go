package rounds

import (
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
)

func init() {
	beam.RegisterDoFn(&workerFn{})
	register.Emitter2[int64, update]()
}

// task is one worker's part in a slot.
type task struct {
	Worker int
	Plan   plan
}

// report is what a worker tells the next plan.
type report struct {
	Worker   int
	Measured learn.Report
	// Fallback is set if it was to step with the others, and could not.
	Fallback bool
	Trace    trace.Record
}

// workerFn runs logical workers, as many at a time as the process has threads,
// or all at once if they wait for each other.
type workerFn struct {
	Folder runfolder.Folder
	Peers  job.Peers
	bundle bundle.Bundle[[]update]
	sums   lifted
}

// StartBundle forgets what a bundle that failed had added up.
func (fn *workerFn) StartBundle(func(int64, update)) { fn.sums = lifted{} }

func (fn *workerFn) ProcessElement(ctx context.Context, t task, emit func(int64, update)) {
	fn.bundle.Together = t.Plan.together()
	fn.bundle.Go(ctx, func(ctx context.Context) ([]update, error) { return fn.work(ctx, t) })
	fn.bundle.Drain(func(updates []update) { fn.sums.add(updates, emit) })
}

func (fn *workerFn) work(ctx context.Context, t task) (updates []update, err error) {
	if t.Plan.idle() {
		return []update{{Group: learn.GroupOf(0, 1), Workers: 1, Plan: &t.Plan}}, nil
	}
	defer liveness.Begin()()
	timer := fn.Folder.Tracer().Start(trace.Train, t.Plan.From.Round+1, t.Worker)
	s, err := loadSetup(ctx, fn.Folder)
	if err != nil {
		return nil, err
	}
	w := worker{setup: s, number: t.Worker, plan: t.Plan, reporter: fn.Folder.NewReporter(t.Worker), timer: timer}
	if t.Plan.together() {
		updates, err = w.runWithPeers(ctx, fn.Peers)
	} else {
		updates, err = w.run(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	updates[0].Reports[0].Trace = timer.Stop()
	return updates, nil
}

func (fn *workerFn) FinishBundle(emit func(int64, update)) error {
	err := fn.bundle.Finish(func(updates []update) { fn.sums.add(updates, emit) })
	if err == nil {
		fn.sums.flush(emit)
	}
	return err
}

type worker struct {
	setup    *setup
	number   int
	plan     plan
	reporter *runfolder.Reporter
	timer    *trace.Timer
}

// run has the learner work, and addresses an update to each shard, even if the worker had no rows.
func (w worker) run(ctx context.Context, peers *mesh.Mesh) ([]update, error) {
	learned, measured, err := w.setup.trainer.Work(ctx, learn.Task{
		From: w.plan.From, Round: w.plan.Round, Worker: w.number, Peers: peers, Reporter: w.reporter, Timer: w.timer,
	})
	if errors.Is(err, blocks.ErrDamaged) {
		err = w.setup.folder.DiscardBlocks(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	updates := make([]update, w.plan.shardsUsed())
	own := learn.GroupOf(w.number, w.plan.Round.Workers)
	for i := range updates {
		updates[i] = update{Shard: i, Group: own, Workers: 1}
		if w.number == 0 || learn.GroupOf(w.number-1, w.plan.Round.Workers) != own {
			updates[i].Plan = &w.plan
		}
	}
	for i, u := range learned {
		updates[i].Content = u
		w.timer.Count(trace.BytesSent, u.Bytes())
	}
	updates[0].Reports = []report{{Worker: w.number, Measured: measured, Fallback: w.plan.together() && peers == nil}}
	w.timer.Count(trace.Rows, measured.Examples)
	w.timer.Count(trace.BytesRead, blocks.Bytes(measured.Examples, w.setup.run.Start.Spec().MeanRecordSize()))
	return updates, nil
}
