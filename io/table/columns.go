package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/folders"
)

// addPartitions adds a column for each key that the files do not hold
// themselves.
func (l *listing) addPartitions() {
	for f := range l.plan.Files {
		for _, folder := range slices.Concat(f.Above, f.Folders) {
			key, _, ok := folders.Parse(folder)
			if !ok {
				continue
			}
			if _, held := FindColumn(l.stored, key); !held {
				metadata := l.stored.Metadata()
				l.stored = arrow.NewSchema(append(l.stored.Fields(), keyField(key, l.plan.KeyTypes[key])), &metadata)
				l.notes = append(l.notes, fmt.Sprintf("column %q comes from folder names", key))
			}
		}
	}
}

// conform gives a batch the source's columns. One that its file lacks comes from its folders, or else is null.
func conform(ctx context.Context, b Batch, want *arrow.Schema, files map[int64]Piece) (arrow.RecordBatch, error) {
	file := files[b.Origins[0].File]
	record, err := fit(ctx, b.Record, want, func(field arrow.Field) arrow.Array {
		if IsPartition(field) || file.partition(field.Name) != "" {
			return partitionColumn(field.Name, b.Origins, files)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return record, nil
}

func partitionColumn(name string, origins []Origin, files map[int64]Piece) arrow.Array {
	col := array.NewStringBuilder(memory.DefaultAllocator)
	col.Reserve(len(origins))
	var value string
	for i, o := range origins {
		if i == 0 || o.File != origins[i-1].File {
			value = files[o.File].partition(name)
		}
		col.Append(value)
	}
	return col.NewArray()
}

// partition returns the value that the piece's folders give to a key, or "".
func (p Piece) partition(name string) string {
	for _, folder := range slices.Concat(p.Above, p.Folders) {
		if key, value, ok := folders.Parse(folder); ok && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
