package table

import (
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

// judgeFolders says what a filter makes of a file's rows, by those of its key=value folders that isKey accepts.
func judgeFolders(filter *where.Filter, file Piece, isKey func(name string) bool) where.Outcome {
	return filter.Judge(func(column string) where.Bounds {
		for _, folder := range slices.Concat(file.Above, file.Folders) {
			if key, value, ok := folders.Parse(folder); ok && sameName(key, column) && isKey(column) {
				return where.Exactly(where.Untyped, value)
			}
		}
		return where.Bounds{}
	})
}

// spareOthers marks as done the files whose folders rule them out, so that no plan opens them.
func spareOthers(filter *where.Filter, files iter.Seq[Piece]) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for file := range files {
			file.Done = file.Done || judgeFolders(filter, file, func(string) bool { return true }).Never()
			if !yield(file) {
				return
			}
		}
	}
}

// applyFilter checks a filter against the columns, and leaves out the partitions that it rules out.
func (l *listing) applyFilter(filter *where.Filter) error {
	if filter == nil {
		return nil
	}
	for _, name := range filter.Columns() {
		if _, ok := findField(l.stored.Fields(), name); !ok {
			return fmt.Errorf("`data.where`: %s has no column %q%s", l.source.Path, name, suggest.Hint(name, namesOf(l.stored)))
		}
	}
	if err := filter.Check(filterColumns(emptyRecord(l.stored))); err != nil || l.plan.Snapshot != nil {
		return err
	}
	stored := l.stored
	isKey := func(name string) bool {
		at, ok := FindColumn(stored, name)
		return ok && IsPartition(stored.Field(at))
	}
	skipped := make([]bool, l.files.Len())
	count := 0
	for file := range l.plan.Files {
		outcome := judgeFolders(filter, file, isKey)
		if at, found := l.files.Find(file.Path); found && outcome.Never() {
			skipped[at] = true
			count++
		}
		l.plan.FiltersRows = l.plan.FiltersRows || !outcome.Never() && !outcome.Always()
	}
	if count == 0 {
		return nil
	}
	all := l.files
	l.files = all.Without(func(f storage.File) bool {
		at, _ := all.Find(f.Path)
		return skipped[at]
	})
	l.plan.Files = seq.Filter(l.plan.Files, func(file Piece) bool { return !judgeFolders(filter, file, isKey).Never() })
	l.notes = append(l.notes, fmt.Sprintf("data.where rules out %d of %d files", count, all.Len()))
	return nil
}

func filterColumns(record arrow.RecordBatch) func(name string) where.Column {
	separator, _ := record.Schema().Metadata().GetValue(bridge.SeparatorKey)
	return func(name string) where.Column {
		column, _ := findField(record.Schema().Fields(), name)
		meaning, _ := MeaningOf(column.Field)
		return where.Column{Cells: column.in(record), Kind: where.KindOf(column.Type, meaning != Undeclared), DecimalComma: separator == ";"}
	}
}

// passing returns the rows of b that pass a filter, and rejects those that it cannot judge.
func passing(b Batch, filter *where.Filter) Batch {
	if filter == nil || b.Len() == 0 {
		return b
	}
	var rejects []Reject
	kept := filter.Rows(b.Len(), filterColumns(b.Record), func(row int, reason string) { rejects = append(rejects, b.Reject(row, reason)) })
	return b.Keep(kept).WithRejects(rejects...)
}
