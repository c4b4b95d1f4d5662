// Package avroio reads Avro container files.
//
// The columns are the fields of the top record. A union with null is a nullable
// column, an enum is text, a map is a list of keys and values, and dates, times
// and decimals keep their meaning. A field of a recursive type is left out.
package avroio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "avro"

func init() {
	table.Register(table.Format{
		Name: formatName, Options: []string{table.EncodingKey},
		Detect: isAvro, Plan: plan, Cut: cut, Read: typed.Reader(scan),
	})
	typed.Scanners[formatName] = scan
}

// Read returns the rows of a file, folder or glob as a
// PCollection<table.Batch>. If columns are named, only those are decoded.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("avroio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}
