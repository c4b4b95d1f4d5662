package imageio

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/imagefile"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	batchFiles = 256
	batchBytes = 3 << 20
)

func read(ctx context.Context, split table.Split, emit func(table.Batch) error) error {
	columns, err := split.Columns()
	if err != nil {
		return err
	}
	needsImages := slices.ContainsFunc(columns.Fields(), table.IsImage)
	for files := split.Pieces; len(files) > 0; {
		n, held := 1, files[0].Size
		for n < min(len(files), batchFiles) && held+files[n].Size <= batchBytes {
			held += files[n].Size
			n++
		}
		names := make([]string, n)
		for i := 0; needsImages && i < n; i++ {
			names[i] = files[i].Path
		}
		contents, err := imagefile.FetchAll(ctx, names)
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

func batchOf(files []table.Piece, contents []imagefile.Content, labels bool) (b table.Batch) {
	record := array.NewRecordBuilder(memory.DefaultAllocator, gather.ImageColumns(labels))
	paths := record.Field(0).(*array.StringBuilder)
	images := record.Field(len(record.Fields()) - 1).(*array.BinaryBuilder)
	size := 0
	for _, c := range contents {
		size += len(c.Data)
	}
	images.ReserveData(size)
	for i, f := range files {
		origin := table.Origin{File: f.Rank}
		if reason := contents[i].Reason; reason != "" {
			b.Rejects = append(b.Rejects, table.Reject{Origin: origin, Path: f.Path, Reason: reason})
			continue
		}
		b.Origins = append(b.Origins, origin)
		paths.Append(strings.ToValidUTF8(f.Path, "\ufffd"))
		images.Append(contents[i].Data)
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
