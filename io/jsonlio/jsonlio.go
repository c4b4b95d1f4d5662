// Package jsonlio writes JSON Lines: one object on each line.
package jsonlio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "jsonl"

func init() {
	table.Register(table.Format{Name: formatName, NewEncoder: newEncoder})
}

// Write writes a PCollection<table.Batch> to one file if path ends in .jsonl,
// else to a folder of parts. It returns a PCollection<table.Summary>, as
// [table.Write] does.
func Write(s beam.Scope, path string, batches beam.PCollection, opts ...table.WriteOption) beam.PCollection {
	return table.Write(s.Scope("jsonlio.Write"), table.NewSink(path, formatName, opts...), batches)
}
