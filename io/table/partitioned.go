package table

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	// maxPartitions bounds the folders that one part's worth of rows may go to.
	maxPartitions = 10_000
	maxNameBytes  = 255
)

// partitionKeys finds the columns that name a sink's folders.
func (s Sink) partitionKeys(schema *arrow.Schema) (keys []int, _ error) {
	for _, name := range s.PartitionBy {
		at, ok := FindColumn(schema, name)
		switch {
		case !ok:
			return nil, fmt.Errorf("`PartitionBy`: the output has no column %q%s", name, suggest.Hint(name, namesOf(schema)))
		case slices.Contains(keys, at):
			return nil, fmt.Errorf("`PartitionBy` names column %q twice", name)
		case is[arrow.NestedType](schema.Field(at).Type):
			return nil, fmt.Errorf("`PartitionBy`: column %q is a %s, and cannot name a folder", name, schema.Field(at).Type.Name())
		}
		keys = append(keys, at)
	}
	if len(keys) > 0 && len(keys) == schema.NumFields() {
		return nil, fmt.Errorf("`PartitionBy` names all %d columns, which leaves none for the files", len(keys))
	}
	return keys, nil
}

// withoutKeys gives the columns that the files in key=value folders hold.
func (s Sink) withoutKeys(record arrow.RecordBatch) arrow.RecordBatch {
	fields, cols := record.Schema().Fields(), slices.Clone(record.Columns())
	for _, name := range s.PartitionBy {
		if at, ok := FindColumn(arrow.NewSchema(fields, nil), name); ok {
			fields, cols = slices.Delete(fields, at, at+1), slices.Delete(cols, at, at+1)
		}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows())
}

// A partitionWriter is a [bridge.Writer] that sorts rows into key=value folders. It holds a
// part's worth of rows, and then writes the folders' parts in turn, so their number costs no memory.
type partitionWriter struct {
	partWriter
	// byFolder has the rows of each folder. The folder "" has no rows, and all the rejects.
	byFolder map[string][]Batch
	held     uint64
}

func (w *partitionWriter) Write(ctx context.Context, b Batch) error {
	if err := b.checkWhole(); err != nil {
		return err
	}
	rows, err := w.rowsByFolder(b.Record)
	if err != nil {
		return err
	}
	if w.byFolder == nil {
		w.byFolder = map[string][]Batch{}
	}
	w.byFolder[""] = append(w.byFolder[""], b.Keep(nil).WithRecord(emptyRecord(b.Record.Schema())))
	b.Record, b.Rejects = w.sink.withoutKeys(b.Record), nil
	for folder, rows := range rows {
		w.byFolder[folder] = append(w.byFolder[folder], b.Keep(rows))
	}
	if len(w.byFolder) > maxPartitions {
		return fmt.Errorf("`PartitionBy` would make more than %d folders; choose columns with fewer values", maxPartitions)
	}
	const batchBytes = 256 // for each column, beside its cells
	for _, col := range b.Record.Columns() {
		w.held += col.Data().SizeInBytes() + batchBytes*uint64(len(rows))
	}
	if w.held < partBytes {
		return nil
	}
	return w.spill(ctx)
}

// rowsByFolder gives each folder with a slash at its end.
func (w *partitionWriter) rowsByFolder(record arrow.RecordBatch) (map[string][]int, error) {
	keys, err := w.sink.partitionKeys(record.Schema())
	if err != nil {
		return nil, err
	}
	texts := make([]celltext.Appender, len(keys))
	for i, at := range keys {
		texts[i] = celltext.Text(record.Column(at))
	}
	names, rows := map[string]string{}, map[string][]int{}
	var cells []byte
	for row := range int(record.NumRows()) {
		cells = cells[:0]
		for _, text := range texts {
			start := len(cells)
			cells = text(cells, row)
			cells = append(cells, 0, byte(len(cells)-start))
		}
		folder, known := names[string(cells)]
		for i := 0; !known && i < len(keys); i++ {
			name := folders.Name(record.ColumnName(keys[i]), folderValue(record.Column(keys[i]), string(texts[i](nil, row))))
			if len(name) > maxNameBytes {
				return nil, fmt.Errorf("`PartitionBy`: %.40s... is too long for a folder's name", name)
			}
			folder += name + "/"
			names[string(cells)] = folder
		}
		rows[folder] = append(rows[folder], row)
	}
	return rows, nil
}

// folderValue writes a time as Spark and Hive do.
func folderValue(col arrow.Array, text string) string {
	if col.DataType().ID() == arrow.TIMESTAMP {
		return strings.TrimSuffix(strings.Replace(text, "T", " ", 1), "Z")
	}
	return text
}

func (w *partitionWriter) spill(ctx context.Context) error {
	for _, folder := range slices.Sorted(maps.Keys(w.byFolder)) {
		w.folder = folder
		for _, b := range w.byFolder[folder] {
			b.turn = w.byFolder[folder][0].turn // they make one part, whatever lay between them
			if err := w.partWriter.Write(ctx, b); err != nil {
				return err
			}
		}
		if err := w.commit(ctx); err != nil {
			return err
		}
	}
	w.byFolder, w.held = nil, 0
	return nil
}

func (w *partitionWriter) Flush(ctx context.Context) ([]part, error) {
	if err := w.spill(ctx); err != nil {
		return nil, err
	}
	return w.partWriter.Flush(ctx)
}

// partFolders returns a test for the output's folder and its partitions. A key=value
// folder that has a _SUCCESS or a ledger among these files is another run's output.
func (t target) partFolders(files []storage.File) func(dir string) bool {
	others := map[string]bool{}
	for _, f := range files {
		if dir := storage.Dir(f.Path); storage.Base(f.Path) == successName {
			others[dir] = true
		} else if storage.Base(dir) == bridge.LedgerName {
			others[storage.Dir(dir)] = true
		}
	}
	return func(dir string) bool {
		for dir != t.dir && !others[dir] && strings.Contains(storage.Base(dir), "=") {
			dir = storage.Dir(dir)
		}
		return dir == t.dir
	}
}
