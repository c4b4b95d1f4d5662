package table

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/gaps"
	"github.com/gradbeam/gradbeam/io/internal/seq"
)

// filesAtOnce are opened side by side, to hide a store's latency.
const filesAtOnce = 32

// PlanUnion is for a format whose files declare their columns. It plans the
// [Union] of what schemaOf gives for each file, and notes the columns that some
// lack. schemaOf is called for several files at once, and gives nil for an empty one.
func PlanUnion(ctx context.Context, format string, files iter.Seq[Piece], schemaOf func(Piece) (*arrow.Schema, error)) (Plan, error) {
	first := seq.First(files)
	u := union{format: format, schemaOf: schemaOf, files: seq.Filter(files, func(f Piece) bool { return !f.Done || f.Rank == first.Rank })}
	if err := seq.SideBySide(ctx, u.files, filesAtOnce, schemaOf, u.add); err != nil {
		return Plan{}, err
	}
	for i, types := range u.types {
		wide, err := u.widest(ctx, types)
		if err != nil {
			return Plan{}, err
		}
		u.fields[i].Type = wide
		if meaning, _ := MeaningOf(u.fields[i]); meaning == DeclaredText && len(types) > 1 && !celltext.IsText(wide) {
			u.fields[i].Metadata = arrow.Metadata{} // the text was all null
		}
	}
	lacking := u.gaps.Lacking(first.Done && u.first == first.Path)
	return Plan{Schema: arrow.NewSchema(u.fields, &u.metadata), Files: files, Notes: u.gaps.Notes(), Lacking: lacking}, nil
}

// A union sums up files' schemas, in memory that does not grow with their number.
type union struct {
	format   string
	files    iter.Seq[Piece]
	schemaOf func(Piece) (*arrow.Schema, error)

	first    string // the path of the first file that has columns
	metadata arrow.Metadata
	fields   []arrow.Field
	types    [][]sighting // for each field
	gaps     gaps.Counter
}

// A sighting is a column as the first file to give it that type has it.
type sighting struct {
	arrow.Field
	file Piece
}

func (u *union) add(file Piece, schema *arrow.Schema) error {
	if schema == nil {
		return nil
	}
	if u.first == "" {
		u.first, u.metadata = file.Path, schema.Metadata()
	}
	fields := schema.Fields()
	places := match(fields, u.fields)
	if len(u.fields) > 0 && len(fields) > 0 && slices.Max(places) < 0 {
		return fmt.Errorf("%s has none of the columns of %s; name only one table's files, with a glob if need be", file.Path, u.first)
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		at := places[i]
		if at < 0 {
			at = len(u.fields)
			u.fields, u.types = append(u.fields, f), append(u.types, nil)
		}
		names[i], u.fields[at].Metadata = u.fields[at].Name, uniteMetadata(u.fields[at].Metadata, f.Metadata)
		if !slices.ContainsFunc(u.types[at], func(known sighting) bool { return arrow.TypeEqual(known.Type, f.Type) }) {
			u.types[at] = append(u.types[at], sighting{f, file})
		}
	}
	if len(u.fields) > MaxColumns {
		return fmt.Errorf("with %s the table has more columns than the limit of %d", file.Path, MaxColumns)
	}
	for _, folder := range slices.Concat(file.Above, file.Folders) {
		if key, _, ok := folders.Parse(folder); ok {
			u.gaps.Excuse(key)
		}
	}
	u.gaps.Add(file.Path, names)
	return nil
}
