// Package columnar has what the readers of typed, columnar files share.
package columnar

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/table"
)

// MaxBufferBytes is the most that a file may ask for at once.
const MaxBufferBytes = 1 << 30

// Allocator panics, for [Guard] to report, rather than pass MaxBufferBytes.
var Allocator memory.Allocator = bounded{memory.NewGoAllocator()}

type bounded struct{ memory.Allocator }

func checked(size int) int {
	if size < 0 || size > MaxBufferBytes {
		panic(fmt.Sprintf("a batch of one column takes more than the limit of %d MiB", MaxBufferBytes>>20))
	}
	return size
}

func (a bounded) Allocate(size int) []byte { return a.Allocator.Allocate(checked(size)) }

func (a bounded) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(checked(size), b)
}

// Guard calls into Arrow's library, which panics on some damaged files, and
// names the file in what goes wrong.
func Guard[T any](path, format string, call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("cannot read %s as %s: %w", path, format, err)
		}
	}()
	return call()
}

// Schema returns the columns of the first file. A column that is null throughout
// it, and so has no type there, takes its type from one of the next few.
func Schema(all iter.Seq[table.Piece], schemaOf func(table.Piece) (*arrow.Schema, error)) (*arrow.Schema, error) {
	const mostFiles = 32
	files := seq.Take(all, mostFiles)
	untyped := func(f arrow.Field) bool { return kindOf(f.Type) == nothing }
	first, err := schemaOf(files[0])
	if err != nil {
		return nil, err
	}
	fields := first.Fields()
	for _, file := range files[1:] {
		if !slices.ContainsFunc(fields, untyped) {
			break
		}
		next, err := schemaOf(file)
		if err != nil {
			return nil, err
		}
		for i, f := range fields {
			if at, ok := table.FindColumn(next, f.Name); ok && untyped(f) {
				fields[i].Type = next.Field(at).Type
			}
		}
	}
	for i, f := range fields {
		if depth(f.Type) > table.MaxNesting {
			return nil, fmt.Errorf("%s: column %q is nested more deeply than the limit of %d", files[0].Path, f.Name, table.MaxNesting)
		}
		fields[i] = arrow.Field{Name: f.Name, Type: withoutViews(f.Type), Nullable: true}
	}
	return arrow.NewSchema(fields, nil), nil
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

// Emitter returns a function that emits a piece's records, fitted to want and
// numbered from the piece's first row.
func Emitter(ctx context.Context, piece table.Piece, want *arrow.Schema, emit func(table.Batch) error) func(arrow.RecordBatch) error {
	return func(record arrow.RecordBatch) error {
		record, err := fit(ctx, piece.Path, record, want)
		if err != nil {
			return err
		}
		b := table.Batch{Record: record, Origins: piece.Origins(piece.Row, int(record.NumRows()))}
		piece.Row += record.NumRows()
		return emit(b)
	}
}
