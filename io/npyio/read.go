package npyio

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	mostSideBySide = 16
	pathSeparator  = "\x00" // in the detail of a piece, which lists the files that lie side by side
)

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (p table.Plan, err error) {
	if p.Files, err = gather.NonEmpty(src, files); err != nil {
		return p, err
	}
	head, err := stream.Head(ctx, seq.First(p.Files).Path, 2)
	if err != nil {
		return p, err
	}
	zipped := string(head) == "PK"
	if zipped {
		p.Detail = []byte(zippedName)
	}
	if few := seq.Take(p.Files, mostSideBySide+1); !zipped && len(few) > 1 && len(few) <= mostSideBySide {
		if err := pairUp(ctx, src, few, &p); err != nil {
			return p, err
		}
	}
	s, err := openPiece(ctx, table.Split{Source: src, Detail: p.Detail}, seq.First(p.Files))
	if err != nil {
		return p, err
	}
	defer s.close()
	p.Schema = s.columns()
	return p, nil
}

// pairUp makes one piece of files whose rows differ in shape.
func pairUp(ctx context.Context, src table.Source, files []table.Piece, p *table.Plan) error {
	var paths []string
	shapes := map[string]bool{}
	for _, file := range files {
		s, err := openSet(ctx, src, false, file.Path)
		if err != nil {
			return err
		}
		s.close()
		paths, shapes[fmt.Sprint(s.arrays[0].fields[0].shape)] = append(paths, file.Path), true
	}
	if len(shapes) == 1 {
		return nil
	}
	largest := slices.MaxFunc(files, func(a, b table.Piece) int { return cmp.Compare(a.Size, b.Size) })
	largest.Rank, largest.Detail = 0, strings.Join(paths, pathSeparator)
	p.Files, p.Notes = slices.Values([]table.Piece{largest}), []string{fmt.Sprintf("the %d arrays are columns side by side", len(paths))}
	for _, path := range paths {
		if path == largest.Path {
			continue
		}
		file, err := storage.Stat(ctx, path)
		if err != nil {
			return err
		}
		p.Beside = append(p.Beside, file)
	}
	return nil
}

func openPiece(ctx context.Context, split table.Split, piece table.Piece) (*set, error) {
	return openSet(ctx, split.Source, string(split.Detail) == zippedName, strings.Split(cmp.Or(piece.Detail, piece.Path), pathSeparator)...)
}

// cut divides uncompressed arrays. A piece's range counts rows.
func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	piece := split.Pieces[0]
	s, err := openPiece(ctx, split, piece)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if s.rows() == 0 || slices.ContainsFunc(s.arrays, (*ndarray).compressed) {
		return split.Pieces, nil
	}
	return gather.CutRows(piece, s.rows(), s.rowBytes(), size), nil
}

func read(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	s, err := openPiece(ctx, split, piece)
	if err != nil {
		return err
	}
	defer s.close()
	if piece.End > 0 && (piece.End > s.rows() || slices.ContainsFunc(s.arrays, (*ndarray).compressed)) {
		return gather.CheckUnchanged(piece, -1)
	}
	end, step := cmp.Or(piece.End, s.rows()), gather.RowsOfSize(s.rowBytes(), len(s.arrays))
	schema := s.columns()
	send, err := typed.Emitter(ctx, split, piece, schema, emit)
	if err != nil {
		return err
	}
	if piece.Start == 0 { // One piece does it for all.
		if err := s.verify(); err != nil {
			return err
		}
	}
	for first := piece.Start; first < end; first += step {
		n := min(step, end-first)
		var cols []arrow.Array
		for _, a := range s.arrays {
			data, err := a.next(first, n)
			if err != nil {
				return err
			}
			for _, f := range a.fields {
				cols = append(cols, f.column(data, a.rowBytes))
			}
		}
		if err := send(array.NewRecordBatch(schema, cols, n)); err != nil {
			return err
		}
	}
	return nil
}
