package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/imagefile"
	"github.com/gradbeam/gradbeam/io/internal/seq"
)

// imageProbeRows are looked at, so that a few bad ones do not decide.
const imageProbeRows = 16

// findImages marks the columns that hold image files, and settles which column,
// if any, refers to images.
func (l *listing) findImages(ctx context.Context) error {
	asked := l.source.Images.withFolder(seq.First(l.plan.Files))
	l.source.Images = Images{}
	if asked.Column == noImages || slices.ContainsFunc(l.stored.Fields(), IsImage) {
		return nil
	}
	if asked.Column != "" {
		return l.useImages(asked)
	}
	needs := l.source.needed()
	rows, err := l.firstRows(ctx, func(f arrow.Field) bool { return mayHoldImages(f) && (needs(f.Name) || needs(imageColumn)) })
	if rows == nil {
		return err
	}
	if l.markImages(rows) {
		return nil
	}
	for i, col := range rows.Columns() {
		if refs, ok := referencesOf(col); ok && asked.leadToImages(ctx, refs, min(col.Len(), imageProbeRows)) {
			asked.Column = rows.ColumnName(i)
			return l.useImages(asked)
		}
	}
	return nil
}

func mayHoldImages(f arrow.Field) bool {
	if IsPartition(f) {
		return false
	}
	if t, ok := f.Type.(*arrow.StructType); ok {
		return len(t.FieldIndices("bytes")) > 0
	}
	return celltext.IsText(f.Type) || arrow.IsBaseBinary(f.Type.ID())
}

// firstRows reads some columns of the first rows. It gives none if it cannot:
// what is wrong with a file is for the job to report.
func (l *listing) firstRows(ctx context.Context, wanted func(arrow.Field) bool) (rows arrow.RecordBatch, _ error) {
	fields := slices.DeleteFunc(l.stored.Fields(), func(f arrow.Field) bool { return !wanted(f) })
	if len(fields) == 0 {
		return nil, nil
	}
	split, err := l.split(arrow.NewSchema(fields, nil))
	if err != nil {
		return nil, err
	}
	split.Source = Source{Path: l.source.Path, Format: l.source.Format, Options: l.source.Options} // the columns as they are stored
	split.Pieces = seq.Take(l.plan.Files, splitFiles)
	_ = ReadSplit(ctx, l.detailed(split), func(b Batch) error {
		rows = b.Record
		return errors.New("enough")
	})
	return rows, context.Cause(ctx)
}

func (l *listing) markImages(rows arrow.RecordBatch) (found bool) {
	fields, metadata := l.stored.Fields(), l.stored.Metadata()
	for i, col := range rows.Columns() {
		files, ok := col.(binaryArray)
		for row := 0; ok && row < min(col.Len(), imageProbeRows); row++ {
			if col.IsValid(row) && imagefile.Is(files.Value(row)) {
				at, _ := FindColumn(l.stored, rows.ColumnName(i))
				fields[at].Metadata, found = ImageField("").Metadata, true
				l.notes = append(l.notes, fmt.Sprintf("column %q holds images", fields[at].Name))
				break
			}
		}
	}
	l.stored = arrow.NewSchema(fields, &metadata)
	return found
}

func (m Images) leadToImages(ctx context.Context, refs references, rows int) bool {
	for row := range rows {
		if len(refs.held(row)) == 0 && !imagefile.IsName(string(refs.path(nil, row))) {
			continue
		}
		if contents, err := m.fetch(ctx, refs, row, row+1); err == nil && imagefile.Is(contents[0].Data) {
			return true
		}
	}
	return false
}

func (l *listing) useImages(m Images) error {
	at, ok := FindColumn(l.stored, m.Column)
	if !ok {
		return fmt.Errorf("data.image.column: %s has no column %q%s", l.source.Path, m.Column, suggest.Hint(m.Column, namesOf(l.stored)))
	}
	refs, ok := referencesOf(emptyRecord(l.stored).Column(at))
	switch {
	case !ok:
		return fmt.Errorf("data.image.column: column %q holds no paths, but %s; leave the key out for a column of image bytes", m.Column, l.stored.Field(at).Type)
	case refs.embedded != nil:
		l.notes = append(l.notes, fmt.Sprintf("column %q holds images", m.Column))
	default:
		l.notes = append(l.notes, fmt.Sprintf("column %q names images in %s, which are read (data.image.column: none leaves them)", m.Column, m.Folder))
	}
	l.source.Images = m
	return nil
}
