package scorefolder

import (
	"context"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/internal/store/reportfile"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// resultName is the file in a trace that holds the run's [Result], which a single file has no other place for.
const resultName = "scored.json"

// ClaimDir holds an output's claim and, while a run lasts, its work and its trace.
func ClaimDir(sink table.Sink) string {
	if sink.IsFile() {
		return beside(sink, ".lock")
	}
	return ledger.Dir(sink.Path)
}

// traceDir holds the trace of the last run that scored anything, under a name that readers of tables skip.
func traceDir(sink table.Sink) string {
	if sink.IsFile() {
		return beside(sink, ".trace")
	}
	return storage.Join(sink.Path, "_trace")
}

// PagePath is where the report of an output goes. In a folder, readers of tables skip it by its name.
func PagePath(out string) string {
	if sink := (table.Sink{Path: out}); sink.IsFile() {
		return strings.TrimSuffix(sink.RejectsPath(), "rejects.jsonl") + reportfile.Name
	}
	return storage.Join(out, "_"+reportfile.Name)
}

func beside(sink table.Sink, suffix string) string {
	return storage.Join(storage.Dir(sink.Path), "."+storage.Base(sink.Path)+suffix)
}

// KeepTrace puts the trace of a run that has committed in place of the last one's, whose report goes too.
func (t Task) KeepTrace(ctx context.Context, session *trace.Session, result Result) error {
	dir := traceDir(t.Sink)
	if err := reportfile.Remove(ctx, PagePath(t.Sink.Path)); err != nil {
		return err
	}
	if t.Claim.Untraced {
		return trace.Remove(ctx, dir)
	}
	if err := session.FinishIn(ctx, dir); err != nil {
		return err
	}
	return jsonfile.WriteLine(scratch.Context(ctx), storage.Join(dir, resultName), result)
}

// An Account is what an output tells of the last run that scored anything into it.
type Account struct {
	// Result is nil while that run is Unfinished, or if it is not known.
	Result     *Result
	Unfinished bool
	Trace      trace.Trace
}

// ReadAccount reads an output's account; found is false if no run has left one there.
func ReadAccount(ctx context.Context, out string) (a Account, found bool, err error) {
	sink := table.Sink{Path: out}
	claim := runfolder.Folder{Dir: ClaimDir(sink)}
	// No fault here fails the search: out may be any file.
	if work, _ := storage.List(ctx, Task{Claim: claim}.WorkDir()); len(work) > 0 {
		a.Unfinished = true
		a.Trace, err = trace.Load(ctx, claim.TraceDir())
		return a, true, err
	}
	for _, name := range []string{storage.Join(traceDir(sink), resultName), storage.Join(out, successName)} {
		if result, err := jsonfile.Read[Result](ctx, name); err == nil && result.LastRun.ModelID != "" {
			a.Result = &result
			a.Trace, err = trace.Load(ctx, traceDir(sink))
			return a, true, err
		}
	}
	return a, false, nil
}

// A Result is what _SUCCESS holds: the counts of the whole output, and what the
// last run did.
type Result struct {
	Rows    int64  `json:"rows"`
	Rejects int64  `json:"rejects"`
	Files   int    `json:"files"` // of input
	LastRun Scored `json:"last_run"`
}

// Scored is what one run did.
type Scored struct {
	Rows           int64  `json:"rows"`
	Rejects        int64  `json:"rejects"`
	Files          int    `json:"files"`
	UnchangedFiles int    `json:"unchanged_files"` // scored before, and passed over
	DroppedRows    int64  `json:"dropped_rows"`    // earlier scores that were taken out
	ModelID        string `json:"model_id"`
	Precision      string `json:"precision,omitempty"` // of a network on our own kernels
	Snapshot       string `json:"snapshot,omitempty"`  // the version of a table that has a log

	Neutralised  int64          `json:"neutralised,omitempty"` // cells that looked like formulas
	FirstRejects []table.Reject `json:"first_rejects,omitempty"`
	metrics.Notices
	Drift []features.Drift `json:"drift,omitempty"` // the most changed column first
}

const successName = "_SUCCESS"

// WriteSuccess marks an output folder as complete.
func WriteSuccess(ctx context.Context, out string, r Result) error {
	return jsonfile.WriteLine(ctx, storage.Join(out, successName), r)
}
