package hiveio

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/lines"
	"github.com/gradbeam/gradbeam/io/table"
)

// formatOf returns how to read a piece: partitions of one table may differ.
func formatOf(piece table.Piece) (l layout, format table.Format, err error) {
	if err = json.Unmarshal([]byte(piece.Detail), &l); err != nil {
		return l, format, err
	}
	if l.Format != textFormat {
		format, err = table.FormatNamed(l.Format)
		return l, format, err
	}
	format.Read = gather.EachPiece(l.readText)
	format.Cut = func(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
		return lines.Cut(ctx, split.Pieces[0], size, l.isHeader)
	}
	return l, format, nil
}

func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	_, format, err := formatOf(split.Pieces[0])
	if err != nil {
		return nil, err
	}
	return format.Cut(ctx, split, size)
}

// read gives nulls for the columns that were added after a file was written.
func read(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	want, err := gather.Stored(split)
	if err != nil {
		return err
	}
	_, format, err := formatOf(piece)
	if err != nil {
		return err
	}
	split.Pieces = []table.Piece{piece}
	return format.Read(ctx, split, func(b table.Batch) error {
		fields, cols := b.Record.Schema().Fields(), slices.Clone(b.Record.Columns())
		for _, f := range want.Fields() {
			if _, ok := b.Column(f.Name); !ok {
				fields, cols = append(fields, f), append(cols, array.MakeArrayOfNull(memory.DefaultAllocator, f.Type, b.Len()))
			}
		}
		return emit(b.WithRecord(array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, int64(b.Len()))))
	})
}
