// Package arrowio reads Arrow IPC files (Feather) and streams. Local ones are
// mapped into memory, so uncompressed columns are passed on with no copy.
package arrowio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "arrow"

func init() {
	table.Register(table.Format{Name: formatName, Detect: isArrow, Plan: plan, Cut: cut, Read: gather.EachPiece(read)})
}

// Read returns the rows of a file, folder or glob as a
// PCollection<table.Batch>. If columns are named, only those are given.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("arrowio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}
