package parquetio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gradbeam/gradbeam/io/internal/columnar"
	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	for log, kind := range map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi"} {
		if _, err := storage.Stat(ctx, storage.Join(src.Path, log)); errors.Is(err, storage.ErrFolder) {
			return table.Plan{}, fmt.Errorf("%s is a %s table, whose files include deleted rows; write a copy as plain Parquet", src.Path, kind)
		}
	}
	files, err := gather.NonEmpty(src, files)
	if err != nil {
		return table.Plan{}, err
	}
	schema, err := columnar.Schema(files, func(piece table.Piece) (*arrow.Schema, error) {
		f, err := open(ctx, piece)
		if err != nil {
			return nil, err
		}
		defer f.stored.Close()
		return f.schema()
	})
	return table.Plan{Schema: schema, Files: files}, err
}

// cut divides a file between row groups, which a piece's range counts.
func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	piece := split.Pieces[0]
	f, err := open(ctx, piece)
	if err != nil {
		return nil, err
	}
	defer f.stored.Close()
	var pieces []table.Piece
	var rows, held int64
	for i, group := range f.meta.RowGroups {
		if held >= size && rows > piece.Row {
			pieces = append(pieces, piece)
			piece.Start, piece.Row, held = int64(i), rows, 0
		}
		piece.End, rows, held = int64(i+1), rows+group.NumRows, held+group.TotalByteSize
	}
	return append(pieces, piece), nil
}

func read(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	want, err := gather.Stored(split)
	if err != nil {
		return err
	}
	f, err := open(ctx, piece)
	if err != nil {
		return err
	}
	defer f.stored.Close()
	if groups := int64(len(f.meta.RowGroups)); piece.End == 0 || piece.End > groups {
		piece.End = groups
	}
	leaves, send := f.leaves(want), columnar.Emitter(ctx, piece, want, emit)
	for group := piece.Start; group < piece.End; group++ {
		if err := f.readGroup(ctx, int(group), leaves, send); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) readGroup(ctx context.Context, group int, leaves []int, send func(arrow.RecordBatch) error) error {
	left := f.meta.RowGroups[group].NumRows
	if left == 0 {
		return nil
	}
	records, err := guard(f, func() (pqarrow.RecordReader, error) { return f.records(ctx, group, leaves) })
	for err == nil && left != 0 {
		var record arrow.RecordBatch
		record, err = guard(f, func() (arrow.RecordBatch, error) {
			if records.Next() && records.RecordBatch().NumRows() <= left {
				return mendText(f.decodeTimes(records.RecordBatch())), nil
			}
			return nil, cmp.Or(records.Err(), fmt.Errorf("row group %d does not hold the rows that the footer counts", group+1))
		})
		if err == nil {
			left -= record.NumRows()
			err = send(record)
		}
	}
	return err
}
