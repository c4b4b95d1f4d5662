// Package icebergio reads the live rows of Apache Iceberg tables, of format versions 1 to 3.
//
// A path is a table's folder, a folder or glob inside it, one of its metadata files, or
// iceberg://HOST/NAMESPACE/TABLE for a REST catalogue. [table.Source] can also pick a
// snapshot, and filter the rows.
package icebergio

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	_ "github.com/gradbeam/gradbeam/io/avroio" // for manifests and data files
	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	_ "github.com/gradbeam/gradbeam/io/orcio"     // for data files
	_ "github.com/gradbeam/gradbeam/io/parquetio" // likewise
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	formatName = "iceberg"
	logName    = "metadata"
)

func init() {
	table.Register(table.Format{Name: formatName, Scheme: formatName, Log: logName, Plan: plan, Cut: lake.Cut, Read: lake.Read})
}

// Read returns the rows of a table's current snapshot as a
// PCollection<table.Batch>. If columns are named, only those are read.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("icebergio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}

// plan also takes a metadata file in place of the table's folder, as a catalogue names it.
func plan(ctx context.Context, src table.Source, place iter.Seq[table.Piece]) (table.Plan, error) {
	root := seq.First(place)
	folder, pattern := root.Path, root.Detail
	var m *metadata
	var err error
	switch {
	case folder == "":
		var file string
		m, file, err = askCatalogue(ctx, src.Path)
		folder = folderOf(lake.StoragePath(file), m)
	case isMetadata(folder):
		m, err = readMetadata(ctx, folder)
		folder = folderOf(folder, m)
	case isMetadata(pattern):
		m, err = readMetadata(ctx, storage.Join(folder, pattern))
		pattern = ""
	default:
		m, err = latestMetadata(ctx, folder)
	}
	if err != nil {
		return table.Plan{}, err
	}
	s, err := m.scanOf(src.Snapshot, folder)
	if err != nil {
		return table.Plan{}, fmt.Errorf("cannot read the Iceberg table %s: %w", src.Path, err)
	}
	replay := func(visit func(lake.File) error) error { return s.replay(ctx, visit) }
	return s.table.Plan(src, pattern, "snapshot "+s.table.Version, replay)
}

// folderOf returns the folder of a table that has moved with its metadata file, or else "".
func folderOf(file string, m *metadata) string {
	if m == nil || storage.Base(storage.Dir(file)) != logName || m.Properties["write.metadata.path"] != "" {
		return ""
	}
	folder := storage.Dir(storage.Dir(file))
	if storage.Base(folder) != storage.Base(m.Location) { // its location may have been changed, and its files left
		return ""
	}
	return folder
}

func isMetadata(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".metadata.json")
}
