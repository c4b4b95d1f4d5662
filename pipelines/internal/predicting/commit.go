package predicting

import (
	"cmp"
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// commit makes the job's parts the output, or part of it.
func (r *run) commit() (result scorefolder.Result, err error) {
	ctx := r.ctx
	parts, entries, remarks, err := r.readReceipts(ctx)
	if err != nil {
		return result, err
	}
	summary, err := tables.OutputOf(r.sink).Summarise(parts)
	if err != nil {
		return result, err
	}
	if err := cmp.Or(r.checkUnchanged(ctx), r.task.Claim.CheckClaim(ctx)); err != nil {
		return result, err
	}
	result.LastRun = scorefolder.Scored{
		Rows: summary.Rows, Rejects: summary.Rejects, Files: len(r.pending), UnchangedFiles: r.changes.Current,
		ModelID: r.ref.ID, Snapshot: r.entry.Snapshot, FirstRejects: summary.FirstRejects, Notices: remarks.Notices,
	}
	if precision, chosen := r.model.Precision(); chosen {
		result.LastRun.Precision = precision.String()
	}
	if r.model.Spec != nil && summary.Rows > 0 {
		result.LastRun.Drift = r.model.Spec.Drift(remarks.Inputs)
	}
	if !r.sink.IsFile() {
		err = r.commitFolder(ctx, entries, &result)
		return result, err
	}
	summary, err = r.assemble(ctx, parts)
	result.Rows, result.Rejects, result.Files = summary.Rows, summary.Rejects, len(r.pending)
	result.LastRun.Neutralised = summary.Neutralised
	return result, err
}

// readReceipts moves each part's list of files to its entry for the ledger, where it takes less room.
func (r *run) readReceipts(ctx context.Context) (parts []tables.Part, entries []ledger.Part, remarks predictor.Remarks, err error) {
	if !r.hasWork() {
		return nil, nil, remarks, nil
	}
	var checksums map[int64]storage.Checksum
	err = r.task.ReadReceipts(ctx, func(receipt scorefolder.Receipt) {
		if len(receipt.Checksums) > 0 { // a large file's come with its first piece
			checksums = receipt.Checksums
		}
		for _, p := range receipt.Parts {
			if len(p.Files) > 0 && !r.sink.IsFile() {
				entries = append(entries, r.entryOf(p, checksums))
			}
			p.Files = nil
			parts = append(parts, p)
		}
		remarks.Merge(predictor.Remarks{Notices: receipt.Notices, Inputs: receipt.Inputs})
	})
	return parts, entries, remarks, err
}

// checkUnchanged fails if a table was written to while it was read: its splits
// may then have seen different versions.
func (r *run) checkUnchanged(ctx context.Context) error {
	if tables.Format(r.data.Format).RowPerFile || r.data.Snapshot != nil {
		return nil
	}
	files := slices.Clone(r.data.Beside)
	for _, f := range r.pending {
		files = append(files, r.data.Files.At(int(f.at)))
	}
	return storage.CheckUnchanged(ctx, slices.Values(files))
}

func (r *run) commitFolder(ctx context.Context, entries []ledger.Part, result *scorefolder.Result) (err error) {
	if result.LastRun.DroppedRows, err = r.ledger.Apply(ctx, r.sink, &r.changes, r.wider); err != nil {
		return err
	}
	r.ledger.Parts = append(r.ledger.Parts, entries...)
	if r.hasWork() || r.changes.Any() || r.wider != nil {
		r.ledger.Record(r.entry)
		if err := r.ledger.Write(ctx, r.sink.Path, r.task.Claim.CheckClaim); err != nil {
			return err
		}
	}
	// From here on the scores are the folder's. An interrupt would only cost _SUCCESS.
	ctx = context.WithoutCancel(ctx)
	if err := storage.RemoveAll(ctx, r.task.WorkDir()); err != nil {
		return err
	}
	summary, err := r.assemble(ctx, r.ledger.Receipts())
	if err != nil {
		return err
	}
	result.Rows, result.Rejects, result.Files = summary.Rows, summary.Rejects, r.ledger.CountFiles()
	r.committed = true
	return scorefolder.WriteSuccess(ctx, r.sink.Path, *result)
}

// assemble adds a part of no rows, so that even empty output has its columns.
func (r *run) assemble(ctx context.Context, parts []tables.Part) (table.Summary, error) {
	sink := r.sink
	sink.RejectLimit = table.RejectLimit{} // it is for each run's rows, and has been checked
	writer := tables.OutputOf(sink).NewWriter(0, r.task.Claim.CheckClaim)
	if err := writer.Write(ctx, r.empty); err != nil {
		return table.Summary{}, err
	}
	empty, err := writer.Flush(ctx)
	if err = cmp.Or(err, r.task.Claim.CheckClaim(ctx)); err != nil {
		return table.Summary{}, err
	}
	return tables.OutputOf(sink).Assemble(ctx, append(parts, empty...))
}

func (r *run) entryOf(p tables.Part, checksums map[int64]storage.Checksum) ledger.Part {
	var files []ledger.File
	for _, counts := range p.Files {
		i, _ := slices.BinarySearchFunc(r.pending, counts.File, func(f pendingFile, rank int64) int { return cmp.Compare(int64(f.rank), rank) })
		f := r.changes.Entry(int(r.pending[i].at), checksums[counts.File])
		f.Rank, f.Rows, f.Rejects = counts.File, counts.Rows, counts.Rejects
		files = append(files, f)
	}
	return ledger.Part{Name: p.Name, Run: r.entry.Number, Files: ledger.Pack(files)}
}
