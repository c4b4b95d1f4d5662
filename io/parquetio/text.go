package parquetio

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/columnar"
)

// mendText puts U+FFFD in the place of text that is not UTF-8, which Hive and
// Impala let through. Other programs would refuse output that kept it.
func mendText(record arrow.RecordBatch) arrow.RecordBatch {
	cols := slices.Clone(record.Columns())
	for i, col := range cols {
		if data, changed := mended(col.Data()); changed {
			cols[i] = array.MakeFromData(data)
		}
	}
	return array.NewRecordBatch(record.Schema(), cols, record.NumRows())
}

func mended(data arrow.ArrayData) (_ arrow.ArrayData, changed bool) {
	switch t := data.DataType().(type) {
	case *arrow.StringType:
		col := array.NewStringData(data)
		return mendedStrings(col, col.ValueBytes)
	case *arrow.LargeStringType:
		col := array.NewLargeStringData(data)
		return mendedStrings(col, col.ValueBytes)
	case *arrow.DictionaryType:
		if values, changed := mended(data.Dictionary()); changed {
			return array.NewDataWithDictionary(t, data.Len(), data.Buffers(), data.NullN(), data.Offset(), values.(*array.Data)), true
		}
	}
	children := slices.Clone(data.Children())
	for i, child := range children {
		if child, ok := mended(child); ok {
			children[i], changed = child, true
		}
	}
	if !changed {
		return data, false
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset()), true
}

func mendedStrings(col array.StringLike, all func() []byte) (_ arrow.ArrayData, changed bool) {
	// If the whole is valid, so is each cell, unless one starts inside a character.
	valid := col.Len() == 0 || utf8.Valid(all())
	for i := 0; valid && i < col.Len(); i++ {
		cell := col.Value(i)
		valid = cell == "" || utf8.RuneStart(cell[0])
	}
	if valid {
		return col.Data(), false
	}
	b := array.NewBuilder(columnar.Allocator, col.DataType()).(array.StringLikeBuilder)
	for i := range col.Len() {
		if col.IsNull(i) {
			b.AppendNull()
		} else {
			b.Append(strings.ToValidUTF8(col.Value(i), "\ufffd"))
		}
	}
	return b.NewArray().Data(), true
}
