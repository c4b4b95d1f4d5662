package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A Description says what a source holds.
type Description struct {
	Format string
	Files  storage.Listing // all that the source names, and Beside
	Beside []storage.File  // as in [Plan]
	Schema *arrow.Schema
	Notes  []string // what was detected, for people
	// Lacking gives, for each column that some file lacks, the first such file that is not done.
	Lacking map[string]string
	// Snapshot is set for a table that has a log.
	Snapshot *Snapshot
	// Where is the source's, and what a catalogue has added. FiltersRows says
	// that it may leave out rows of Files, and not just other files.
	Where       string
	FiltersRows bool

	listing *listing
}

// Describe lists a source and reads just enough to know its columns. Call it
// before a job, to fail early on input that is missing or cannot be read.
// The columns are those of all the files, in the widest of their types.
func Describe(ctx context.Context, src Source) (Description, error) {
	return describeRest(ctx, src, func(storage.File) bool { return false })
}

func describeRest(ctx context.Context, src Source, done func(storage.File) bool) (Description, error) {
	l, err := survey(ctx, src, done)
	if err != nil {
		return Description{}, err
	}
	d := Description{Format: l.source.Format, Files: l.files, Beside: l.plan.Beside, Notes: l.notes, listing: l}
	d.Lacking, d.Snapshot, d.FiltersRows = l.plan.Lacking, l.plan.Snapshot, l.plan.FiltersRows
	d.Where = l.source.Where
	d.Schema = l.source.view(l.stored).schema(l.stored)
	if images := l.source.Images; images.Column != "" {
		d.Schema = images.schema(d.Schema)
	}
	return d, nil
}

// A listing is a source with all that is needed to split it.
type listing struct {
	source Source // with Format and Images settled
	plan   Plan
	files  storage.Listing
	stored *arrow.Schema // the needed columns of the files and their folders
	notes  []string
	blank  Split // with no pieces
}

func survey(ctx context.Context, src Source, done func(storage.File) bool) (l *listing, err error) {
	l = &listing{source: src}
	filter, err := where.Parse(src.Where, src.Decimal, src.Missing)
	if err != nil {
		return nil, err
	}
	catalogue, table, found, err := findCatalogue(ctx, src)
	if found {
		err = l.planCatalogue(ctx, catalogue, table)
	} else if err == nil {
		err = l.planFiles(ctx, filter, done)
	}
	if err != nil {
		return nil, err
	}
	if src.Snapshot != "" && l.plan.Snapshot == nil {
		return nil, fmt.Errorf("%s keeps no log of its versions; leave `data.snapshot` out", src.Path)
	}
	if n := l.plan.Schema.NumFields(); n == 0 || n > MaxColumns {
		return nil, fmt.Errorf("%s has %d columns; a table has from 1 to %d", src.Path, n, MaxColumns)
	}
	l.stored, l.notes = l.plan.Schema, slices.Concat(l.plan.Notes, l.notes)
	l.addPartitions()
	if filter, err = where.Parse(l.source.Where, l.source.Decimal, l.source.Missing); err != nil { // a catalogue may have added to it
		return nil, err
	}
	if err := l.applyFilter(filter); err != nil {
		return nil, err
	}
	if err := l.settleDecimals(ctx, filter); err != nil {
		return nil, err
	}
	if err := l.findImages(ctx); err != nil {
		return nil, err
	}
	l.source, l.stored = l.source.narrow(l.stored, filter)
	l.blank, err = l.split(l.stored)
	return l, err
}

// planFiles is for a file, a folder or a glob.
func (l *listing) planFiles(ctx context.Context, filter *where.Filter, done func(storage.File) bool) (err error) {
	if l.files, l.notes, err = list(ctx, l.source); err != nil {
		return err
	}
	format, err := formatOf(ctx, l.source, l.files)
	if err != nil {
		return err
	}
	if l.plan, err = format.Plan(ctx, l.source, spareOthers(filter, piecesOf(l.source.Path, l.files, done))); err != nil {
		return err
	}
	l.source.Format, l.files = format.Name, listingWith(l.files, l.plan.Beside...)
	return nil
}

// narrow returns the stored columns that s needs, and s without its images if it
// does not need them. If a needed column is absent it keeps all, so that the
// error that follows can list them.
func (s Source) narrow(stored *arrow.Schema, filter *where.Filter) (Source, *arrow.Schema) {
	all := stored
	if s.Images.Column != "" {
		all = s.Images.schema(stored)
	}
	needed := make([]bool, all.NumFields())
	for _, name := range s.Columns {
		c, ok := findField(all, name)
		if !ok {
			return s, stored
		}
		needed[c.path[0]] = true
	}
	for _, name := range filter.Columns() {
		if c, ok := findField(stored, name); ok {
			needed[c.path[0]] = true
		}
	}
	if len(s.Columns) == 0 {
		return s, stored
	}
	if s.Images.Column != "" {
		at, _ := FindColumn(stored, s.Images.Column)
		if needed[at] = needed[at] || needed[len(needed)-1]; !needed[at] {
			s.Images = Images{}
		}
	}
	var fields []arrow.Field
	for i, f := range stored.Fields() {
		if needed[i] {
			fields = append(fields, f)
		}
	}
	metadata := stored.Metadata()
	return s, arrow.NewSchema(fields, &metadata)
}

// needed gives the test of whether a column is to be read.
func (s Source) needed() func(column string) bool {
	names := make(map[string]bool, len(s.Columns))
	for _, name := range s.Columns {
		names[folded(name)] = true
	}
	return func(column string) bool { return len(names) == 0 || names[folded(column)] }
}

// split returns a split of these columns that has no pieces yet.
func (l *listing) split(columns *arrow.Schema) (Split, error) {
	schema, err := encodeSchema(columns)
	return Split{Source: l.source, Schema: schema, Detail: l.plan.Detail}, err
}

// detailed gives a split, once it has its pieces, the detail that they need.
func (l *listing) detailed(s Split) Split {
	if l.plan.DetailOf != nil {
		s.Detail = l.plan.DetailOf(s.Pieces)
	}
	return s
}
