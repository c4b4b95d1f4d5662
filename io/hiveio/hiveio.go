// Package hiveio reads Hive tables that are stored as Parquet, ORC, Avro or text, and the
// Delta Lake and Iceberg tables that a metastore names.
//
// A path hive://HOST:PORT/DATABASE/TABLE names the metastore and a table. A filter
// on its partitions may follow, as in /day=2026-03-01 or
// ?day>=2026-03-01&country=de,fr. Only listing asks the metastore: workers read
// the table's files themselves.
package hiveio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	_ "github.com/gradbeam/gradbeam/io/avroio" // for tables stored so
	"github.com/gradbeam/gradbeam/io/internal/gather"
	_ "github.com/gradbeam/gradbeam/io/parquetio" // likewise
	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "hive"

func init() {
	table.Register(table.Format{
		Name: formatName, Scheme: formatName, Options: []string{table.EncodingKey},
		Plan: plan, Cut: cut, Read: gather.EachPiece(read),
	})
}

// Read returns the rows of a table as a PCollection<table.Batch>, with the
// partition keys as further columns of text. If columns are named, only those
// are read. Read panics if path is not a hive:// path.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	if _, err := parseAddress(path); err != nil {
		panic("hiveio.Read: " + err.Error())
	}
	return table.Read(s.Scope("hiveio.Read"), table.Source{Path: path, Columns: columns})
}
