package lake

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Table is one version of a table. It is the detail of a plan.
type Table struct {
	ID, Root, Version string
	Columns           []Column
	// Keys are the columns that equality deletes compare, which the table may have dropped.
	Keys []Column `json:",omitempty"`
	// Home is the folder by which the log's paths begin, if it is not Root: the table was moved.
	Home string `json:",omitempty"`
	// FilesFirst says that a file's own column wins over [Reading.Values].
	FilesFirst bool `json:",omitempty"`
	// Repartitioned says that the table has been partitioned in more than one way.
	Repartitioned bool `json:"-"`
	// Equalities has, by partition, the equality deletes of one split. Only planning has the histories of all.
	Equalities map[string][]Dated `json:",omitempty"`
	histories  map[string]history
}

// A File is a live data file.
type File struct {
	Path string
	Size int64
	// Folders are further places below the table's folder in which a path finds the file, such as day=2026-03-01.
	Folders []string
	// Outdated says that new files are partitioned in another way.
	Outdated bool
	Reading
	// Bounds gives what the log knows of a column that is not in Values. It is called only for a filter.
	Bounds func(Column, arrow.DataType) where.Bounds
}

// A Reading says how to read a file. It is a piece's detail.
type Reading struct {
	Format    string
	Partition string `json:",omitempty"` // any name that is the same for the files of one partition
	// Values has the columns that are the same in all the rows, by [Column.Key].
	Values  map[string]*string `json:",omitempty"`
	Deletes []Delete           `json:",omitempty"`
	// Equalities are further deletes, which many files share.
	Equalities []Newest `json:",omitempty"`
}

var listingOf = bridge.ListingOf.(func(fill func(add func(storage.File)) error) (storage.Listing, error))

// A planner holds about 40 bytes and the name of each file, and one reading for all the files that share it.
type planner struct {
	*Table
	pattern string
	filter  *where.Filter

	readings   map[int64]string // by stamp, of the chosen files
	partitions map[int64]uint64 // likewise
	live       []uint64         // a hash of each file's path and stamp
	filesIn    map[uint64]int   // the live ones, by partition
	current    map[uint64]bool  // the partitions that have files and are not outdated

	matched, chosen int
	filtersRows     bool
}

// Plan lists the files that replay visits, and that pattern and the source's filter leave. The
// pattern is a path or a glob below the table's folder. about says which version this is, for people.
func (t *Table) Plan(src table.Source, pattern, about string, replay func(visit func(File) error) error) (plan table.Plan, err error) {
	p := planner{Table: t, pattern: pattern, readings: map[int64]string{}, partitions: map[int64]uint64{}, filesIn: map[uint64]int{}}
	p.current = map[uint64]bool{}
	if p.filter, err = where.Parse(src.Where, src.Decimal, src.Missing); err != nil {
		return plan, err
	}
	files, err := listingOf(func(add func(storage.File)) error {
		return replay(func(f File) error { return p.visit(f, add) })
	})
	switch {
	case err != nil:
		return plan, err
	case files.Len() != p.chosen:
		return plan, fmt.Errorf("the log of %s is damaged: it lists a live file twice", t.Root)
	case pattern != "" && p.matched == 0:
		return plan, fmt.Errorf("%s matches none of the %d live files of the table %s, at %s", src.Path, len(p.live), t.Root, about)
	}
	plan = table.Plan{Notes: []string{about}, Snapshot: p.snapshot(files), FiltersRows: p.filtersRows}
	if p.chosen < p.matched {
		plan.Notes = append(plan.Notes, fmt.Sprintf("data.where rules out %d of %d files", p.matched-p.chosen, p.matched))
	}
	var fields []arrow.Field
	for _, c := range t.Columns {
		if f, err := c.field(); err != nil {
			plan.Notes = append(plan.Notes, fmt.Sprintf("column %q is left out: %v", c.Name, err))
		} else {
			fields = append(fields, f)
		}
	}
	plan.Schema = arrow.NewSchema(fields, nil)
	plan.Files = func(yield func(table.Piece) bool) {
		for i, f := range files.All() {
			if !yield(table.Piece{Path: f.Path, Rank: int64(i), Size: f.Size, Detail: p.readings[f.Stamp]}) {
				return
			}
		}
	}
	if t.histories != nil {
		plan.DetailOf = t.detailOf
	}
	plan.Detail, err = json.Marshal(t)
	return plan, err
}

func (p *planner) visit(f File, add func(storage.File)) error {
	reading, err := json.Marshal(f.Reading)
	if err != nil {
		return err
	}
	stamp, partition := int64(mix.Bytes(reading)), mix.String(f.Partition)|1
	p.live = append(p.live, hashFile(f.Path, stamp))
	p.filesIn[partition]++
	p.filesIn[0]++
	p.current[partition] = !f.Outdated
	if !p.matches(f) {
		return nil
	}
	p.matched++
	outcome := p.filter.Judge(func(column string) where.Bounds { return p.bounds(f, column) })
	if outcome.Never() {
		return nil
	}
	p.chosen++
	p.filtersRows = p.filtersRows || !outcome.Always()
	if _, known := p.readings[stamp]; !known {
		p.readings[stamp], p.partitions[stamp] = string(reading), partition
	}
	add(storage.File{Path: f.Path, Size: f.Size, ModTime: time.Unix(0, 0), Stamp: stamp})
	return nil
}

func hashFile(path string, stamp int64) uint64 { return mix.Hash(mix.String(path), uint64(stamp)) }

func (p *planner) matches(f File) bool {
	if p.pattern == "" {
		return true
	}
	if below, inside := storage.Below(f.Path, p.Root); inside && bridge.Covers(p.pattern, below) {
		return true
	}
	return slices.ContainsFunc(f.Folders, func(folder string) bool { return bridge.Covers(p.pattern, folder+"/"+storage.Base(f.Path)) })
}

func (p *planner) bounds(f File, column string) where.Bounds {
	c, ok := ColumnNamed(p.Columns, column)
	if !ok {
		return where.Bounds{}
	}
	t, err := c.DataType()
	if err != nil || c.Type == "uuid" || c.Type == "binary" || c.Members != nil {
		return where.Bounds{}
	}
	switch value, constant := f.Values[c.Key()]; {
	case constant && value == nil:
		return where.Bounds{AllNull: true}
	case constant:
		return where.Exactly(where.KindOf(t, true), *value)
	}
	b := f.Bounds(c, t)
	b.Kind = where.KindOf(t, true)
	return b
}

func (p *planner) snapshot(files storage.Listing) *table.Snapshot {
	slices.Sort(p.live)
	return &table.Snapshot{
		Table: p.ID, Root: p.Root, Version: p.Version, Files: files, Partial: p.chosen < len(p.live),
		Partition: func(stamp int64) uint64 { return p.partitions[stamp] },
		FilesIn:   func(partition uint64) int { return p.filesIn[partition] },
		Heir: func(partition uint64) uint64 {
			if p.Repartitioned && !p.current[partition] {
				return 0
			}
			return partition
		},
		HasFile: func(path string, stamp int64) bool {
			_, found := slices.BinarySearch(p.live, hashFile(path, stamp))
			return found
		},
	}
}

var schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+:/`)

// StoragePath mends Hadoop's file:/PATH, and its old name for S3.
func StoragePath(location string) string {
	if rest, ok := strings.CutPrefix(location, "file:"); ok {
		return "/" + strings.TrimLeft(strings.TrimPrefix(rest, "//localhost/"), "/")
	}
	if rest, ok := strings.CutPrefix(location, "s3n://"); ok {
		return "s3://" + rest
	}
	return location
}

// Locate returns where a path of the log is found.
func (t *Table) Locate(path string) (string, error) {
	switch {
	case t.Home != "" && storage.Within(StoragePath(path), t.Home):
		return storage.Join(t.Root, strings.TrimPrefix(StoragePath(path), t.Home)), nil
	case schemePattern.MatchString(path):
		path = StoragePath(path)
	case !strings.HasPrefix(path, "/"):
		return storage.Join(t.Root, path), nil
	case !storage.IsLocal(t.Root):
		return strings.Join(strings.SplitN(t.Root+"/", "/", 4)[:3], "/") + path, nil
	}
	if storage.IsLocal(path) && !storage.IsLocal(t.Root) {
		return "", fmt.Errorf("the log of %s names the local file %s, which a table on another store may not", t.Root, path)
	}
	return storage.Join(path), nil
}
