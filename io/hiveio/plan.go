package hiveio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const listsAtOnce = 16

func plan(ctx context.Context, src table.Source, _ iter.Seq[table.Piece]) (p table.Plan, err error) {
	a, err := parseAddress(src.Path)
	if err != nil {
		return p, err
	}
	filter, err := where.Parse(src.Where, src.Decimal, src.Missing)
	if err != nil {
		return p, err
	}
	m, t, err := a.open(ctx)
	if err != nil {
		return p, err
	}
	defer m.conn.Close()
	if format, place, ok := t.logged(); ok {
		return a.planLogged(ctx, src, format, place)
	}
	partitions, err := a.lookUp(ctx, m, t, filter)
	if err != nil {
		return p, err
	}
	files, listed, err := a.listFiles(ctx, t, partitions)
	if err != nil {
		return p, err
	}
	p.Files, p.Listed, p.KeyTypes = slices.Values(files), listed, t.keyTypes()
	if len(files) == 0 {
		return p, fmt.Errorf("%s holds no rows: there are no files in %s", src.Path, partitions[0].stored.location)
	}
	d, err := t.declare(ctx)
	if err != nil {
		return p, fmt.Errorf("%s: %w", src.Path, err)
	}
	if p.Schema, err = t.schema(ctx, d, files[len(files)-1]); err != nil {
		return p, err
	}
	if len(t.keys) > 0 {
		p.Notes = []string{fmt.Sprintf("%d files in %d partitions of %s.%s", len(files), len(partitions), a.database, a.table)}
	}
	p.Detail, err = json.Marshal(d)
	return p, err
}

// lookUp returns the partitions that pass the filters, in order. A table with no keys is one partition.
func (a address) lookUp(ctx context.Context, m *metastore, t definition, filter *where.Filter) (partitions []partition, err error) {
	if why := t.unreadable(); why != "" {
		return nil, a.refuse(why)
	}
	var keys []string
	for _, key := range t.keys {
		keys = append(keys, strings.ToLower(key.name))
	}
	for _, c := range a.filter {
		if !slices.Contains(keys, c.key) {
			return nil, fmt.Errorf("%s.%s has no partition key %q%s; its keys are %q", a.database, a.table, c.key, suggest.Hint(c.key, keys), keys)
		}
	}
	if len(keys) == 0 {
		return []partition{{stored: t.stored}}, nil
	}
	all, err := m.partitionNames(ctx)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s.%s has no partitions; if their folders exist, run MSCK REPAIR TABLE %s", a.database, a.table, qualified(a.database, a.table))
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !a.passes(t.keys, name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("the filter matches no partition of %s.%s, which has %d, from %s to %s", a.database, a.table, len(all), slices.Min(all), slices.Max(all))
	}
	// If data.where leaves none, the table's columns must still come from some file.
	types := t.keyTypes()
	if wanted := slices.DeleteFunc(slices.Clone(chosen), func(name string) bool { return rulesOut(filter, types, name) }); len(wanted) > 0 {
		chosen = wanted
	}
	partitions, err = m.partitions(ctx, t, chosen)
	slices.SortFunc(partitions, func(p, q partition) int { return slices.Compare(p.values, q.values) })
	return partitions, err
}

func (t definition) keyTypes() map[string]arrow.DataType {
	types := map[string]arrow.DataType{}
	for _, key := range t.keys {
		types[key.name] = dataType(key.kind)
	}
	return types
}

func rulesOut(filter *where.Filter, types map[string]arrow.DataType, partitionName string) bool {
	return filter.Judge(func(column string) where.Bounds {
		for folder := range strings.SplitSeq(partitionName, "/") {
			if key, value, _ := folders.Parse(folder); strings.EqualFold(key, column) && types[key] != nil {
				return where.Key(where.KindOf(types[key], true), value)
			}
		}
		return where.Bounds{}
	}).Never()
}

func (a address) passes(keys []column, partitionName string) bool {
	folders := strings.Split(partitionName, "/")
	for i, key := range keys[:min(len(keys), len(folders))] {
		_, value, _ := strings.Cut(folders[i], "=")
		t := dataType(key.kind)
		for _, c := range a.filter {
			if strings.EqualFold(c.key, key.name) && !c.holds(unescape(value), t != nil && celltext.IsNumber(t)) {
				return false
			}
		}
	}
	return true
}

func (a address) listFiles(ctx context.Context, t definition, partitions []partition) (files []table.Piece, listed []storage.File, _ error) {
	details, found := make([][]byte, len(partitions)), make([]storage.Listing, len(partitions))
	for i, part := range partitions {
		l, why := part.stored.layout()
		if why != "" {
			return nil, nil, a.refuse(why)
		}
		details[i], _ = json.Marshal(l) // plain data
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listsAtOnce)
	for i, part := range partitions {
		group.Go(func() (err error) {
			// As in Hive, a partition with no folder is empty.
			if found[i], err = storage.Match(ctx, lake.StoragePath(part.stored.location)); errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, part := range partitions {
		var folders []string // a partition may lie anywhere, so its path says nothing
		for k, value := range part.values[:min(len(part.values), len(t.keys))] {
			folders = append(folders, t.keys[k].name+"="+url.PathEscape(value))
		}
		for _, f := range found[i].All() {
			if f.Size > 0 {
				files = append(files, table.Piece{Path: f.Path, Rank: int64(len(files)), Size: f.Size, Folders: folders, Detail: string(details[i])})
				listed = append(listed, f)
			}
		}
	}
	return files, listed, nil
}

// declare takes t's columns from its Avro schema, if it has one: the metastore's may be stale.
func (t *definition) declare(ctx context.Context) (d declaration, err error) {
	if d.Avro, err = t.avroFields(ctx); err != nil {
		return d, err
	}
	if d.Avro != nil && strings.HasSuffix(t.stored.serde, "AvroSerDe") {
		t.stored.columns = nil
		for _, f := range d.Avro {
			t.stored.columns = append(t.stored.columns, column{strings.ToLower(f.Name), hiveKind(f.Type)})
		}
	}
	for _, c := range t.stored.columns {
		d.Names = append(d.Names, c.name)
	}
	return d, nil
}

// schema gives the declared columns. Structs and maps are as the last file has
// them, and so are all columns if the metastore keeps none, as for some Avro tables.
func (t definition) schema(ctx context.Context, d declaration, last table.Piece) (*arrow.Schema, error) {
	l, format, err := formatOf(last)
	if err != nil {
		return nil, err
	}
	stored := arrow.NewSchema(nil, nil)
	if l.Format != textFormat {
		if stored, err = columnsOfFile(ctx, format, last); err != nil || len(t.stored.columns) == 0 {
			return stored, err
		}
	}
	var fields []arrow.Field
	for _, c := range t.stored.columns {
		f := arrow.Field{Name: c.name, Type: dataType(c.kind), Nullable: true}
		if at, ok := d.find(c.name, l, stored); ok && f.Type == nil {
			f.Type = stored.Field(at).Type
		} else if f.Type == nil || l.Quote != 0 || l.Format == textFormat && f.Type.ID() == arrow.BINARY {
			f.Type = arrow.BinaryTypes.String
		}
		// A table over CSV has strings whatever they hold.
		if declared := dataType(c.kind); declared == arrow.BinaryTypes.String && l.Quote == 0 {
			f = table.Declare(f, table.DeclaredText)
		}
		fields = append(fields, f)
	}
	return arrow.NewSchema(fields, nil), nil
}
