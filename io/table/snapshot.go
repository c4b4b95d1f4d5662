package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A Snapshot is one version of a table whose log says which files and rows are live.
// Those files never change. Each has a stamp that does when rows of it are deleted.
type Snapshot struct {
	Table   string // an id that stays when the table moves
	Root    string // its folder
	Version string // as [Source.Snapshot], picks this version again
	// Files are the live ones that the source may have rows in, and Partial is set if there are others.
	Files   storage.Listing
	Partial bool

	// These know all the live files. A partition is known by a hash, which is not 0.
	Partition func(stamp int64) uint64
	FilesIn   func(partition uint64) int
	// Heir gives the partition that has the rows of a partition's rewritten files. That is itself,
	// or 0 if the table may since have been partitioned in another way. FilesIn(0) counts all the files.
	Heir    func(partition uint64) uint64
	HasFile func(path string, stamp int64) bool
}

// findCatalogue returns the format that lists a source's files, if no folder does, and what its Plan is given.
func findCatalogue(ctx context.Context, src Source) (_ Format, table []Piece, found bool, _ error) {
	if format, ok := catalogueOf(src.Path); ok {
		return format, nil, true, nil
	}
	path := storage.Real(absolute(src.Path))
	logs := func(yield func(string) bool) {
		for dir, last := path, ""; dir != last; dir, last = storage.Dir(dir), dir {
			for _, kind := range loggedKinds {
				if _, readable := readerOfLog(kind.log); readable && !yield(storage.Join(dir, kind.log)) {
					return
				}
			}
		}
	}
	var nearest string
	examine := func(log string) (string, error) { return kindOfLog(ctx, log) }
	err := seq.SideBySide(ctx, logs, filesAtOnce, examine, func(log, what string) error {
		if what == "" {
			return nil
		}
		nearest = log
		return errFound
	})
	if !errors.Is(err, errFound) {
		if log := formats[src.Format].Log; err == nil && log != "" {
			err = fmt.Errorf("%s is no %s table: no folder at or above it has the table's %s", src.Path, src.Format, log)
		}
		return Format{}, nil, false, err
	}
	format, _ := readerOfLog(storage.Base(nearest))
	root := Piece{Path: storage.Dir(nearest)}
	if below, inside := storage.Below(path, root.Path); inside {
		root.Detail = below
	}
	return format, []Piece{root}, true, nil
}

func readerOfLog(log string) (Format, bool) {
	names := formatNames(func(f Format) bool { return f.Log == log })
	if len(names) == 0 {
		return Format{}, false
	}
	return formats[names[0]], true
}

// planCatalogue is for a source whose files a catalogue lists.
func (l *listing) planCatalogue(ctx context.Context, format Format, table []Piece) (err error) {
	if err := checkOptions(l.source, format); err != nil {
		return err
	}
	l.source.Format = format.Name
	if l.plan, err = format.Plan(ctx, l.source, slices.Values(table)); err != nil {
		return err
	}
	if l.plan.Source != nil {
		l.source = *l.plan.Source
	}
	if l.plan.Snapshot != nil {
		l.files = l.plan.Snapshot.Files
		return nil
	}
	l.files = listingWith(l.files, l.plan.Listed...)
	return refuseListed(ctx, l.source.Path, l.plan.Listed)
}
