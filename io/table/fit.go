package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
)

// Fit returns b with the columns of schema, such as one from [Union]. They are
// matched by name, and one that b lacks is null. A value that its new type
// cannot hold is an error.
func (b Batch) Fit(ctx context.Context, schema *arrow.Schema) (Batch, error) {
	record, err := fit(ctx, b.Record, schema, func(arrow.Field) arrow.Array { return nil })
	b.Record = record
	return b, err
}

// fit takes a column that the record lacks from absent, or makes it null.
func fit(ctx context.Context, record arrow.RecordBatch, want *arrow.Schema, absent func(arrow.Field) arrow.Array) (_ arrow.RecordBatch, err error) {
	fields := want.Fields()
	cols := make([]arrow.Array, len(fields))
	for i, at := range match(fields, record.Schema().Fields()) {
		var col arrow.Array
		if at >= 0 {
			col = record.Column(at)
		} else if col = absent(fields[i]); col == nil {
			col = array.NewNull(int(record.NumRows()))
		}
		if cols[i], err = convert(ctx, col, fields[i].Type); err != nil {
			return nil, fmt.Errorf("column %q is %s, and does not fit the table's %s: %w", fields[i].Name, col.DataType(), fields[i].Type, err)
		}
	}
	metadata := record.Schema().Metadata() // each file has its own separator
	return array.NewRecordBatch(arrow.NewSchema(fields, &metadata), cols, record.NumRows()), nil
}

var errUnlike = errors.New("they are of different kinds")

func convert(ctx context.Context, col arrow.Array, to arrow.DataType) (_ arrow.Array, err error) {
	defer func() {
		if cause := recover(); cause != nil { // Arrow's library panics on some damaged arrays
			err = fmt.Errorf("%v", cause)
		}
	}()
	switch {
	case arrow.TypeEqual(col.DataType(), to):
		return col, nil
	case col.NullN() == col.Len():
		return nulls(to, col.Len()), nil
	}
	switch col := col.(type) {
	case array.ExtensionArray:
		return convert(ctx, col.Storage(), to)
	case *array.Dictionary:
		return convertDictionary(ctx, col, to)
	case *array.Struct:
		return convertStruct(ctx, col, to)
	case array.ListLike:
		return convertList(ctx, col, to)
	}
	switch from := col.DataType(); {
	case celltext.IsText(from) && !isBytes(to), celltext.IsNumber(from) && celltext.IsNumber(to) && (arrow.IsDecimal(from.ID()) || arrow.IsDecimal(to.ID())):
		return parse(col, to)
	case to.ID() == arrow.STRING && (celltext.IsNumber(from) || slices.Contains([]arrow.Type{arrow.BOOL, arrow.DATE32, arrow.TIMESTAMP}, from.ID())):
		return parse(col, to)
	case widen(from, to) == nil:
		return nil, errUnlike
	}
	return compute.CastArray(ctx, col, compute.SafeCastOptions(to))
}

// nulls uses a builder, since Arrow's MakeArrayOfNull gives some nested types the wrong children.
func nulls(t arrow.DataType, n int) arrow.Array {
	if t.ID() == arrow.DICTIONARY { // for many of which there is no builder
		return array.MakeArrayOfNull(memory.DefaultAllocator, t, n)
	}
	b := array.NewBuilder(memory.DefaultAllocator, t)
	b.AppendNulls(n)
	return b.NewArray()
}

// parse converts by way of text. For decimals that is exact, where Arrow's casts round twice or are missing.
func parse(col arrow.Array, to arrow.DataType) (arrow.Array, error) {
	b, text := array.NewBuilder(memory.DefaultAllocator, to), celltext.Text(col)
	var value []byte
	for row := range col.Len() {
		if col.IsNull(row) {
			b.AppendNull()
			continue
		}
		value = text(value[:0], row)
		if err := b.AppendValueFromString(string(value)); err != nil {
			return nil, err
		}
	}
	return b.NewArray(), nil
}

func convertDictionary(ctx context.Context, col *array.Dictionary, to arrow.DataType) (arrow.Array, error) {
	coded, staysCoded := to.(*arrow.DictionaryType)
	if !staysCoded {
		values, err := convert(ctx, col.Dictionary(), to)
		if err != nil {
			return nil, err
		}
		return compute.TakeArray(ctx, values, col.Indices())
	}
	values, err := convert(ctx, col.Dictionary(), coded.ValueType)
	if err != nil {
		return nil, err
	}
	indices, err := convert(ctx, col.Indices(), coded.IndexType)
	if err != nil {
		return nil, err
	}
	return array.NewDictionaryArray(to, indices, values), nil
}

func convertStruct(ctx context.Context, col *array.Struct, to arrow.DataType) (arrow.Array, error) {
	want, ok := to.(*arrow.StructType)
	if !ok {
		return nil, errUnlike
	}
	var members []arrow.ArrayData
	for i, at := range match(want.Fields(), col.DataType().(*arrow.StructType).Fields()) {
		var member arrow.Array = array.NewNull(col.Len())
		if at >= 0 {
			member = col.Field(at)
		}
		member, err := convert(ctx, member, want.Field(i).Type)
		if err != nil {
			return nil, err
		}
		members = append(members, member.Data())
	}
	return array.MakeFromData(array.NewData(to, col.Len(), []*memory.Buffer{validity(col)}, members, col.NullN(), 0)), nil
}

func convertList(ctx context.Context, col array.ListLike, to arrow.DataType) (arrow.Array, error) {
	first, _ := col.ValueOffsets(0)
	_, last := col.ValueOffsets(col.Len() - 1)
	buffers := []*memory.Buffer{validity(col)}
	switch fixed, isFixed := to.(*arrow.FixedSizeListType); {
	case isFixed && is[*arrow.FixedSizeListType](col.DataType()) && last-first == int64(fixed.Len())*int64(col.Len()):
	case (to.ID() == arrow.LIST || to.ID() == arrow.MAP) && last-first <= math.MaxInt32:
		offsets := make([]int32, col.Len()+1)
		for row := range col.Len() {
			_, end := col.ValueOffsets(row)
			offsets[row+1] = int32(end - first)
		}
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets)))
	default:
		return compute.CastArray(ctx, col, compute.SafeCastOptions(to))
	}
	elements, err := convert(ctx, array.NewSlice(col.ListValues(), first, last), to.(arrow.ListLikeType).Elem())
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(array.NewData(to, col.Len(), buffers, []arrow.ArrayData{elements.Data()}, col.NullN(), 0)), nil
}

// validity returns a column's bitmap with no offset.
func validity(col arrow.Array) *memory.Buffer {
	valid, _ := takeValidity(col, [][2]int64{{0, int64(col.Len())}}, col.Len())
	return valid
}
