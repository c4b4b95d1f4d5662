package icebergio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	newestFormat     = 3
	maxMetadataBytes = 256 << 20
	// noSnapshot is the id that a table has before its first write.
	noSnapshot = -1
)

type metadata struct {
	FormatVersion int    `json:"format-version"`
	UUID          string `json:"table-uuid"`
	Location      string
	Properties    map[string]string

	Schemas  []dataType
	SchemaID int    `json:"current-schema-id"`
	Specs    []spec `json:"partition-specs"`
	SpecID   int    `json:"default-spec-id"`
	// Version 1 may have only these.
	Schema *dataType
	Spec   []partitionField `json:"partition-spec"`

	SnapshotID *int64 `json:"current-snapshot-id"`
	Snapshots  []snapshot
	History    []snapshot `json:"snapshot-log"`
	Refs       map[string]snapshot
}

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	Time         int64  `json:"timestamp-ms"`
	SchemaID     *int   `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	Manifests    []string
	Summary      map[string]string
	KeyID        string `json:"key-id"`
	Type         string // of a reference: a branch or a tag
}

type spec struct {
	ID     int `json:"spec-id"`
	Fields []partitionField
}

type partitionField struct {
	Name, Transform string
	SourceID        int `json:"source-id"`
}

var metadataName = regexp.MustCompile(`^(?:v(\d+)|(\d+)-.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// latestMetadata reads the file with the highest number. A hint at it may lag behind, so none is asked.
func latestMetadata(ctx context.Context, root string) (*metadata, error) {
	dir, byNumber, latest := storage.Join(root, logName), map[int][]string{}, -1
	_, err := storage.HasChild(ctx, dir, func(name string) bool {
		if m := metadataName.FindStringSubmatch(name); m != nil {
			number, _ := strconv.Atoi(m[1] + m[2])
			byNumber[number], latest = append(byNumber[number], name), max(latest, number)
		}
		return false
	})
	if err != nil {
		return nil, err
	}
	// A failed commit leaves a second file of the last number, and a table that was made again a second of the first.
	for _, rivals := range [][]string{byNumber[latest], byNumber[0]} {
		if slices.Sort(rivals); len(rivals) > 1 {
			return nil, fmt.Errorf("%s holds both %s and %s, and only the table's catalogue knows which counts; "+
				"read the table through it, or name the current metadata file in `data.path`", dir, rivals[0], rivals[1])
		}
	}
	if latest < 0 {
		return nil, fmt.Errorf("%s holds no metadata file", dir)
	}
	return readMetadata(ctx, storage.Join(dir, byNumber[latest][0]))
}

func readMetadata(ctx context.Context, path string) (*metadata, error) {
	file, err := stream.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := new(metadata)
	if err := decodeJSON(file, m); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return m, nil
}

func decodeJSON(r io.Reader, into any) error {
	data, err := io.ReadAll(io.LimitReader(r, maxMetadataBytes+1))
	if len(data) > maxMetadataBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB", maxMetadataBytes>>20)
	}
	return cmp.Or(err, json.Unmarshal(data, into))
}

// scanOf prepares to read the snapshot that data.snapshot names. folder, if set, is where the table was found.
func (m *metadata) scanOf(wanted, folder string) (*scan, error) {
	if m.FormatVersion < 1 || m.FormatVersion > newestFormat {
		return nil, fmt.Errorf("it has the format-version %d, and gradbeam reads 1 to %d", m.FormatVersion, newestFormat)
	}
	if m.Schemas == nil && m.Schema != nil {
		m.Schemas, m.SchemaID = []dataType{*m.Schema}, m.Schema.SchemaID
	}
	if m.Specs == nil {
		m.Specs = []spec{{ID: m.SpecID, Fields: m.Spec}}
	}
	chosen, schemaID, err := m.pick(wanted)
	if err != nil {
		return nil, err
	}
	if chosen.KeyID != "" || m.Properties["encryption.key-id"] != "" {
		return nil, errors.New("it needs table encryption, which gradbeam lacks")
	}
	home := storage.Join(lake.StoragePath(m.Location))
	t := &lake.Table{ID: cmp.Or(m.UUID, home), Root: cmp.Or(folder, home), Home: home, FilesFirst: true, Version: strconv.FormatInt(chosen.ID, 10)}
	t.Repartitioned = len(m.Specs) > 1
	if chosen.SchemaID == nil || *chosen.SchemaID != schemaID { // the columns have changed since it was written
		t.Version += "/" + strconv.Itoa(schemaID)
	}
	t.Columns, err = m.columns(schemaID)
	return &scan{metadata: m, snapshot: chosen, table: t}, err
}

// pick takes an id with or without /SCHEMA, a time, a branch or a tag. The head of a
// branch has today's columns, and any other snapshot those that it was written with.
func (m *metadata) pick(wanted string) (_ snapshot, schemaID int, _ error) {
	number, schema, hasSchema := strings.Cut(wanted, "/")
	id, notNumber := strconv.ParseInt(number, 10, 64)
	moment, isTime := where.ParseTime(wanted)
	ref, isRef := m.Refs[wanted]
	isHead := wanted == "" || ref.Type == "branch"
	switch {
	case wanted == "":
		id = *cmp.Or(m.SnapshotID, new(int64(noSnapshot)))
	case isRef:
		id, hasSchema = ref.ID, false
	case isTime:
		if id = m.currentAt(moment); id == noSnapshot {
			return snapshot{}, 0, fmt.Errorf("`data.snapshot` is %s, and it has no snapshot that old", wanted)
		}
	case notNumber != nil:
		return snapshot{}, 0, fmt.Errorf("`data.snapshot` is %q; give a snapshot's id, a branch, a tag, or a time such as 2026-03-01T12:00:00Z", wanted)
	}
	chosen := snapshot{ID: id}
	if at := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == id }); at >= 0 {
		chosen = m.Snapshots[at]
	} else if id != noSnapshot {
		return chosen, 0, fmt.Errorf("it has no snapshot %d, which may have expired", id)
	}
	switch {
	case hasSchema:
		schemaID, err := strconv.Atoi(schema)
		return chosen, schemaID, err
	case isHead || chosen.SchemaID == nil:
		return chosen, m.SchemaID, nil
	}
	return chosen, *chosen.SchemaID, nil
}

func (m *metadata) currentAt(moment time.Time) int64 {
	for _, s := range slices.Backward(m.History) {
		if s.Time <= moment.UnixMilli() {
			return s.ID
		}
	}
	return noSnapshot
}

func (m *metadata) spec(id int) ([]partitionField, bool) {
	at := slices.IndexFunc(m.Specs, func(s spec) bool { return s.ID == id })
	if at < 0 {
		return nil, false
	}
	return m.Specs[at].Fields, true
}
