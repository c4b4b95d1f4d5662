package batchscore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/ledger"
	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A split is large enough to hide the cost of scheduling it, and small enough to
// keep all workers busy to the end.
const (
	splitBytes       = 16 << 20
	costlySplitBytes = 1 << 20
	costlySplitFiles = 128
	uncut            = 1 << 50
)

// A pendingFile is one to score, as it was when it was listed.
type pendingFile struct {
	*storage.File
	rank int64
}

func emptyRecord(schema *arrow.Schema) arrow.RecordBatch {
	return array.NewRecordBuilder(memory.DefaultAllocator, schema).NewRecordBatch()
}

func (r *Run) survey(ctx context.Context) (err error) {
	r.entry = ledger.Run{
		Time: time.Now().UTC().Truncate(time.Second), Data: ledger.Path(r.Source.Path),
		Model: ledger.Path(r.Model.Path), ModelID: r.Model.ID,
	}
	if r.entry.Settings, err = r.hashSettings(); err != nil {
		return err
	}
	if !r.Sink.IsFile() {
		if err := r.consultLedger(ctx); err != nil {
			return err
		}
	}
	r.task = task{Model: r.Model, Options: r.Options, Sink: r.Sink, Claim: r.task.Claim, Run: r.entry.Number, SplitBytes: splitBytes}
	if r.model.Costly() {
		r.task.SplitBytes = costlySplitBytes
	}
	if err := r.listPending(ctx); err != nil {
		return err
	}
	id := mix.Hash(uint64(r.entry.Number), mix.String(r.Model.ID), mix.String(r.entry.Settings), mix.String(r.Sink.Format), mix.String(r.Schema().Fingerprint()))
	for _, f := range r.pending {
		id = mix.Hash(id, mix.String(f.Path), uint64(f.rank), uint64(f.Size), uint64(f.ModTime.UnixNano()))
	}
	r.task.ID = fmt.Sprintf("%016x", id)
	return nil
}

// hashSettings leaves out paths: the model's ID covers what its files hold.
func (r *Run) hashSettings() (string, error) {
	setup := r.Model.Setup
	setup.Labels, setup.Text.Tokenizer, setup.Engine, setup.Device, setup.MemoryShare = "", "", "", "", 0
	text, err := json.Marshal([]any{r.Options, setup, r.Source.Format, r.Source.Options})
	return fmt.Sprintf("%016x", mix.Bytes(text)), err
}

func (r *Run) consultLedger(ctx context.Context) (err error) {
	if r.ledger, err = ledger.Read(ctx, r.Sink.Path); err != nil {
		return err
	}
	r.entry.Number = r.ledger.NextRun()
	// Earlier parts are looked for in the format that they have.
	earlier := r.Sink
	earlier.Format = cmp.Or(r.ledger.Format, r.Sink.Format)
	if r.format == "" {
		r.Sink = earlier
	}
	request := ledger.Request{Run: r.entry, Files: r.Data.Files, Root: rootOf(r.Source.Path, r.Data.Files), Rescore: r.Rescore, Prune: r.Prune}
	if r.Changes, err = r.ledger.Compare(ctx, earlier, request); err != nil {
		return err
	}
	var columns []ledger.Column
	for _, field := range r.Schema().Fields() {
		columns = append(columns, ledger.Column{Name: field.Name, Type: typeName(field.Type, r.Sink.Format)})
	}
	if r.ledger.Keeps(r.Changes) {
		if err := r.checkFit(columns); err != nil {
			return err
		}
	}
	r.ledger.Format, r.ledger.Columns = r.Sink.Format, columns
	return nil
}

// typeName names what of a type must agree between parts.
func typeName(t arrow.DataType, format string) string {
	if format == "csv" {
		return "text"
	}
	if list, ok := t.(arrow.ListLikeType); ok {
		return "list of " + typeName(list.Elem(), format)
	}
	return t.String()
}

// checkFit refuses parts that would not make one table with the folder's others.
func (r *Run) checkFit(columns []ledger.Column) error {
	remedy := "choose another folder, or replace all its scores with --rescore"
	if r.Rescore {
		remedy = "choose another folder: --rescore replaces only the scores of the files that --data names"
	}
	if r.ledger.Format != r.Sink.Format {
		return fmt.Errorf("%s holds %s parts, and this run would add %s ones\n%s", r.Sink.Path, r.ledger.Format, r.Sink.Format, remedy)
	}
	describe := func(columns []ledger.Column, i int) string {
		if i >= len(columns) {
			return "absent"
		}
		return fmt.Sprintf("%q (%s)", columns[i].Name, columns[i].Type)
	}
	for i := range max(len(columns), len(r.ledger.Columns)) {
		if was, now := describe(r.ledger.Columns, i), describe(columns, i); was != now {
			return fmt.Errorf("%s holds scores whose column %d is %s, and in this run's it is %s\nmatch them with --keep, %s", r.Sink.Path, i+1, was, now, remedy)
		}
	}
	return nil
}

// rootOf returns the folder in which the data's files are looked for.
func rootOf(data string, files []storage.File) string {
	if len(files) == 0 || files[0].Path == data {
		return ""
	}
	root := storage.Dir(files[0].Path)
	holdsAll := func(dir string) bool {
		prefix := strings.TrimSuffix(storage.Join(dir, "x"), "x")
		return !slices.ContainsFunc(files, func(f storage.File) bool { return !strings.HasPrefix(f.Path, prefix) })
	}
	_, notStored := storage.Abs(data) // a table in a metastore, whose files tell where it is
	for ; storage.Dir(root) != root; root = storage.Dir(root) {
		if notStored == nil && strings.HasPrefix(data+"/", root+"/") || notStored != nil && holdsAll(root) && !strings.Contains(storage.Base(root), "=") {
			break
		}
	}
	return root
}

// listPending makes the splits of the files that are not current.
func (r *Run) listPending(ctx context.Context) error {
	groups, err := table.ListSplits(ctx, r.Source, uncut)
	if err != nil {
		return err
	}
	slices.SortFunc(r.Data.Files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	for _, group := range groups {
		var pieces []table.Piece
		for _, piece := range group.Pieces {
			// A file that has come since the data was described waits for the next run.
			if f := findFile(r.Data.Files, piece.Path); f != nil && !r.Changes.Current[ledger.Path(f.Path)] {
				pieces, r.pending = append(pieces, piece), append(r.pending, pendingFile{f, piece.Rank})
			}
		}
		for len(pieces) > 0 {
			n, held := 1, pieces[0].Size
			for n < len(pieces) && r.fits(n+1, held+pieces[n].Size) {
				n, held = n+1, held+pieces[n].Size
			}
			group.Pieces, pieces = pieces[:n], pieces[n:]
			r.splits = append(r.splits, group)
		}
	}
	slices.SortFunc(r.pending, func(a, b pendingFile) int { return cmp.Compare(a.rank, b.rank) })
	return nil
}

// fits reports whether so many files of so many bytes make one split. An image
// file is one row, so their number says more than their size.
func (r *Run) fits(files int, bytes int64) bool {
	if r.Data.Format == "images" && r.model.Costly() {
		return files <= costlySplitFiles
	}
	return bytes <= r.task.SplitBytes
}

func findFile(sorted []storage.File, path string) *storage.File {
	i, found := slices.BinarySearchFunc(sorted, path, func(f storage.File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return nil
	}
	return &sorted[i]
}
