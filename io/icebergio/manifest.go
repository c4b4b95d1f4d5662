package icebergio

import (
	"context"
	"fmt"
	"strconv"

	"github.com/gradbeam/gradbeam/io/internal/lake"
)

const manifestFormat = "avro"

// What a manifest or a file holds.
const (
	dataContent = iota
	positionContent
	equalityContent
)

const deletedStatus = 2

// A manifest is a row of a manifest list.
type manifest struct {
	path       string
	specID     int
	hasDeletes bool
	sequence   int64
	live       int64 // how many files it lists as added or existing, or -1
}

// An entry is a live file of a manifest.
type entry struct {
	lake.Cell // the data_file
	path      string
	sequence  int64
	specID    int
	spec      []partitionField
}

func (s *scan) manifests(ctx context.Context) (all []manifest, _ error) {
	for _, path := range s.snapshot.Manifests { // before there were lists
		all = append(all, manifest{path: path, specID: s.SpecID, live: -1})
	}
	if s.snapshot.ID == noSnapshot || s.snapshot.Manifests != nil {
		return all, nil
	}
	if s.snapshot.ManifestList == "" {
		return nil, fmt.Errorf("the metadata of %s is damaged: snapshot %d has no manifest-list", s.table.Root, s.snapshot.ID)
	}
	list, err := s.table.Locate(s.snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	columns := []string{
		"manifest_path", "partition_spec_id", "content", "sequence_number",
		"added_files_count", "existing_files_count", "added_data_files_count", "existing_data_files_count",
	}
	err = lake.Records(ctx, manifestFormat, list, columns, func(row lake.Cell) error {
		m := manifest{
			path: row.Field("manifest_path").Text(), specID: int(row.Field("partition_spec_id").Int()),
			hasDeletes: row.Field("content").Int() != dataContent, sequence: row.Field("sequence_number").Int(), live: -1,
		}
		for _, suffix := range []string{"_files_count", "_data_files_count"} { // Java's name, until version 1.4
			if added, existing := row.Field("added"+suffix), row.Field("existing"+suffix); !added.IsNull() && !existing.IsNull() {
				m.live = added.Int() + existing.Int()
			}
		}
		if m.path == "" {
			return fmt.Errorf("%s is damaged: a row names no manifest", list)
		}
		all = append(all, m)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, s.checkTotals(list, all)
}

// checkTotals finds a list that has lost its last blocks, which Avro cannot tell.
func (s *scan) checkTotals(list string, all []manifest) error {
	listed := map[string]int64{}
	for _, m := range all {
		switch {
		case m.live < 0:
			return nil
		case m.hasDeletes:
			listed["total-delete-files"] += m.live
		default:
			listed["total-data-files"] += m.live
		}
	}
	for _, key := range []string{"total-data-files", "total-delete-files"} {
		if total, _ := strconv.ParseInt(s.snapshot.Summary[key], 10, 64); listed[key] < total {
			return fmt.Errorf("%s is damaged: its manifests have %d files, and the snapshot's %s is %d", list, listed[key], key, total)
		}
	}
	return nil
}

// entries visits a manifest's live files.
func (s *scan) entries(ctx context.Context, m manifest, visit func(entry) error) error {
	path, err := s.table.Locate(m.path)
	if err != nil {
		return err
	}
	spec, known := s.spec(m.specID)
	if !known {
		return fmt.Errorf("%s has the partition spec %d, which the table's metadata lacks", path, m.specID)
	}
	var live int64
	err = lake.Records(ctx, manifestFormat, path, []string{"status", "sequence_number", "data_file"}, func(row lake.Cell) (err error) {
		if row.Field("status").Int() == deletedStatus {
			return nil
		}
		live++
		e := entry{Cell: row.Field("data_file"), sequence: m.sequence, specID: m.specID, spec: spec}
		if own := row.Field("sequence_number"); !own.IsNull() {
			e.sequence = own.Int()
		}
		switch stated := e.Field("file_path").Text(); {
		case stated == "", m.hasDeletes == (e.Field("content").Int() == dataContent):
			return fmt.Errorf("%s is damaged: entry %d is no file of the kind that it lists", path, live)
		case len(e.Field("key_metadata").Bytes()) > 0:
			return fmt.Errorf("%s needs table encryption, which gradbeam lacks", stated)
		default:
			if e.path, err = s.table.Locate(stated); err != nil {
				return err
			}
		}
		return visit(e)
	})
	if err == nil && m.live >= 0 && live != m.live {
		return fmt.Errorf("%s is damaged: it has %d live files, and its list counts %d", path, live, m.live)
	}
	return err
}

// statistic returns what one of a file's maps says of a column.
func (e entry) statistic(name string, id int) lake.Cell {
	for pair := range e.Field(name).Items() {
		if pair.Member(0).Int() == int64(id) {
			return pair.Member(1)
		}
	}
	return lake.Cell{}
}

// partition names the file's partition, and its spec.
func (e entry) partition() string {
	name := strconv.Itoa(e.specID)
	for i := range e.spec {
		if value := e.Field("partition").Member(i); value.IsNull() {
			name += "/"
		} else {
			name += "/" + strconv.Quote(value.Text())
		}
	}
	return name
}
