// Package orcio reads Apache ORC files, and the folders of them that Hive and Spark write.
//
// The columns are the fields of the top struct. A union is a struct of its tag and a field for each branch.
package orcio

import (
	"bytes"
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	formatName = "orc"
	magic      = "ORC"
)

func init() {
	table.Register(table.Format{
		Name: formatName, Options: []string{table.EncodingKey},
		Detect: isORC, Plan: plan, Cut: cut, Read: typed.Reader(scan),
	})
	typed.Scanners[formatName] = scan
}

// Read returns the rows of a file, folder or glob as a
// PCollection<table.Batch>. If columns are named, only those are read.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("orcio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}

// isORC looks past the magic, which a line of text could start with too.
func isORC(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) && bytes.ContainsAny(head, "\x00\x04\x05\x06\x07\x08")
}

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	return typed.Plan(ctx, src, formatName, files, func(piece table.Piece) (*arrow.Schema, error) {
		f, err := open(ctx, piece)
		if err != nil {
			return nil, err
		}
		defer f.stored.Close()
		return guard(f, func() *arrow.Schema { return f.schema(f.finestUnit) })
	})
}

// cut divides a file between stripes, which a piece's range counts.
func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	piece := split.Pieces[0]
	f, err := open(ctx, piece)
	if err != nil {
		return nil, err
	}
	defer f.stored.Close()
	stripe := func(i int) (rows, bytes int64) { return f.stripes[i].rows, f.stripes[i].dataBytes }
	return gather.CutBlocks(piece, len(f.stripes), stripe, size), nil
}

func scan(ctx context.Context, piece table.Piece, ask func(own *arrow.Schema) (typed.Request, error)) error {
	f, err := open(ctx, piece)
	if err != nil {
		return err
	}
	defer f.stored.Close()
	if stripes := int64(len(f.stripes)); piece.End == 0 || piece.End > stripes {
		piece.End = stripes
	}
	request, err := ask(f.schema(func(*column) arrow.TimeUnit { return arrow.Microsecond }))
	if err != nil {
		return err
	}
	wanted := f.choose(request.Columns)
	for i := int(piece.Start); i < int(piece.End); i++ {
		skips, err := guard(f, func() bool {
			return request.Skips(func(column string) where.Bounds { return f.bounds(i, column) })
		})
		if err == nil && !skips {
			err = f.readStripe(i, wanted, piece.Row, request.Emit)
		}
		if err != nil {
			return err
		}
		piece.Row += f.stripes[i].rows
	}
	return nil
}
