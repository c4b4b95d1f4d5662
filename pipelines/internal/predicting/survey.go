package predicting

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A split is large enough to hide the cost of scheduling it, and small enough to
// keep all workers busy to the end.
const (
	splitBytes       = 16 << 20
	costlySplitBytes = 1 << 20
	costlySplitRows  = 32 // at the least, so that large rows fill the model's batches
	costlySplitFiles = 128
)

// A pendingFile is one to score: its rank, and its position in the data's listing.
type pendingFile struct{ rank, at uint32 }

func (r *run) survey(ctx context.Context) (err error) {
	r.entry = ledger.Run{
		Time: time.Now().UTC().Truncate(time.Second), Data: ledger.Path(r.source.Path),
		Model: ledger.Path(r.ref.Path), ModelID: r.ref.ID, Inputs: r.options.Inputs,
		Where: r.data.Where, FiltersRows: r.data.FiltersRows,
	}
	if snapshot := r.data.Snapshot; snapshot != nil {
		r.entry.Table, r.entry.Snapshot = snapshot.Table, snapshot.Version
		r.entry.NoImages = r.data.Files.Len() > 0 && !slices.ContainsFunc(r.data.Schema.Fields(), table.IsImage)
	}
	if r.entry.Settings, err = r.hashSettings(); err != nil {
		return err
	}
	if !r.sink.IsFile() {
		if err := r.consultLedger(ctx); err != nil {
			return err
		}
	}
	r.task = scorefolder.Task{Sink: r.sink, Claim: r.task.Claim, Run: r.entry.Number, SplitBytes: splitBytes}
	if err := r.settleColumns(ctx); err != nil {
		return err
	}
	if r.model.Costly() {
		r.task.SplitBytes = min(max(costlySplitBytes, costlySplitRows*r.model.RowBytes()), 2*splitBytes)
	}
	id := mix.Hash(uint64(r.entry.Number), uint64(r.task.SplitBytes),
		mix.String(r.ref.ID), mix.String(r.entry.Settings), mix.String(r.entry.BesideContent),
		mix.String(r.sink.Format), mix.String(r.schema().Fingerprint()), mix.String(r.entry.Where), mix.String(fmt.Sprint(r.sink.PartitionBy)))
	r.pending = make([]pendingFile, 0, r.data.Files.Len()-r.changes.Current)
	for split := range r.splits() {
		for _, piece := range split.Pieces {
			at, _ := r.data.Files.Find(piece.Path)
			r.pending = append(r.pending, pendingFile{uint32(piece.Rank), uint32(at)})
			file := r.data.Files.At(at)
			id = mix.Hash(id, uint64(piece.Rank), hashFile(file), uint64(file.Stamp))
		}
	}
	slices.SortFunc(r.pending, func(a, b pendingFile) int { return cmp.Compare(a.rank, b.rank) })
	r.task.ID = fmt.Sprintf("%016x", id)
	return nil
}

func hashFile(f storage.File) uint64 {
	return mix.Hash(mix.String(f.Path), uint64(f.Size), uint64(f.ModTime.UnixNano()))
}

// hashBeside fills in the hashes of the files that are read along with the data, if there are any.
func (r *run) hashBeside(ctx context.Context) error {
	if len(r.data.Beside) == 0 {
		return nil
	}
	var versions, content uint64
	for _, f := range r.data.Beside {
		checksum, err := storage.ChecksumOf(ctx, f.Path)
		if err != nil {
			return err
		}
		versions = mix.Hash(versions, hashFile(f))
		content = mix.Hash(content, mix.String(storage.Base(f.Path)), uint64(f.Size), uint64(checksum))
	}
	r.entry.Beside, r.entry.BesideContent = fmt.Sprintf("%016x", versions), fmt.Sprintf("%016x", content)
	return nil
}

// hashSettings leaves out paths: the model's ID covers what its files hold.
func (r *run) hashSettings() (string, error) {
	setup := r.ref.Setup
	setup.Labels, setup.Text.Tokenizer, setup.Engine, setup.Device, setup.MemoryShare = "", "", "", "", 0
	options := r.options
	options.Inputs = nil // they may have been found from the data
	settings := []any{options, setup, r.source.Format, r.source.Options}
	if !r.ref.Spellings.IsZero() {
		settings = append(settings, r.ref.Spellings)
	}
	if r.params.ModelID {
		settings = append(settings, scorefolder.ModelIDColumn)
	}
	text, err := json.Marshal(settings)
	return fmt.Sprintf("%016x", mix.Bytes(text)), err
}

func (r *run) consultLedger(ctx context.Context) (err error) {
	if r.ledger, err = ledger.Read(ctx, r.sink.Path); err != nil {
		return err
	}
	r.entry.Number = r.ledger.NextRun()
	if err := r.hashBeside(ctx); err != nil {
		return err
	}
	// Earlier parts are looked for in the format that they have.
	earlier := r.sink
	earlier.Format = cmp.Or(r.ledger.Format, r.sink.Format)
	if r.params.Format == "" {
		r.sink = earlier
	}
	request := ledger.Request{
		Run: r.entry, Files: r.data.Files, Snapshot: r.data.Snapshot, Readable: r.readable(), RowPerFile: tables.Format(r.data.Format).RowPerFile,
		Rescore: r.params.Rescore, Prune: r.params.Prune, Copies: r.params.Copies,
	}
	request.Root, request.Single = rootOf(r.source.Path, r.data.Files)
	if r.data.Snapshot != nil {
		request.Root, request.Single = r.data.Snapshot.Root, false
	}
	r.entry.Root = ledger.Path(storage.Real(request.Root))
	r.changes, err = r.ledger.Compare(ctx, earlier, request)
	return err
}

// readable marks the files of the listing that hold rows.
func (r *run) readable() []bool {
	marks := make([]bool, r.data.Files.Len())
	for group := range tables.Groups(r.data, 0, 0, nil) {
		for _, piece := range group.Pieces {
			at, _ := r.data.Files.Find(piece.Path)
			marks[at] = true
		}
	}
	return marks
}

// rootOf returns the folder in which the data's files are looked for, or that holds the single one.
func rootOf(data string, files storage.Listing) (root string, single bool) {
	if _, isFile := files.Find(data); isFile || files.Len() == 0 {
		return storage.Dir(data), true
	}
	isRoot := func(dir string) bool { return storage.Within(data, dir) }
	if _, err := storage.Abs(data); err != nil { // a table in a metastore, whose files tell where it is
		last := files.At(files.Len() - 1).Path // the listing is sorted
		isRoot = func(dir string) bool { return storage.Within(last, dir) && !strings.Contains(storage.Base(dir), "=") }
	}
	root = storage.Dir(files.At(0).Path)
	for !isRoot(root) && storage.Dir(root) != root {
		root = storage.Dir(root)
	}
	return root, false
}

// splits gives the splits of the files that are not current.
func (r *run) splits() iter.Seq[table.Split] {
	isCurrent := func(p table.Piece) bool {
		at, _ := r.data.Files.Find(p.Path)
		return r.changes.IsCurrent(at)
	}
	if tables.Format(r.data.Format).RowPerFile && r.model.Costly() { // their number says more than their size
		return tables.Groups(r.data, math.MaxInt64, costlySplitFiles, isCurrent)
	}
	return tables.Groups(r.data, r.task.SplitBytes, 0, isCurrent)
}
