package table

import (
	"context"
	"fmt"
)

// A split is large enough to hide the cost of scheduling it, and small enough
// to keep all workers busy to the end.
const (
	splitBytes = 16 << 20
	splitFiles = 512
)

// ListSplits does without Beam what [Splits] does. The splits are in input
// order, and hold about size bytes each, or a default amount if size is 0.
func ListSplits(ctx context.Context, src Source, size int64) ([]Split, error) {
	if size <= 0 {
		size = splitBytes
	}
	groups, err := groupFiles(ctx, src, size)
	if err != nil {
		return nil, err
	}
	var splits []Split
	for _, group := range groups {
		cuts, err := cutSplit(ctx, group, size)
		if err != nil {
			return nil, err
		}
		splits = append(splits, cuts...)
	}
	return splits, nil
}

// groupFiles gathers small files into splits. A large file gets its own.
func groupFiles(ctx context.Context, src Source, size int64) ([]Split, error) {
	d, plan, err := survey(ctx, src)
	if err != nil {
		return nil, err
	}
	schema, err := encodeSchema(d.Schema)
	if err != nil {
		return nil, err
	}
	src.Format = d.Format
	var splits []Split
	for files := plan.Files; len(files) > 0; {
		n, held := 1, files[0].Size
		for n < min(len(files), splitFiles) && held+files[n].Size <= size {
			held += files[n].Size
			n++
		}
		splits = append(splits, Split{Source: src, Pieces: files[:n:n], Schema: schema, Detail: plan.Detail})
		files = files[n:]
	}
	return splits, nil
}

// cutSplit divides a large file, if its format can.
func cutSplit(ctx context.Context, split Split, size int64) ([]Split, error) {
	format, err := lookup(split.Source.Format, canRead)
	if err != nil {
		return nil, err
	}
	if format.Cut == nil || split.Pieces[0].Size <= size {
		return []Split{split}, nil
	}
	pieces, err := format.Cut(ctx, split, size)
	if err != nil {
		return nil, err
	}
	splits := make([]Split, len(pieces))
	for i, piece := range pieces {
		splits[i] = split
		splits[i].Pieces = []Piece{piece}
	}
	return splits, nil
}

// ReadSplit streams a split's batches, in order: at least one, so that even a
// file with no rows gives its columns. It stops at emit's first error and
// returns it. Several goroutines may call it at once.
func ReadSplit(ctx context.Context, split Split, emit func(Batch) error) error {
	if len(split.Pieces) == 0 {
		return fmt.Errorf("table: a split of %q names no file", split.Source.Path)
	}
	first := split.Pieces[0]
	if split.Source.Format == stagedFormat {
		return readStaged(ctx, first, emit)
	}
	format, err := lookup(split.Source.Format, canRead)
	if err != nil {
		return err
	}
	empty, err := decodeRecord(split.Schema)
	if err != nil {
		return err
	}
	files := make(map[int64]Piece, len(split.Pieces))
	for _, piece := range split.Pieces {
		files[piece.Rank] = piece
	}
	next := turn{Split: Origin{File: first.Rank, Row: first.Row}}
	send := func(b Batch) (err error) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if b.Len() == 0 {
			b.Record = empty
		} else if b.Record, err = conform(b, empty.Schema(), files); err != nil {
			return err
		}
		next.Seq++
		b.turn, b.paths = next, pathsOf(b.Origins, files)
		return emit(b)
	}
	if err := format.Read(ctx, split, send); err != nil || next.Seq > 0 {
		return err
	}
	return send(Batch{})
}

func pathsOf(origins []Origin, files map[int64]Piece) map[int64]string {
	paths := map[int64]string{}
	for i, o := range origins {
		if i == 0 || o.File != origins[i-1].File {
			paths[o.File] = files[o.File].Path
		}
	}
	return paths
}
