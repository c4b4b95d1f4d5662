package table

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/sigbus"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A split is large enough to hide the cost of scheduling it, and small enough
// to keep all workers busy to the end.
const (
	splitBytes = 16 << 20
	splitFiles = 512
	// A row that names an image stands for this many times its own bytes.
	imageGrowth = 512
)

// groups gives the files as splits of whole files, in input order. Small files share one,
// up to so many bytes and files. A large file has its own, for [Split.Cut].
func (d Description) groups(bytes int64, files int, skip func(Piece) bool) iter.Seq[Split] {
	bytes, files = cmp.Or(bytes, splitBytes), cmp.Or(files, splitFiles)
	return func(yield func(Split) bool) {
		group, held := d.listing.blank, int64(0)
		for file := range d.listing.plan.Files {
			if skip != nil && skip(file) {
				continue
			}
			if n := len(group.Pieces); n == files || n > 0 && held+file.Size > bytes {
				if !yield(d.listing.detailed(group)) {
					return
				}
				group.Pieces, held = nil, 0
			}
			group.Pieces, held = append(group.Pieces, file), held+file.Size
		}
		if len(group.Pieces) > 0 {
			yield(d.listing.detailed(group))
		}
	}
}

// Cut divides a split of one large file into splits of about size bytes, or of the
// usual size for 0, if its format can. Any other split comes back as it is.
func (s Split) Cut(ctx context.Context, size int64) ([]Split, error) {
	format, err := lookup(s.Source.Format, canRead)
	if err != nil {
		return nil, err
	}
	size = cmp.Or(size, splitBytes)
	if s.namesImages() {
		size = max(size/imageGrowth, 1)
	}
	if format.Cut == nil || !slices.ContainsFunc(s.Pieces, func(p Piece) bool { return p.Size > size }) {
		return []Split{s}, nil
	}
	var splits []Split
	for _, file := range s.Pieces {
		s.Pieces = []Piece{file}
		pieces := s.Pieces
		if file.Size > size {
			if pieces, err = format.Cut(ctx, s, size); err != nil {
				return nil, err
			}
		}
		for _, piece := range pieces {
			s.Pieces = []Piece{piece}
			splits = append(splits, s)
		}
	}
	return splits, nil
}

// namesImages reports whether the rows refer to images that lie elsewhere.
func (s Split) namesImages() bool {
	if s.Source.Images.Column == "" {
		return false
	}
	columns, err := s.Columns()
	if err != nil {
		return false
	}
	at, ok := FindColumn(columns, s.Source.Images.Column)
	return ok && columns.Field(at).Type.ID() != arrow.STRUCT
}

// ReadSplit streams a split's batches, in order: at least one, so that even a
// file with no rows gives its columns. It stops at emit's first error and
// returns it. Several goroutines may call it at once.
func ReadSplit(ctx context.Context, split Split, emit func(Batch) error) error {
	if len(split.Pieces) == 0 {
		return fmt.Errorf("table: a split of %q names no file", split.Source.Path)
	}
	first := split.Pieces[0]
	format, err := lookup(split.Source.Format, canRead)
	if err != nil {
		return err
	}
	filter, err := where.Parse(split.Source.Where, split.Source.Decimal, split.Source.Missing)
	if err != nil {
		return err
	}
	split, empty, err := split.narrow(filter)
	if err != nil {
		return err
	}
	columns := split.Source.view(empty.Schema())
	files := make(map[int64]Piece, len(split.Pieces))
	for _, piece := range split.Pieces {
		files[piece.Rank] = piece
	}
	next := turn{Split: Origin{File: first.Rank, Row: first.Row}}
	number := func(b Batch) error {
		next.Seq++
		b.turn = next
		return emit(b)
	}
	send := func(b Batch) (err error) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if b.Len() == 0 {
			b.Record = empty
		} else if b.Record, err = conform(ctx, b, empty.Schema(), files); err != nil {
			return err
		}
		b.paths = pathsOf(b.Origins, files)
		b = split.Source.passing(b, filter)
		b.Record = columns.of(b.Record)
		if images := split.Source.Images; images.Column != "" {
			return images.load(ctx, b, number)
		}
		return number(b)
	}
	err = sigbus.Catch(func() error { return format.Read(ctx, split, send) })
	if err != nil || next.Seq > 0 {
		return err
	}
	return send(Batch{})
}

// readFile streams the batches of one file as they are stored: with no columns from its folders, and no images.
func readFile(ctx context.Context, path string, format Format, emit func(Batch) error) error {
	file, err := storage.Stat(ctx, path)
	if err != nil {
		return err
	}
	split := Split{Source: Source{Path: path, Format: format.Name}, Pieces: []Piece{{Path: path, Size: file.Size}}}
	plan, err := format.Plan(ctx, split.Source, slices.Values(split.Pieces))
	if err != nil {
		return err
	}
	split.Detail = plan.Detail
	if split.Schema, err = encodeSchema(plan.Schema); err != nil {
		return err
	}
	return ReadSplit(ctx, split, emit)
}

// narrow honours a Source.Columns that was set after the split was made. It also
// returns a record of the columns that are left, with no rows.
func (s Split) narrow(filter *where.Filter) (_ Split, empty arrow.RecordBatch, err error) {
	columns, err := s.Columns()
	if err != nil {
		return s, nil, err
	}
	s.Source, columns = s.Source.narrow(columns, filter)
	s.Schema, err = encodeSchema(columns)
	return s, emptyRecord(columns), err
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
