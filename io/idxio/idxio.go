// Package idxio reads images in the IDX format of MNIST and Fashion-MNIST.
//
// The columns are index, label and image. The labels come from the file beside
// the images whose name has "labels" and "idx1" for "images" and "idx3"; with
// no such file there is no label column.
package idxio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "idx"

func init() {
	table.Register(table.Format{Name: formatName, Detect: isIDX, Plan: plan, Cut: cut, Read: gather.EachPiece(read)})
}

// Read returns the images of one IDX file, plain or compressed, as a
// PCollection<table.Batch>. A folder or glob must hold only one images file.
func Read(s beam.Scope, path string) beam.PCollection {
	return table.Read(s.Scope("idxio.Read"), table.Source{Path: path, Format: formatName})
}
