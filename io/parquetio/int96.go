package parquetio

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// An INT96 is the nanoseconds of a day, and its Julian number. The library reads
// it as nanoseconds since 1970, which cannot hold the 9999-12-31 that warehouses
// write for "no end". So it is told that the column is 12 plain bytes, which are
// stored in the same way, and they become microseconds here.
const (
	int96Bytes      = 12
	fixedLengthType = 7 // in Parquet's Thrift definition
	julianDayOf1970 = 2440588
	sparkSchemaKey  = "org.apache.spark.sql.parquet.row.metadata"
)

// disguiseINT96 returns changed metadata, and the top-level columns that it changed.
func disguiseINT96(ctx context.Context, meta *metadata.FileMetaData) (_ *metadata.FileMetaData, names []string, err error) {
	leaf := 0
	for _, element := range meta.FileMetaData.Schema[1:] {
		if element.Type == nil || element.GetNumChildren() > 0 {
			continue
		}
		column := meta.Schema.Column(leaf)
		if column.PhysicalType() == parquet.Types.Int96 && len(column.ColumnPath()) == 1 && column.MaxRepetitionLevel() == 0 {
			*element.Type, element.TypeLength = fixedLengthType, new(int32(int96Bytes))
			for _, group := range meta.RowGroups {
				group.Columns[leaf].MetaData.Type = fixedLengthType
			}
			names = append(names, element.Name)
		}
		leaf++
	}
	if len(names) == 0 {
		return meta, nil, nil
	}
	data, err := meta.Serialize(ctx)
	if err == nil {
		meta, err = metadata.NewFileMetaData(data, nil)
	}
	return meta, names, err
}

// withTimes gives the disguised columns their type. Only Spark is known to write UTC.
func (f *file) withTimes(schema *arrow.Schema) *arrow.Schema {
	t := &arrow.TimestampType{Unit: arrow.Microsecond}
	if f.meta.KeyValueMetadata().FindValue(sparkSchemaKey) != nil {
		t.TimeZone = "UTC"
	}
	fields := schema.Fields()
	for i := range fields {
		if slices.Contains(f.int96, fields[i].Name) {
			fields[i].Type = t
		}
	}
	return arrow.NewSchema(fields, nil)
}

// decodeTimes returns a record of its own, which outlives the library's.
func (f *file) decodeTimes(record arrow.RecordBatch) arrow.RecordBatch {
	schema, cols := f.withTimes(record.Schema()), slices.Clone(record.Columns())
	for i, col := range cols {
		t, isTime := schema.Field(i).Type.(*arrow.TimestampType)
		raw, isRaw := col.(*array.FixedSizeBinary)
		if !isTime || !isRaw {
			continue
		}
		times := array.NewTimestampBuilder(memory.DefaultAllocator, t)
		for row := range raw.Len() {
			if raw.IsNull(row) {
				times.AppendNull()
				continue
			}
			value := raw.Value(row)
			days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianDayOf1970
			times.Append(arrow.Timestamp(days*86400e6 + int64(binary.LittleEndian.Uint64(value))/1000))
		}
		cols[i] = times.NewArray()
	}
	return array.NewRecordBatch(schema, cols, record.NumRows())
}
