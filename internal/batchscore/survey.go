package batchscore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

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

// A pendingFile is one to score: its rank, and its position in the data's listing.
type pendingFile struct{ rank, at uint32 }

func (r *Run) survey(ctx context.Context) (err error) {
	r.entry = ledger.Run{
		Time: time.Now().UTC().Truncate(time.Second), Data: ledger.Path(r.Source.Path),
		Model: ledger.Path(r.Model.Path), ModelID: r.Model.ID, Beside: hashFiles(r.Data.Beside),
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
	id := mix.Hash(uint64(r.entry.Number), mix.String(r.Model.ID), mix.String(r.entry.Settings), mix.String(r.entry.Beside),
		mix.String(r.Sink.Format), mix.String(r.Schema().Fingerprint()))
	r.pending = make([]pendingFile, 0, r.Data.Files.Len()-r.Changes.Current)
	for split := range r.splits() {
		for _, piece := range split.Pieces {
			at, _ := r.Data.Files.Find(piece.Path)
			r.pending = append(r.pending, pendingFile{uint32(piece.Rank), uint32(at)})
			id = mix.Hash(id, uint64(piece.Rank), hashFile(r.Data.Files.At(at)))
		}
	}
	slices.SortFunc(r.pending, func(a, b pendingFile) int { return cmp.Compare(a.rank, b.rank) })
	r.task.ID = fmt.Sprintf("%016x", id)
	return nil
}

func hashFile(f storage.File) uint64 {
	return mix.Hash(mix.String(f.Path), uint64(f.Size), uint64(f.ModTime.UnixNano()))
}

// hashFiles gives "" for none.
func hashFiles(files []storage.File) string {
	if len(files) == 0 {
		return ""
	}
	var hash uint64
	for _, f := range files {
		hash = mix.Hash(hash, hashFile(f))
	}
	return fmt.Sprintf("%016x", hash)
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
func rootOf(data string, files storage.Listing) string {
	if _, isFile := files.Find(data); isFile || files.Len() == 0 {
		return ""
	}
	root := storage.Dir(files.At(0).Path)
	holdsAll := func(dir string) bool { // the listing is sorted, and dir holds its first
		return strings.HasPrefix(files.At(files.Len()-1).Path, strings.TrimSuffix(storage.Join(dir, "x"), "x"))
	}
	_, notStored := storage.Abs(data) // a table in a metastore, whose files tell where it is
	for ; storage.Dir(root) != root; root = storage.Dir(root) {
		if notStored == nil && strings.HasPrefix(data+"/", root+"/") || notStored != nil && holdsAll(root) && !strings.Contains(storage.Base(root), "=") {
			break
		}
	}
	return root
}

// splits gives the splits of the files that are not current.
func (r *Run) splits() iter.Seq[table.Split] {
	isCurrent := func(p table.Piece) bool {
		at, _ := r.Data.Files.Find(p.Path)
		return r.Changes.IsCurrent(at)
	}
	return func(yield func(table.Split) bool) {
		for group := range r.Data.Groups(uncut) {
			for pieces := slices.DeleteFunc(group.Pieces, isCurrent); len(pieces) > 0; {
				n, held := 1, pieces[0].Size
				for n < len(pieces) && r.fits(n+1, held+pieces[n].Size) {
					n, held = n+1, held+pieces[n].Size
				}
				if group.Pieces, pieces = pieces[:n], pieces[n:]; !yield(group) {
					return
				}
			}
		}
	}
}

// fits reports whether so many files of so many bytes make one split. An image
// file is one row, so their number says more than their size.
func (r *Run) fits(files int, bytes int64) bool {
	if r.Data.Format == "images" && r.model.Costly() {
		return files <= costlySplitFiles
	}
	return bytes <= r.task.SplitBytes
}
