package parquetio

import (
	"encoding/base64"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// pyarrow stores a duration, such as pandas' timedelta, as an integer, and keeps
// its type in the file's copy of the Arrow schema. The library neither reads nor
// writes such a column, so it is given an integer.

func isDuration(f arrow.Field) bool { return f.Type.ID() == arrow.DURATION }

// disguiseDurations changes the reader's top-level columns, and keeps their types.
func (f *file) disguiseDurations() {
	f.durations = map[string]arrow.DataType{}
	for _, column := range f.reader.Manifest.Fields {
		if field := column.Field; isDuration(*field) {
			f.durations[field.Name], field.Type = field.Type, arrow.PrimitiveTypes.Int64
		}
	}
}

// storedSchema returns the schema to write, and whether it carries the true one.
func storedSchema(fields []arrow.Field) (_ *arrow.Schema, carries bool) {
	schema := arrow.NewSchema(fields, nil)
	if !slices.ContainsFunc(fields, isDuration) {
		return schema, false
	}
	serialised := base64.StdEncoding.EncodeToString(flight.SerializeSchema(schema, memory.DefaultAllocator))
	for i := range fields {
		if isDuration(fields[i]) {
			fields[i].Type = arrow.PrimitiveTypes.Int64
		}
	}
	return arrow.NewSchema(fields, new(arrow.NewMetadata([]string{arrowSchemaKey}, []string{serialised}))), true
}

// retyped returns columns as a record of schema, which may trade durations and integers.
func retyped(schema *arrow.Schema, cols []arrow.Array, rows int64) arrow.RecordBatch {
	cols = slices.Clone(cols)
	for i, col := range cols {
		if t, d := schema.Field(i).Type, col.Data(); t.ID() != d.DataType().ID() {
			cols[i] = array.MakeFromData(array.NewData(t, d.Len(), d.Buffers(), nil, d.NullN(), d.Offset()))
		}
	}
	return array.NewRecordBatch(schema, cols, rows)
}
