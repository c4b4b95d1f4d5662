package arrowio

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	return typed.Plan(ctx, src, formatName, files, func(piece table.Piece) (*arrow.Schema, error) {
		f, err := open(ctx, piece)
		if err != nil {
			return nil, err
		}
		return f.schema, f.Close()
	})
}

// cut divides a file between record batches. A piece's range counts rows.
func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	piece := split.Pieces[0]
	f, err := open(ctx, piece)
	if err != nil {
		return nil, err
	}
	var pieces []table.Piece
	var held int64
	for _, b := range f.batches {
		if held >= size && piece.End > piece.Start && b.rows > 0 {
			pieces = append(pieces, piece)
			piece.Start, piece.Row, held = piece.End, piece.End, 0
		}
		piece.End, held = piece.End+b.rows, held+b.bytes
	}
	return append(pieces, piece), f.Close()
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
	defer f.Close()
	if piece.End == 0 {
		piece.End = math.MaxInt64
	}
	send, err := typed.Emitter(ctx, split, piece, f.schema, emit)
	if err != nil {
		return err
	}
	var first int64
	for i, b := range f.batches {
		if b.rows != 0 && piece.Start <= first && first < piece.End {
			if err := f.readBatch(i, want, send); err != nil {
				return err
			}
		}
		first += b.rows
	}
	return nil
}

// readBatch sends the wanted columns of a record batch, in slices of a bounded size.
func (f *file) readBatch(i int, want *arrow.Schema, send func(arrow.RecordBatch) error) error {
	var bytes int64
	record, err := typed.Guard(f.path, "Arrow", func() (arrow.RecordBatch, error) {
		record, err := f.record(i)
		if err != nil {
			return nil, err
		}
		if record.NumRows() != f.batches[i].rows || record.NumRows() < 0 || record.NumRows() > 64*max(f.Size(), 1<<20) {
			return nil, errors.New("a batch's number of rows is damaged")
		}
		var fields []arrow.Field
		var cols []arrow.Array
		for i, field := range record.Schema().Fields() {
			if _, ok := table.FindColumn(want, field.Name); ok {
				data := record.Column(i).Data()
				fields, cols = append(fields, field), append(cols, array.MakeFromData(typed.MapLeaves(data, withNullBuffer)))
				bytes += int64(data.SizeInBytes())
			}
		}
		record = array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows())
		return record, array.ValidateRecordFull(record)
	})
	if err != nil {
		return err
	}
	rows := record.NumRows()
	rowBytes := bytes / rows
	for at, step := int64(0), gather.RowsOfSize(rowBytes, int(record.NumCols())); at < rows; at += step {
		f.Used(min(step, rows-at) * max(rowBytes, 1))
		if err := send(record.NewSlice(at, min(at+step, rows))); err != nil {
			return err
		}
	}
	return nil
}

// withNullBuffer gives an array of the null type the one buffer that the
// library's reader leaves out and its validator asks for.
func withNullBuffer(data arrow.ArrayData) arrow.ArrayData {
	if data.DataType().ID() != arrow.NULL {
		return data
	}
	return array.NewData(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.NullN(), data.Offset())
}
