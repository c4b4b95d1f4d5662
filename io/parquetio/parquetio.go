// Package parquetio writes Apache Parquet files.
package parquetio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "parquet"

func init() {
	table.Register(table.Format{Name: formatName, NewEncoder: newEncoder})
}

// Write writes a PCollection<table.Batch> to one file if path ends in .parquet,
// else to a folder of parts. It returns a PCollection<table.Summary>, as
// [table.Write] does.
func Write(s beam.Scope, path string, batches beam.PCollection, opts ...table.WriteOption) beam.PCollection {
	return table.Write(s.Scope("parquetio.Write"), table.NewSink(path, formatName, opts...), batches)
}
