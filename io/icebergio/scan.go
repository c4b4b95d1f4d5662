package icebergio

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
)

const manifestsAtOnce = 8

// A scan lists the live files of one snapshot, each with the deletes that apply to it.
type scan struct {
	*metadata
	snapshot snapshot
	table    *lake.Table

	// Deletes of positions are by the data file that they name, or else by their partition.
	byFile, byPartition map[string][]deleteFile
	// equalities are by their partition, which is "" for all.
	equalities map[string][]lake.Dated
}

type deleteFile struct {
	lake.Delete
	sequence int64
	// A file of positions names no path outside these, as they are written. Either is "" if it is not known.
	first, last string
}

func (s *scan) replay(ctx context.Context, visit func(lake.File) error) error {
	manifests, err := s.manifests(ctx)
	if err != nil {
		return err
	}
	s.byFile, s.byPartition = map[string][]deleteFile{}, map[string][]deleteFile{}
	s.equalities = map[string][]lake.Dated{}
	deletes := slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool { return !m.hasDeletes })
	if err := s.eachEntry(ctx, deletes, s.addDelete); err != nil {
		return err
	}
	for partition, deletes := range s.equalities {
		s.table.SetEqualities(partition, deletes)
	}
	slices.SortFunc(s.table.Keys, func(a, b lake.Column) int { return a.ID - b.ID })
	data := slices.DeleteFunc(manifests, func(m manifest) bool { return m.hasDeletes })
	return s.eachEntry(ctx, data, func(e entry) error { return visit(s.describe(e)) })
}

// eachEntry reads manifests side by side, and visits one entry at a time.
func (s *scan) eachEntry(ctx context.Context, manifests []manifest, visit func(entry) error) error {
	var turn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(manifestsAtOnce)
	for _, m := range manifests {
		group.Go(func() error {
			return s.entries(ctx, m, func(e entry) error {
				turn.Lock()
				defer turn.Unlock()
				return visit(e)
			})
		})
	}
	return group.Wait()
}

func (s *scan) addDelete(e entry) error {
	d := deleteFile{Delete: lake.Delete{Path: e.path, Format: e.format(), Count: e.Field("record_count").Int()}, sequence: e.sequence}
	target, partition := e.Field("referenced_data_file").Text(), e.partition()
	switch content := e.Field("content").Int(); {
	case content == equalityContent:
		var err error
		if d.KeyIDs, err = s.keysOf(e); err != nil {
			return err
		}
		if !slices.ContainsFunc(e.spec, func(f partitionField) bool { return f.Transform != "void" }) {
			partition = ""
		}
		s.equalities[partition] = append(s.equalities[partition], lake.Dated{Delete: d.Delete, Sequence: d.sequence})
		return nil
	case content != positionContent:
		return fmt.Errorf("%s has the content type %d, which gradbeam does not know", e.path, content)
	case d.Format == "puffin":
		d.Format, d.Offset = "", e.Field("content_offset").Int()
	default:
		d.first, d.last = string(e.statistic("lower_bounds", lake.PathID).Bytes()), string(e.statistic("upper_bounds", lake.PathID).Bytes())
		if d.first == d.last {
			target = cmp.Or(target, d.first)
		}
	}
	switch {
	case target != "":
		s.byFile[target] = append(s.byFile[target], d)
	case d.Format == "":
		return fmt.Errorf("the manifest that lists the deletion vectors %s is damaged: it names no data file", e.path)
	default:
		s.byPartition[partition] = append(s.byPartition[partition], d)
	}
	return nil
}

// keysOf returns the ids that an equality delete compares, and notes their columns.
func (s *scan) keysOf(e entry) (ids []int, _ error) {
	for item := range e.Field("equality_ids").Items() {
		id := int(item.Int())
		if ids = append(ids, id); slices.ContainsFunc(s.table.Keys, func(c lake.Column) bool { return c.ID == id }) {
			continue
		}
		c, ok := s.columnWithID(id)
		if !ok {
			return nil, fmt.Errorf("%s needs equality deletes on a nested field (id %d), which gradbeam lacks", e.path, id)
		}
		s.table.Keys = append(s.table.Keys, c)
	}
	if ids == nil {
		return nil, fmt.Errorf("the manifest that lists the equality deletes %s is damaged: it names no column", e.path)
	}
	return ids, nil
}

func (e entry) format() string { return strings.ToLower(e.Field("file_format").Text()) }

func (s *scan) describe(e entry) lake.File {
	file := lake.File{Path: e.path, Size: e.Field("file_size_in_bytes").Int(), Bounds: e.bounds, Outdated: e.specID != s.SpecID}
	file.Reading = lake.Reading{Format: e.format(), Partition: e.partition(), Values: map[string]*string{}}
	file.Deletes, file.Equalities = s.positionsOf(e, file.Partition), s.table.EqualitiesAfter(e.sequence, file.Partition, "")
	var folder string
	for i, f := range e.spec {
		at := slices.IndexFunc(s.table.Columns, func(c lake.Column) bool { return c.ID == f.SourceID })
		if f.Transform != identity || at < 0 {
			continue
		}
		// Imported files lack such columns. Bytes have no text, so they are read from the file.
		c, value := s.table.Columns[at], e.Field("partition").Member(i)
		if c.Type != "binary" && c.Type != "uuid" {
			file.Values[c.Key()] = value.Value()
		}
		folder = path.Join(folder, folders.Name(c.Name, value.Text()))
	}
	if folder != "" {
		file.Folders = []string{folder, "data/" + folder}
	}
	return file
}

// positionsOf gives the deletes of positions that are no older than a file, and may name it.
func (s *scan) positionsOf(e entry, partition string) (deletes []lake.Delete) {
	stated := e.Field("file_path").Text()
	for _, d := range slices.Concat(s.byFile[stated], s.byPartition[partition]) {
		switch {
		case d.sequence < e.sequence:
		case stated < d.first, d.last != "" && stated > d.last && !strings.HasPrefix(stated, d.last):
		default:
			deletes = append(deletes, d.Delete)
		}
	}
	if slices.ContainsFunc(deletes, func(d lake.Delete) bool { return d.Format == "" }) { // a vector has all the positions
		deletes = slices.DeleteFunc(deletes, func(d lake.Delete) bool { return d.Format != "" })
	}
	slices.SortFunc(deletes, func(a, b lake.Delete) int { return strings.Compare(a.Path, b.Path) })
	return deletes
}

func (e entry) bounds(c lake.Column, t arrow.DataType) (b where.Bounds) {
	if nulls := e.statistic("null_value_counts", c.ID); !nulls.IsNull() {
		b.NoNulls, b.AllNull = nulls.Int() == 0, nulls.Int() == e.Field("record_count").Int()
	}
	b.Min = typed.BoundText(t, e.statistic("lower_bounds", c.ID).Bytes())
	b.Max = typed.BoundText(t, e.statistic("upper_bounds", c.ID).Bytes())
	return b
}
