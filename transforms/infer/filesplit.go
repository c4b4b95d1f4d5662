package infer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/data/rejects"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/counters"
)

// However many bundles a runner starts, a process works on one split and scores
// one batch for each thread. That bounds its memory.
var splitTurns, batchTurns = newTurns(), newTurns()

func newTurns() func() *semaphore.Weighted {
	return sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(int64(nn.Threads())) })
}

// batchesAhead is how far a split's reader and scorers may be ahead of its writer.
const batchesAhead = 4

// A splitScorer does the units of [PredictFiles].
type splitScorer struct {
	Task    scorefolder.Task
	Model   predictor.Ref
	Options predictor.Options
}

// do scores a unit, unless it has a receipt already.
func (t splitScorer) do(ctx context.Context, u scorefolder.Unit, counts *counters.Bundle) error {
	if t.Task.HasReceipt(ctx, u) {
		return nil
	}
	if err := splitTurns().Acquire(ctx, 1); err != nil {
		return err
	}
	defer splitTurns().Release(1)
	defer liveness.Begin()()
	split, err := t.Task.SplitOf(ctx, u)
	if err != nil {
		return err
	}
	tracer := t.Task.Claim.Tracer()
	timer := tracer.StartTask(trace.Predict)
	checksums := t.checksums(ctx, split)
	timer.Lap(trace.Read)
	r, err := t.score(ctx, u, split, timer, counts)
	tracer.Save(timer.Stop())
	if err != nil {
		return err
	}
	addEmptyFiles(r.Parts, split)
	r.Checksums = checksums
	return t.Task.SaveReceipt(ctx, u, r)
}

// checksums are for the ledger. They are taken before the rows are read, so that
// a file that changes meanwhile is scored again.
func (t splitScorer) checksums(ctx context.Context, split table.Split) map[int64]storage.Checksum {
	if t.Task.Sink.IsFile() || tables.Format(split.Source.Format).Log != "" { // a log tells what has changed
		return nil
	}
	checksums := map[int64]storage.Checksum{}
	for _, piece := range split.Pieces {
		if piece.Start == 0 {
			checksums[piece.Rank], _ = storage.ChecksumOf(ctx, piece.Path) // the reader reports a file's faults
		}
	}
	return checksums
}

type scoredBatch struct {
	batch   table.Batch
	remarks predictor.Remarks
}

// score reads, scores and writes side by side, and keeps the rows' order.
func (t splitScorer) score(ctx context.Context, u scorefolder.Unit, split table.Split, timer *trace.Timer, counts *counters.Bundle) (r scorefolder.Receipt, err error) {
	model, err := t.Model.Load(ctx)
	if err != nil {
		return r, err
	}
	timer.Count(trace.BytesRead, runfolder.StoredBytes(split))
	group, running := errgroup.WithContext(ctx)
	queue := make(chan chan scoredBatch, batchesAhead)
	start := func(b table.Batch) error {
		result := make(chan scoredBatch, 1)
		select {
		case queue <- result:
		case <-running.Done():
			return context.Cause(running)
		}
		if err := batchTurns().Acquire(running, 1); err != nil {
			close(result)
			return err
		}
		group.Go(bundle.Guarded(func() error {
			defer batchTurns().Release(1)
			defer close(result)
			began := time.Now()
			out, remarks, err := model.Predict(b, t.Options)
			compiling, copying := model.DeviceTime() // some may be that of batches beside this one
			timer.Add(trace.Decode, remarks.Decoding)
			timer.Add(trace.Compile, compiling)
			timer.Add(trace.Copy, copying)
			timer.Add(trace.Compute, max(time.Since(began)-remarks.Decoding-compiling-copying, 0))
			timer.Count(trace.Rows, int64(b.Len()))
			counts.Batch(ctx, model, b, began, err)
			if err == nil {
				out, err = t.Task.Complete(running, out)
			}
			if err == nil {
				result <- scoredBatch{out, remarks}
			}
			return err
		}))
		return nil
	}
	group.Go(bundle.Guarded(func() error {
		defer close(queue)
		timer.Skip()
		batches := model.Gather(t.Options, start)
		err := table.ReadSplit(running, split, func(b table.Batch) error {
			timer.Lap(trace.Read)
			defer timer.Skip()
			return batches.Add(b)
		})
		if err != nil {
			return err
		}
		return batches.Flush()
	}))
	lost := rejects.Count(t.Task.Claim.Attempt, u.Name(), t.Task.Sink.RejectLimit)
	writer := tables.OutputOf(t.Task.Sink).NewWriter(t.Task.Run, t.Task.Claim.CheckClaim)
	group.Go(bundle.Guarded(func() error {
		for result := range queue {
			s, ok := <-result
			if !ok {
				return nil // whoever failed says why
			}
			if err := lost.Add(s.batch.Rejects); err != nil {
				return err
			}
			liveness.Step()
			r.Notices.Merge(s.remarks.Notices)
			r.Inputs.Merge(s.remarks.Inputs)
			began := time.Now()
			if err := writer.Write(running, s.batch); err != nil {
				return err
			}
			timer.Add(trace.Write, time.Since(began))
		}
		return nil
	}))
	if err := group.Wait(); err != nil {
		return r, err
	}
	timer.Skip()
	r.Parts, err = writer.Flush(ctx)
	timer.Lap(trace.Write)
	for _, part := range r.Parts {
		timer.Count(trace.BytesWritten, part.Size)
	}
	return r, err
}

// addEmptyFiles counts the files that had no rows in the first part, so that the
// ledger knows them too.
func addEmptyFiles(parts []tables.Part, split table.Split) {
	counted := map[int64]bool{}
	for _, p := range parts {
		for _, f := range p.Files {
			counted[f.File] = true
		}
	}
	first := &parts[0] // a split gives at least one batch
	for _, piece := range split.Pieces {
		if !counted[piece.Rank] {
			first.Files = append(first.Files, bridge.FileRows{File: piece.Rank})
		}
	}
	slices.SortFunc(first.Files, func(a, b bridge.FileRows) int { return cmp.Compare(a.File, b.File) })
}
