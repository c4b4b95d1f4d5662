package hiveio

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/storage"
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
	return l, table.Format{Read: gather.EachPiece(l.readText), Cut: l.cutText}, nil
}

// columnsOfFile returns those that a Parquet, ORC or Avro file has.
func columnsOfFile(ctx context.Context, format table.Format, file table.Piece) (*arrow.Schema, error) {
	file.Start, file.End = 0, 0
	p, err := format.Plan(ctx, table.Source{Path: storage.Dir(file.Path)}, slices.Values([]table.Piece{file}))
	return p.Schema, err
}

func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	_, format, err := formatOf(split.Pieces[0])
	if err != nil {
		return nil, err
	}
	return format.Cut(ctx, split, size)
}

func read(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	l, format, err := formatOf(piece)
	if err != nil {
		return err
	}
	var d declaration
	if err := json.Unmarshal(split.Detail, &d); err != nil {
		return err
	}
	split.Pieces = []table.Piece{piece}
	if l.ByPosition || l.Format == orcFormat || l.Format == avroFormat && d.Avro != nil {
		return d.readResolved(ctx, l, format, split, emit)
	}
	return format.Read(ctx, split, emit)
}

// readResolved reads a file whose columns may have other names than the table's, or have defaults.
func (d declaration) readResolved(ctx context.Context, l layout, format table.Format, split table.Split, emit func(table.Batch) error) error {
	want, err := gather.Stored(split)
	if err != nil {
		return err
	}
	file, err := columnsOfFile(ctx, format, split.Pieces[0])
	if err != nil {
		return err
	}
	var asked []arrow.Field
	storedAs := map[string]string{}
	for _, f := range want.Fields() {
		if at, ok := d.find(f.Name, l, file); ok {
			storedAs[f.Name] = file.Field(at).Name
			if !strings.EqualFold(storedAs[f.Name], f.Name) {
				split.Source.Where = "" // the format would skip rows by another column's bounds
			}
			asked = append(asked, arrow.Field{Name: storedAs[f.Name], Type: f.Type, Nullable: true})
		}
	}
	if split, err = split.WithColumns(arrow.NewSchema(asked, nil)); err != nil {
		return err
	}
	return format.Read(ctx, split, func(b table.Batch) (err error) {
		cols := make([]arrow.Array, want.NumFields())
		for i, f := range want.Fields() {
			if name, stored := storedAs[f.Name]; stored {
				at, _ := b.Column(name)
				cols[i] = b.Record.Column(at)
			} else if cols[i], err = d.avroField(f.Name, l).defaults(f.Type, b.Len()); err != nil {
				return fmt.Errorf("%s: %w", split.Pieces[0].Path, err)
			}
		}
		return emit(b.WithRecord(array.NewRecordBatch(want, cols, int64(b.Len()))))
	})
}
