package columnar

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/gradbeam/gradbeam/io/internal/cell"
	"github.com/gradbeam/gradbeam/io/table"
)

// fit gives a record's columns the types that are wanted, where they are of the
// same kind: one day's file may have int32 where another's has int64. A value
// that would change is an error. Other differences are left for package table.
func fit(ctx context.Context, path string, record arrow.RecordBatch, want *arrow.Schema) (arrow.RecordBatch, error) {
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
		if coded, ok := col.(*array.Dictionary); ok {
			return convertDictionary(ctx, coded, to.Name, t)
		}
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

// convertDictionary needs no builder, which Arrow lacks for many types of value.
func convertDictionary(ctx context.Context, col *array.Dictionary, name string, to *arrow.DictionaryType) (arrow.Array, error) {
	indices, err := convert(ctx, col.Indices(), arrow.Field{Name: name, Type: to.IndexType})
	if err != nil {
		return nil, err
	}
	values, err := convert(ctx, col.Dictionary(), arrow.Field{Name: name, Type: to.ValueType})
	if err != nil {
		return nil, err
	}
	return array.NewDictionaryArray(to, indices, values), nil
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
