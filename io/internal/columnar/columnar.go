// Package columnar has what the readers of typed, columnar files share.
package columnar

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/cell"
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
func Schema(files []table.Piece, schemaOf func(table.Piece) (*arrow.Schema, error)) (*arrow.Schema, error) {
	const mostFiles = 32
	untyped := func(f arrow.Field) bool { return kindOf(f.Type) == nothing }
	first, err := schemaOf(files[0])
	if err != nil {
		return nil, err
	}
	fields := first.Fields()
	for _, file := range files[1:min(len(files), mostFiles)] {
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
		fields[i] = arrow.Field{Name: f.Name, Type: f.Type, Nullable: true}
	}
	return arrow.NewSchema(fields, nil), nil
}

func depth(t arrow.DataType) (levels int) {
	if nested, ok := t.(arrow.NestedType); ok {
		for _, f := range nested.Fields() {
			levels = max(levels, 1+depth(f.Type))
		}
	}
	return levels
}

// Fit gives a record's columns the types that are wanted, where they are of the
// same kind: one day's file may have int32 where another's has int64. A value
// that would change is an error. Other differences are left for package table.
func Fit(ctx context.Context, path string, record arrow.RecordBatch, want *arrow.Schema) (arrow.RecordBatch, error) {
	fields, cols := record.Schema().Fields(), slices.Clone(record.Columns())
	for _, field := range want.Fields() {
		i, ok := table.FindColumn(record.Schema(), field.Name)
		if !ok || arrow.TypeEqual(fields[i].Type, field.Type) || !alike(fields[i].Type, field.Type) && cols[i].NullN() < cols[i].Len() {
			continue
		}
		var err error
		if cols[i], err = Guard(path, "part of this table", func() (arrow.Array, error) { return convert(ctx, cols[i], field) }); err != nil {
			return nil, err
		}
		fields[i].Type = field.Type
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows()), nil
}

func convert(ctx context.Context, col arrow.Array, to arrow.Field) (arrow.Array, error) {
	if col.NullN() == col.Len() {
		return array.MakeArrayOfNull(Allocator, to.Type, col.Len()), nil
	}
	if t, ok := to.Type.(*arrow.DictionaryType); ok {
		values, err := convert(ctx, col, arrow.Field{Name: to.Name, Type: t.ValueType})
		if err != nil {
			return nil, err
		}
		coded := array.NewDictionaryBuilder(Allocator, t)
		if err := coded.AppendArray(values); err != nil {
			return nil, err
		}
		return coded.NewArray(), nil
	}
	converted, err := compute.CastArray(ctx, col, compute.SafeCastOptions(to.Type))
	if err != nil {
		return nil, fmt.Errorf("column %q is %s, and does not fit the table's %s: %w", to.Name, col.DataType(), to.Type, err)
	}
	return converted, nil
}

type kind int

const (
	other kind = iota
	nothing
	number
	text
	instant
)

func kindOf(t arrow.DataType) kind {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return kindOf(t.ValueType)
	case *arrow.NullType:
		return nothing
	case *arrow.TimestampType:
		return instant
	case arrow.BinaryDataType:
		return text
	case arrow.ListLikeType:
		if kindOf(t.Elem()) == nothing {
			return nothing
		}
	}
	if cell.IsNumber(t) {
		return number
	}
	return other
}

func alike(from, to arrow.DataType) bool {
	a, fromNested := from.(arrow.NestedType)
	b, toNested := to.(arrow.NestedType)
	if !fromNested || !toNested {
		return arrow.TypeEqual(from, to) || from.ID() == arrow.NULL || kindOf(from) != other && kindOf(from) == kindOf(to)
	}
	isStruct := from.ID() == arrow.STRUCT
	return isStruct == (to.ID() == arrow.STRUCT) && slices.EqualFunc(a.Fields(), b.Fields(), func(f, g arrow.Field) bool {
		return (!isStruct || f.Name == g.Name) && alike(f.Type, g.Type)
	})
}

// Emitter returns a function that emits a piece's records, fitted to want and
// numbered from the piece's first row.
func Emitter(ctx context.Context, piece table.Piece, want *arrow.Schema, emit func(table.Batch) error) func(arrow.RecordBatch) error {
	return func(record arrow.RecordBatch) error {
		record, err := Fit(ctx, piece.Path, record, want)
		if err != nil {
			return err
		}
		b := table.Batch{Record: record, Origins: piece.Origins(piece.Row, int(record.NumRows()))}
		piece.Row += record.NumRows()
		return emit(b)
	}
}
