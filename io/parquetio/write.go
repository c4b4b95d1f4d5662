package parquetio

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gradbeam/gradbeam/io/table"
)

// rowGroupBytes bounds the Arrow data of a row group, which is built in memory.
const rowGroupBytes = 64 << 20

type encoder struct {
	file   *pqarrow.FileWriter
	schema *arrow.Schema
	held   uint64
}

func newEncoder(w io.Writer, schema *arrow.Schema, _ bool) (table.Encoder, error) {
	fields := schema.Fields()
	for i, f := range fields {
		// The cells of a CSV file are stored as strings, which is not to say that they are words.
		if f.Type.ID() == arrow.STRING && !f.HasMetadata() {
			fields[i] = table.Declare(f, table.Undeclared)
		}
	}
	schema, carriesTypes := storedSchema(fields) // without its metadata, which describes the input file
	properties := pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema())
	if carriesTypes {
		properties = pqarrow.DefaultWriterProps()
	}
	file, err := pqarrow.NewFileWriter(schema,
		struct{ io.Writer }{w}, // hides Close, which the library would call
		parquet.NewWriterProperties(append(plainFloats(schema), parquet.WithCompression(compress.Codecs.Snappy))...),
		properties)
	if err != nil {
		return nil, fmt.Errorf("cannot write these columns as Parquet: %w", err)
	}
	return &encoder{file: file, schema: schema}, nil
}

// plainFloats spares columns of float32, such as embeddings, the search for repeated values.
func plainFloats(schema *arrow.Schema) (properties []parquet.WriterProperty) {
	stored, err := pqarrow.ToParquet(schema, nil, pqarrow.DefaultWriterProps())
	for i := 0; err == nil && i < stored.NumColumns(); i++ { // the writer reports any fault
		if column := stored.Column(i); column.PhysicalType() == parquet.Types.Float {
			properties = append(properties, parquet.WithDictionaryFor(column.Path(), false))
		}
	}
	return properties
}

func (e *encoder) Encode(record arrow.RecordBatch) (neutralised int64, err error) {
	if record.NumRows() == 0 {
		return 0, nil
	}
	if e.held >= rowGroupBytes {
		e.file.NewBufferedRowGroup()
		e.held = 0
	}
	for _, col := range record.Columns() {
		e.held += col.Data().SizeInBytes()
	}
	return 0, e.file.WriteBuffered(retyped(e.schema, record.Columns(), record.NumRows()))
}

func (e *encoder) Close() error { return e.file.Close() }
