package typed

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/text"
	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

// Emitter returns a function that emits the records of a piece of a file that declares the columns own, numbered
// from the piece's first row. It decodes the strings, follows the class lists, and gives the columns the table's types.
func Emitter(ctx context.Context, split table.Split, piece table.Piece, own *arrow.Schema, emit func(table.Batch) error) (func(arrow.RecordBatch) error, error) {
	want, err := gather.Stored(split)
	if err != nil {
		return nil, err
	}
	send, err := EmitterAt(ctx, split.Source, piece, own, want, emit)
	return func(record arrow.RecordBatch) error {
		piece.Row += record.NumRows()
		return send(record, piece.Row-record.NumRows())
	}, err
}

// EmitterAt is [Emitter] for a reader that may skip rows.
func EmitterAt(ctx context.Context, src table.Source, piece table.Piece, own, want *arrow.Schema, emit func(table.Batch) error) (Emit, error) {
	encoding, err := text.Named(src.Options[table.EncodingKey])
	if err != nil {
		return nil, err
	}
	listed, err := listedColumns(own, want)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", piece.Path, err)
	}
	return func(record arrow.RecordBatch, first int64) (err error) {
		fields, cols := record.Schema().Fields(), slices.Clone(record.Columns())
		for i, col := range cols {
			name := record.ColumnName(i)
			if at, ok := table.FindColumn(want, name); ok {
				fields[i].Type = want.Field(at).Type
			}
			if listed[name] {
				col = withoutMinusOne(col)
			}
			if cols[i], err = decodeText(col, encoding); err != nil {
				return fmt.Errorf("%s: column %q: %w", piece.Path, name, err)
			}
		}
		rows := record.NumRows()
		b := table.Batch{Record: array.NewRecordBatch(record.Schema(), cols, rows), Origins: piece.Origins(first, int(rows))}
		if b, err = b.Fit(ctx, arrow.NewSchema(fields, nil)); err != nil {
			return fmt.Errorf("%s: %w", piece.Path, err)
		}
		return emit(b)
	}, nil
}

// listedColumns returns those of a file that count through a class list. The list must
// be the table's, or a number would stand for one class here and for another there.
func listedColumns(own, want *arrow.Schema) (map[string]bool, error) {
	const shown = 8
	listed := map[string]bool{}
	for _, f := range own.Fields() {
		names := table.ClassesOf(f)
		if names == nil {
			continue
		}
		listed[f.Name] = true
		at, wanted := table.FindColumn(want, f.Name)
		if !wanted {
			continue
		}
		all := table.ClassesOf(want.Field(at))
		if all != nil && !slices.Equal(names, all[:min(len(names), len(all))]) {
			return nil, fmt.Errorf("it lists the classes of column %q as %.20q, and another file as %.20q; save them all with one list",
				f.Name, names[:min(len(names), shown)], all[:min(len(all), shown)])
		}
	}
	return listed, nil
}

// withoutMinusOne makes a null of the number that stands for no class.
func withoutMinusOne(col arrow.Array) arrow.Array {
	numbers, ok := col.(*array.Int64)
	if !ok || !slices.Contains(numbers.Int64Values(), -1) {
		return col
	}
	valid := make([]bool, numbers.Len())
	for row := range valid {
		valid[row] = numbers.IsValid(row) && numbers.Value(row) != -1
	}
	known := array.NewInt64Builder(memory.DefaultAllocator)
	known.AppendValues(numbers.Int64Values(), valid)
	return known.NewArray()
}
