package idxio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// plan finds the images and their labels, whose path is the plan's detail.
func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	piece, err := onlyImages(ctx, src, files)
	if err != nil {
		return table.Plan{}, err
	}
	labels, err := findLabels(ctx, piece.Path)
	if err != nil {
		return table.Plan{}, err
	}
	set, err := openSet(ctx, piece.Path, labels.Path)
	if err != nil {
		return table.Plan{}, err
	}
	defer set.close()
	p := table.Plan{Schema: set.schema, Files: slices.Values([]table.Piece{piece}), Detail: []byte(labels.Path)}
	h, w, _, _ := table.PixelShape(set.schema.Field(set.schema.NumFields() - 1))
	note := fmt.Sprintf("%d images of %d×%d, ", set.images.count, w, h)
	if set.labels == nil {
		p.Notes = []string{note + "with no labels file beside them"}
		return p, nil
	}
	p.Notes = []string{note + "labelled by " + storage.Base(labels.Path)}
	p.Beside = []storage.File{labels}
	return p, nil
}

func onlyImages(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Piece, error) {
	var images table.Piece
	var names []string
	for f := range files {
		head, err := stream.Head(ctx, f.Path, 8)
		if err != nil {
			return images, err
		}
		if isIDX(head) && head[3] > 1 {
			images, names = f, append(names, storage.Base(f.Path))
		}
	}
	switch {
	case len(names) == 0:
		return images, fmt.Errorf("%s holds no IDX images; name the images file, and its labels are found beside it", src.Path)
	case len(names) > 1:
		return images, fmt.Errorf("%s holds %d IDX image files (%s); name one of them", src.Path, len(names), strings.Join(names[:min(len(names), 6)], ", "))
	}
	return images, nil
}

var labelsName = strings.NewReplacer("images", "labels", "image", "label", "idx3", "idx1", "idx4", "idx1", "idx2", "idx1")

// findLabels returns a file with no path if there is none. Only one of the two
// files may have been unpacked.
func findLabels(ctx context.Context, images string) (storage.File, error) {
	name := labelsName.Replace(storage.Base(images))
	if name == storage.Base(images) {
		return storage.File{}, nil
	}
	suffixes := []string{"", ".gz", ".zst", ".bz2"}
	names, bare := []string{name}, name
	for _, suffix := range suffixes {
		bare = strings.TrimSuffix(bare, suffix)
	}
	for _, suffix := range suffixes {
		names = append(names, bare+suffix)
	}
	for _, name := range names {
		f, err := storage.Stat(ctx, storage.Join(storage.Dir(images), name))
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, storage.ErrFolder) {
			return f, err
		}
	}
	return storage.File{}, nil
}

// A set is an images file with its labels file, if it has one.
type set struct {
	images, labels *file
	schema         *arrow.Schema
}

func openSet(ctx context.Context, images, labels string) (s set, err error) {
	if s.images, err = open(ctx, images); err == nil && labels != "" {
		s.labels, err = open(ctx, labels)
	}
	if err == nil {
		s.schema, err = s.findSchema()
	}
	if err != nil {
		s.close()
	}
	return s, err
}

func (s set) files() []*file {
	return slices.DeleteFunc([]*file{s.images, s.labels}, func(f *file) bool { return f == nil })
}

func (s set) close() {
	for _, f := range s.files() {
		_ = f.stored.Close() // nothing was written
	}
}

func (s set) findSchema() (*arrow.Schema, error) {
	shape := s.images.shape
	if len(shape) == 2 {
		shape = []int{shape[0], shape[1], 1}
	}
	if len(shape) != 3 || shape[2] > 4 {
		return nil, fmt.Errorf("%s holds items of shape %v, not images of height, width and up to 4 channels", s.images.path, s.images.shape)
	}
	fields := []arrow.Field{{Name: "index", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	if s.labels != nil {
		if s.labels.itemBytes != 1 || s.labels.count != s.images.count {
			return nil, fmt.Errorf("%s does not hold one label for each of the %d images in %s", s.labels.path, s.images.count, s.images.path)
		}
		fields = append(fields, arrow.Field{Name: "label", Type: arrow.PrimitiveTypes.Int64, Nullable: true})
	}
	return arrow.NewSchema(append(fields, table.PixelsField("image", shape[0], shape[1], shape[2])), nil), nil
}
