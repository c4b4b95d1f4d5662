package typed

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

// Plan gives the columns of the files that are not empty, as [table.PlanUnion] does. schemaOf is called for several at once.
func Plan(ctx context.Context, src table.Source, format string, files iter.Seq[table.Piece], schemaOf func(table.Piece) (*arrow.Schema, error)) (table.Plan, error) {
	files, err := gather.NonEmpty(src, files)
	if err != nil {
		return table.Plan{}, err
	}
	return table.PlanUnion(ctx, format, files, func(file table.Piece) (*arrow.Schema, error) {
		schema, err := schemaOf(file)
		if err != nil {
			return nil, err
		}
		fields := schema.Fields()
		for i, f := range fields {
			if depth(f.Type) > table.MaxNesting {
				return nil, fmt.Errorf("%s: column %q is nested more deeply than the limit of %d", file.Path, f.Name, table.MaxNesting)
			}
			fields[i] = arrow.Field{Name: f.Name, Type: withoutViews(f.Type), Nullable: true, Metadata: declared(f)}
		}
		return arrow.NewSchema(fields, nil), nil
	})
}

// declared keeps what our readers say of a column, and drops what its writer left for itself.
func declared(f arrow.Field) arrow.Metadata {
	if table.IsPartition(f) || table.IsImage(f) { // as it was before we wrote it
		return arrow.Metadata{}
	}
	ours := f.Metadata.ToMap()
	maps.DeleteFunc(ours, func(key, _ string) bool { return !strings.HasPrefix(key, "gradbeam.") || key == bridge.NestedKey })
	return arrow.MetadataFrom(ours)
}

// withoutViews replaces the string views that Polars writes. They are another
// layout of the same values, which Parquet's writer does not take.
func withoutViews(t arrow.DataType) arrow.DataType {
	plain := func(f arrow.Field) arrow.Field {
		f.Type = withoutViews(f.Type)
		return f
	}
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.DictionaryType:
		return &arrow.DictionaryType{IndexType: t.IndexType, ValueType: withoutViews(t.ValueType), Ordered: t.Ordered}
	case *arrow.ListType:
		return arrow.ListOfField(plain(t.ElemField()))
	case *arrow.LargeListType:
		return arrow.LargeListOfField(plain(t.ElemField()))
	case *arrow.StructType:
		fields := t.Fields()
		for i, f := range fields {
			fields[i] = plain(f)
		}
		return arrow.StructOf(fields...)
	}
	return t
}

func depth(t arrow.DataType) (levels int) {
	if nested, ok := t.(arrow.NestedType); ok {
		for _, f := range nested.Fields() {
			levels = max(levels, 1+depth(f.Type))
		}
	}
	return levels
}
