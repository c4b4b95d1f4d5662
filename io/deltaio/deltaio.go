// Package deltaio reads the live rows of Delta Lake tables.
//
// A path is a table's folder, or a partition folder or glob inside it. [table.Source]
// can also pick a version, and filter the rows.
package deltaio

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	_ "github.com/gradbeam/gradbeam/io/parquetio" // for data files and checkpoints
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	formatName = "delta"
	logName    = "_delta_log"
	fileFormat = "parquet"
)

func init() {
	table.Register(table.Format{Name: formatName, Log: logName, Plan: plan, Cut: lake.Cut, Read: lake.Read})
}

// Read returns the rows of a table's latest version as a
// PCollection<table.Batch>. If columns are named, only those are read.
func Read(s beam.Scope, path string, columns ...string) beam.PCollection {
	return table.Read(s.Scope("deltaio.Read"), table.Source{Path: path, Format: formatName, Columns: columns})
}

func plan(ctx context.Context, src table.Source, place iter.Seq[table.Piece]) (table.Plan, error) {
	root := seq.First(place)
	l, err := listLog(ctx, root.Path)
	if err != nil {
		return table.Plan{}, err
	}
	version, err := l.pick(ctx, src.Snapshot)
	if err != nil {
		return table.Plan{}, err
	}
	s, err := l.snapshotAt(ctx, version)
	if err != nil {
		return table.Plan{}, err
	}
	s.table = &lake.Table{ID: cmp.Or(s.metadata.ID, root.Path), Root: root.Path, Version: strconv.FormatInt(version, 10)}
	if s.table.Columns, err = s.metadata.columns(s.protocol); err != nil {
		return table.Plan{}, fmt.Errorf("cannot read the Delta Lake table %s: %w", root.Path, err)
	}
	replay := func(visit func(lake.File) error) error { return s.replay(ctx, visit) }
	return s.table.Plan(src, root.Detail, "version "+s.table.Version, replay)
}
