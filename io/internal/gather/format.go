package gather

import (
	"context"

	"github.com/gradbeam/gradbeam/io/table"
)

// EachPiece makes a [table.Format.Read] of a function that reads one piece.
func EachPiece(read func(context.Context, table.Split, table.Piece, func(table.Batch) error) error) func(context.Context, table.Split, func(table.Batch) error) error {
	return func(ctx context.Context, split table.Split, emit func(table.Batch) error) error {
		for _, piece := range split.Pieces {
			if err := read(ctx, split, piece, emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// Source names the input of a format's Read transform.
func Source[Option ~func(map[string]string)](path, format string, opts []Option) table.Source {
	src := table.Source{Path: path, Format: format, Options: map[string]string{}}
	for _, opt := range opts {
		opt(src.Options)
	}
	return src
}

// Sink returns the sink of a format's Write transform.
func Sink(path, format string, opts []table.WriteOption) table.Sink {
	sink := table.Sink{Path: path, Format: format}
	for _, opt := range opts {
		opt(&sink)
	}
	return sink
}
