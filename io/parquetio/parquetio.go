// Package parquetio reads and writes Apache Parquet files, and the folders of
// them that Spark and Hive write.
package parquetio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "parquet"

func init() {
	table.Register(table.Format{
		Name: formatName, Options: []string{table.EncodingKey},
		Detect: isParquet, Plan: plan, Cut: cut, Read: typed.Reader(scan), NewEncoder: newEncoder, Typed: true,
	})
	typed.Scanners[formatName] = scan
}

// Read returns the rows of a file, folder or glob as a
// PCollection<table.Batch>. If columns are named, only those are read.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("parquetio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}

// Write writes batches or structs to one file if path ends in .parquet,
// else to a folder of parts. It returns a PCollection<table.Summary>, as
// [table.Write] does.
func Write(s beam.Scope, path string, rows beam.PCollection, opts ...table.WriteOption) beam.PCollection {
	return table.Write(s.Scope("parquetio.Write"), gather.Sink(path, formatName, opts), rows)
}
