package predicting

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A run is the driver's side of predict. Its steps are open, begin, the job if
// there is work, commit, and in any case close.
type run struct {
	scoring
	params  Params
	options predictor.Options
	sink    table.Sink
	changes ledger.Changes // to a folder's earlier scores

	lease *runfolder.Lease
	ctx   context.Context // the lease's
	made  bool            // the output folder was not there before

	tracing *trace.Session
	task    scorefolder.Task
	empty   table.Batch // with the output's columns
	// widened is set if those are more than the data gives, and wider if they are more than the folder has.
	widened bool
	wider   *arrow.Schema
	entry   ledger.Run
	ledger  *ledger.Ledger // empty for a single file
	// bytes has the size of each split in the plan, by its place there.
	bytes   map[int64]int64
	pending []pendingFile

	begun, committed bool
}

// open claims the output, and works out what needs scoring. It changes no scores.
func (r *run) open(ctx context.Context) (err error) {
	r.ledger = new(ledger.Ledger)
	if r.sink.Format, err = tables.OutputOf(r.sink).Resolve(ctx); err != nil {
		return err
	}
	if r.empty, _, err = r.model.Predict(tables.EmptyBatch(r.data.Schema), r.options); err != nil {
		return err
	}
	if err := r.claim(ctx); err != nil {
		return err
	}
	if err := r.survey(r.ctx); err != nil {
		return errors.Join(err, r.close())
	}
	return nil
}

// schema gives the output's columns.
func (r *run) schema() *arrow.Schema { return r.empty.Record.Schema() }

// hasWork reports whether any file needs scoring.
func (r *run) hasWork() bool { return len(r.pending) > 0 }

// claim keeps other runs away from the output until close.
func (r *run) claim(ctx context.Context) error {
	out := r.sink.Path
	_, err := storage.Stat(ctx, out)
	r.made = !r.sink.IsFile() && !errors.Is(err, storage.ErrFolder)
	folder := runfolder.Folder{Dir: scorefolder.ClaimDir(r.sink), Untraced: !r.settings.Platform.Traced(), AnyStore: true}
	if r.lease, err = runfolder.Acquire(ctx, folder); err != nil {
		return fmt.Errorf("cannot write to %s: %w", out, err)
	}
	r.ctx, r.task.Claim = r.lease.Context(), r.lease.Folder()
	return nil
}

// begin withdraws _SUCCESS, and saves the plan.
func (r *run) begin() error {
	if r.sink.IsFile() {
		// Prepare removes the parts that a killed run's receipts stand for.
		if err := storage.RemoveAll(r.ctx, r.task.WorkDir()); err != nil {
			return err
		}
	}
	if err := tables.OutputOf(r.sink).Prepare(r.ctx); err != nil {
		return err
	}
	r.begun = true
	if !r.hasWork() {
		return nil
	}
	_ = trace.Remove(r.ctx, r.task.Claim.TraceDir()) // a killed run's; no trace is worth a run
	r.tracing = r.lease.StartSession()
	return r.task.WritePlan(r.ctx, r.splits())
}

// progress gives the share of the pending files' bytes that has been scored.
// It is for one goroutine at a time.
func (r *run) progress(ctx context.Context) (float64, error) {
	if r.bytes == nil {
		bytes := map[int64]int64{}
		err := r.task.ReadPlan(ctx, func(u scorefolder.Unit, split table.Split) {
			for _, piece := range split.Pieces {
				bytes[u.Split.At] += piece.Size
			}
		})
		if err != nil {
			return 0, err
		}
		r.bytes = bytes
	}
	shares, err := r.task.Progress(ctx)
	var done, total float64
	for at, bytes := range r.bytes {
		done += shares[at] * float64(bytes)
		total += float64(bytes)
	}
	return done / max(total, 1), err
}

// close removes all that the run wrote and did not commit, and gives up the
// claim. If another run has taken the output over, that one clears up.
func (r *run) close() error {
	ctx := context.WithoutCancel(r.ctx)
	r.tracing.Discard()
	// The claim's folder may be a killed run's, which the lease did not make.
	err := errors.Join(r.lease.Close(r.clearUp), storage.Remove(ctx, r.task.Claim.Dir))
	if r.made {
		err = errors.Join(err, storage.Remove(ctx, r.sink.Path))
	}
	return err
}

func (r *run) clearUp(ctx context.Context) error {
	if !r.begun {
		return nil
	}
	_ = trace.Remove(ctx, r.task.Claim.TraceDir()) // the next run tries again
	// Receipts go before the parts that they stand for.
	if err := storage.RemoveAll(ctx, r.task.WorkDir()); err != nil {
		return err
	}
	switch {
	case r.sink.IsFile():
		return tables.OutputOf(r.sink).Discard(ctx)
	case r.committed:
		return nil
	}
	// The run may have failed on either side of writing the ledger.
	stored, err := ledger.Read(ctx, r.sink.Path)
	if err != nil {
		return err
	}
	return tables.OutputOf(r.sink).Discard(ctx, stored.Receipts()...)
}
