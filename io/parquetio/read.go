package parquetio

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	return typed.Plan(ctx, src, formatName, files, func(piece table.Piece) (*arrow.Schema, error) {
		f, err := open(ctx, piece)
		if err != nil {
			return nil, err
		}
		defer f.stored.Close()
		return f.schema()
	})
}

// cut divides a file between row groups, which a piece's range counts.
func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	piece := split.Pieces[0]
	f, err := open(ctx, piece)
	if err != nil {
		return nil, err
	}
	defer f.stored.Close()
	groups := f.meta.RowGroups
	group := func(i int) (rows, bytes int64) { return groups[i].NumRows, groups[i].TotalByteSize }
	return gather.CutBlocks(piece, len(groups), group, size), nil
}

func scan(ctx context.Context, piece table.Piece, ask func(own *arrow.Schema) (typed.Request, error)) error {
	f, err := open(ctx, piece)
	if err != nil {
		return err
	}
	defer f.stored.Close()
	if groups := int64(len(f.meta.RowGroups)); piece.End == 0 || piece.End > groups {
		piece.End = groups
	}
	own, err := f.schema()
	if err != nil {
		return err
	}
	request, err := ask(own)
	if err != nil {
		return err
	}
	leaves := f.leaves(request.Columns)
	send := func(record arrow.RecordBatch) error {
		piece.Row += record.NumRows()
		return request.Emit(record, piece.Row-record.NumRows())
	}
	for group := int(piece.Start); group < int(piece.End); group++ {
		if request.Skips(func(column string) where.Bounds { return f.bounds(own, group, column) }) {
			piece.Row += f.meta.RowGroups[group].NumRows
		} else if err := f.readGroup(ctx, group, leaves, send); err != nil {
			return err
		}
	}
	return nil
}

// bounds gives what the footer knows of a column in a row group. It passes over the
// statistics of old writers, who sorted bytes as signed.
func (f *file) bounds(own *arrow.Schema, group int, column string) (b where.Bounds) {
	at, ok := table.FindColumn(own, column)
	if !ok {
		return b
	}
	field, meta := own.Field(at), f.meta.RowGroups[group]
	leaf := f.meta.Schema.ColumnIndexByName(field.Name)
	if leaf < 0 || leaf >= len(meta.Columns) || meta.Columns[leaf].MetaData == nil || meta.Columns[leaf].MetaData.Statistics == nil {
		return b
	}
	if stored := f.meta.Schema.Column(leaf); stored.MaxRepetitionLevel() > 0 || stored.Name() != field.Name {
		return b
	}
	b.Kind = where.KindOf(field.Type, true)
	stats := meta.Columns[leaf].MetaData.Statistics
	if stats.NullCount != nil {
		b.NoNulls, b.AllNull = *stats.NullCount == 0, *stats.NullCount == meta.NumRows
	}
	if b.Kind == where.Time && f.calendar.Recounts() || slices.Contains(f.int96, field.Name) {
		return b
	}
	low, high := slices.Clone(stats.MinValue), slices.Clone(stats.MaxValue)
	if physical := f.meta.Schema.Column(leaf).PhysicalType(); arrow.IsDecimal(field.Type.ID()) && physical <= parquet.Types.Int64 {
		slices.Reverse(low)
		slices.Reverse(high)
	}
	b.Min, b.Max = typed.BoundText(field.Type, low), typed.BoundText(field.Type, high)
	return b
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
			more := records.Next()
			if more && f.stored.fault == nil && records.RecordBatch().NumRows() <= left {
				return f.decodeTimes(records.RecordBatch()), nil
			}
			return nil, cmp.Or(f.stored.fault, records.Err(), fmt.Errorf("row group %d does not hold the rows that the footer counts", group+1))
		})
		if err == nil {
			left -= record.NumRows()
			err = send(record)
		}
	}
	return err
}
