package imageio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	maxFileBytes = 256 << 20
	batchFiles   = 256
	batchBytes   = 8 << 20
	remoteReads  = 16 // at once, to hide a store's latency
)

func read(ctx context.Context, split table.Split, emit func(table.Batch) error) error {
	for files := split.Pieces; len(files) > 0; {
		n, held := 1, files[0].Size
		for n < min(len(files), batchFiles) && held+files[n].Size <= batchBytes {
			held += files[n].Size
			n++
		}
		contents, err := fetchAll(ctx, files[:n])
		if err != nil {
			return err
		}
		if err := emit(batchOf(files[:n], contents, string(split.Detail) == labelled)); err != nil {
			return err
		}
		files = files[n:]
	}
	return nil
}

// content is a file's bytes, or the reason to reject it.
type content struct {
	data   []byte
	reason string
}

func fetchAll(ctx context.Context, files []table.Piece) ([]content, error) {
	contents := make([]content, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(remoteReads)
	if storage.IsLocal(files[0].Path) {
		group.SetLimit(1)
	}
	for i, f := range files {
		group.Go(func() (err error) {
			contents[i], err = fetch(ctx, f)
			return err
		})
	}
	return contents, group.Wait()
}

// fetch fails only when the store does, which another try may mend. What is
// wrong with the file itself is a reason to reject it.
func fetch(ctx context.Context, f table.Piece) (content, error) {
	if f.Size > maxFileBytes {
		return content{reason: fmt.Sprintf("the file is larger than the limit of %d MiB", maxFileBytes>>20)}, nil
	}
	data, err := storage.ReadFile(ctx, f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return content{reason: "the file is gone"}, nil
	case errors.Is(err, fs.ErrPermission):
		return content{reason: "no permission to read the file"}, nil
	case err != nil:
		return content{}, err
	case len(data) == 0:
		return content{reason: "the file is empty"}, nil
	case !isImage(data):
		return content{reason: "not a JPEG, PNG, GIF, WebP, TIFF or BMP image"}, nil
	}
	return content{data: data}, nil
}

func batchOf(files []table.Piece, contents []content, labels bool) (b table.Batch) {
	record := array.NewRecordBuilder(memory.DefaultAllocator, schema(labels))
	paths := record.Field(0).(*array.StringBuilder)
	images := record.Field(len(record.Fields()) - 1).(*array.BinaryBuilder)
	size := 0
	for _, c := range contents {
		size += len(c.data)
	}
	images.ReserveData(size)
	for i, f := range files {
		origin := table.Origin{File: f.Rank}
		if reason := contents[i].reason; reason != "" {
			b.Rejects = append(b.Rejects, table.Reject{Origin: origin, Path: f.Path, Reason: reason})
			continue
		}
		b.Origins = append(b.Origins, origin)
		paths.Append(strings.ToValidUTF8(f.Path, "\ufffd"))
		images.Append(contents[i].data)
		if labels {
			label := "" // an image beside the class folders has none
			if len(f.Folders) > 0 {
				label = strings.ToValidUTF8(f.Folders[0], "\ufffd")
			}
			record.Field(1).(*array.StringBuilder).Append(label)
		}
	}
	b.Record = record.NewRecordBatch()
	return b
}
