package table

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

// judgeFolders says what a filter makes of a file's rows, by its key=value folders. kindOf gives Other for no key.
func judgeFolders(filter *where.Filter, file Piece, kindOf func(name string) where.Kind) where.Outcome {
	return filter.Judge(func(column string) where.Bounds {
		for _, folder := range slices.Concat(file.Above, file.Folders) {
			if key, value, ok := folders.Parse(folder); ok && sameName(key, column) && kindOf(column) != where.Other {
				return where.Key(kindOf(column), value)
			}
		}
		return where.Bounds{}
	})
}

// keyField describes a key's column. Its cells are text, which a filter reads as the declared type, if there is one.
func keyField(name string, declared arrow.DataType) arrow.Field {
	if declared == nil || where.KindOf(declared, true) == where.Other {
		return partitionField(name)
	}
	return markedField(name, arrow.BinaryTypes.String, partitionKey, strconv.Itoa(int(where.KindOf(declared, true))))
}

func keyKind(f arrow.Field) (_ where.Kind, declared bool) {
	mark, _ := f.Metadata.GetValue(partitionKey)
	kind, err := strconv.ParseUint(mark, 10, 8)
	if err != nil {
		return where.Untyped, false
	}
	return where.Kind(kind), true
}

// spareOthers marks as done the files whose folders rule them out, so that no plan opens them.
func spareOthers(filter *where.Filter, files iter.Seq[Piece]) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for file := range files {
			file.Done = file.Done || judgeFolders(filter, file, func(string) where.Kind { return where.Untyped }).Never()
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
		if _, ok := findField(l.stored, name); !ok {
			return fmt.Errorf("`data.where`: %s has no column %q%s", l.source.Path, name, suggest.Hint(name, namesOf(l.stored)))
		}
	}
	if err := filter.Check(l.source.filterColumns(emptyRecord(l.stored))); err != nil || l.plan.Snapshot != nil {
		return err
	}
	stored := l.stored
	kindOf := func(name string) where.Kind {
		at, ok := FindColumn(stored, name)
		if !ok || !IsPartition(stored.Field(at)) {
			return where.Other
		}
		kind, _ := keyKind(stored.Field(at))
		return kind
	}
	skipped := make([]bool, l.files.Len())
	count := 0
	for file := range l.plan.Files {
		outcome := judgeFolders(filter, file, kindOf)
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
	l.plan.Files = seq.Filter(l.plan.Files, func(file Piece) bool { return !judgeFolders(filter, file, kindOf).Never() })
	l.notes = append(l.notes, fmt.Sprintf("data.where rules out %d of %d files", count, all.Len()))
	return nil
}

func (s Source) filterColumns(record arrow.RecordBatch) func(name string) where.Column {
	separator, _ := record.Schema().Metadata().GetValue(bridge.SeparatorKey)
	return func(name string) where.Column {
		column, _ := findField(record.Schema(), name)
		if kind, declared := keyKind(column.Field); declared {
			return where.Column{Cells: column.in(record), Kind: kind, Key: true}
		}
		meaning, _ := MeaningOf(column.Field)
		c := where.Column{Cells: column.in(record), Kind: where.KindOf(column.Type, meaning != Undeclared)}
		if !IsPartition(column.Field) { // a folder's name must read the same here as when its files are ruled out
			c.Decimal, c.Semicolons = s.decimalOf(name), separator == ";"
		}
		return c
	}
}

// passing returns the rows of b that pass a filter, and rejects those that it cannot judge.
func (s Source) passing(b Batch, filter *where.Filter) Batch {
	if filter == nil || b.Len() == 0 {
		return b
	}
	var rejects []Reject
	kept := filter.Rows(b.Len(), s.filterColumns(b.Record), func(row int, reason string) { rejects = append(rejects, b.Reject(row, reason)) })
	return b.Keep(kept).WithRejects(rejects...)
}
