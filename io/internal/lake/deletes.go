package lake

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Delete says which rows of a data file are dead. With a Format it is a file of rows: of
// keys if it has KeyIDs, and else of paths and positions. With none it is a deletion vector.
type Delete struct {
	Path   string `json:",omitempty"`
	Format string `json:",omitempty"`
	KeyIDs []int  `json:",omitempty"`
	Count  int64  // of its rows
	// A vector is at Offset in its file, or else is Inline.
	Offset int64  `json:",omitempty"`
	Inline []byte `json:",omitempty"`
}

// positionColumns are those of a file of position deletes.
var positionColumns = []Column{
	{Name: "file_path", Type: "string", ID: PathID, Stored: []string{"file_path"}},
	{Name: "pos", Type: "long", ID: PathID - 1, Stored: []string{"pos"}},
}

// PathID is the id of the column in which position deletes name their data files.
const PathID = 2147483546

// deletes are those of one data file.
type deletes struct {
	positions  positions
	equalities []equality
	columns    []Column // that the equalities compare
}

// An equality is the keys that one file deletes.
type equality struct {
	columns []Column
	keys    map[string]bool
}

func (r *reader) loadDeletes(ctx context.Context, path string, all []Delete) (d deletes, err error) {
	d.positions = positions{}
	known := r.keys
	r.keys = map[string]map[string]bool{}
	for _, one := range all {
		switch {
		case one.Format == "":
			err = d.positions.addVector(ctx, one)
		case one.KeyIDs == nil:
			err = r.addPositions(ctx, d.positions, one, path)
		default:
			e := equality{r.keyColumns(one.KeyIDs), known[one.Path]}
			if e.keys == nil {
				e.keys, err = r.readKeys(ctx, one, e.columns)
			}
			d.addEquality(e)
			r.keys[one.Path] = e.keys
		}
		if err != nil {
			return d, fmt.Errorf("cannot tell which rows of %s are deleted: %w", path, err)
		}
	}
	return d, nil
}

func (d *deletes) addEquality(e equality) {
	d.equalities = append(d.equalities, e)
	for _, c := range e.columns {
		if _, known := ColumnNamed(d.columns, c.Name); !known {
			d.columns = append(d.columns, c)
		}
	}
}

// keyColumns have names that no column of a table has.
func (r *reader) keyColumns(ids []int) (columns []Column) {
	for _, c := range r.Keys {
		if slices.Contains(ids, c.ID) {
			c.Name = "\x00key " + c.Key()
			columns = append(columns, c)
		}
	}
	return columns
}

// scanDeletes fails unless the file has as many rows as the log says.
func (r *reader) scanDeletes(ctx context.Context, d Delete, columns []Column, visit func(table.Batch) error) error {
	var rows int64
	err := r.scan(ctx, table.Piece{Path: d.Path}, Reading{Format: d.Format}, columns, nil, func(b table.Batch) error {
		rows += int64(b.Len())
		return visit(b)
	})
	if err == nil && rows != d.Count {
		return fmt.Errorf("%s is damaged: it has %d rows, and the log counts %d", d.Path, rows, d.Count)
	}
	return err
}

func (r *reader) addPositions(ctx context.Context, dead positions, d Delete, path string) error {
	var last string
	var ours bool
	return r.scanDeletes(ctx, d, positionColumns, func(b table.Batch) error {
		paths, rows := b.Record.Column(0).(*array.String), b.Record.Column(1).(*array.Int64)
		if paths.NullN()+rows.NullN() > 0 {
			return fmt.Errorf("%s is damaged: a row lacks its path or its position", d.Path)
		}
		for i, row := range rows.Int64Values() {
			if paths.Value(i) != last {
				last = paths.Value(i)
				located, _ := r.Locate(last) // what cannot be found is not this file
				ours = located == path
			}
			if ours && !dead.add(row) {
				return fmt.Errorf("%s: %w", d.Path, errFarRow)
			}
		}
		return nil
	})
}

func (r *reader) readKeys(ctx context.Context, d Delete, columns []Column) (map[string]bool, error) {
	const keyBytes = 64
	if err := memory.Check("the keys of "+d.Path, min(d.Count, 1<<50)*keyBytes); err != nil {
		return nil, err
	}
	keys := map[string]bool{}
	return keys, r.scanDeletes(ctx, d, columns, func(b table.Batch) error {
		keyOf := keysOf(b, columns)
		for row := range b.Len() {
			keys[string(keyOf(row))] = true
		}
		return nil
	})
}

// keysOf spells the rows' keys. A null equals a null. Each key lasts until the next call.
func keysOf(b table.Batch, columns []Column) func(row int) []byte {
	var texts []celltext.Appender
	for _, c := range columns {
		at, _ := b.Column(c.Name)
		texts = append(texts, celltext.JSON(b.Record.Column(at)))
	}
	var key []byte
	return func(row int) []byte {
		key = key[:0]
		for _, text := range texts {
			key = text(key, row)
			key = binary.AppendUvarint(key, uint64(len(key)))
		}
		return key
	}
}

func (d deletes) liveRows(b table.Batch) table.Batch {
	if len(d.positions) == 0 && len(d.equalities) == 0 {
		return b
	}
	live := make([]int, 0, b.Len())
	for row, origin := range b.Origins {
		if !d.positions.has(origin.Row) {
			live = append(live, row)
		}
	}
	for _, e := range d.equalities {
		keyOf := keysOf(b, e.columns)
		live = slices.DeleteFunc(live, func(row int) bool { return e.keys[string(keyOf(row))] })
	}
	return b.Keep(live)
}
