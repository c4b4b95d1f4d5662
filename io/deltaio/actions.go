package deltaio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/storage"
)

const maxActionBytes = 64 << 20

// An action is a line of a commit, or a row of a checkpoint. At most one field is set.
type action struct {
	Add, Remove, Sidecar *fileAction
	Metadata             *metadata `json:"metaData"`
	Protocol             *protocol
	CommitInfo           *struct{ Timestamp, InCommitTimestamp int64 }
}

type fileAction struct {
	Path            string // a URI
	Size            int64
	PartitionValues map[string]*string
	Stats           string
	DeletionVector  *vector
}

// readActions visits the actions of these kinds in a commit or in a file of a checkpoint, and perhaps others.
func readActions(ctx context.Context, path string, kinds []string, visit func(action) error) error {
	if strings.HasSuffix(path, ".json") {
		if slices.Contains(kinds, "add") {
			kinds = nil // a line that is passed over could be a damaged one
		}
		return readJSON(ctx, path, kinds, visit)
	}
	return lake.Records(ctx, fileFormat, path, kinds, func(row lake.Cell) error {
		return visit(action{
			Add: fileIn(row.Field("add")), Sidecar: fileIn(row.Field("sidecar")),
			Metadata: metadataIn(row.Field("metaData")), Protocol: protocolIn(row.Field("protocol")),
		})
	})
}

// readJSON checks every line if kinds is nil.
func readJSON(ctx context.Context, path string, kinds []string, visit func(action) error) error {
	file, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, min(file.Size()+1, 256<<10)), maxActionBytes)
	actions := 0
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		actions++
		if kinds != nil && !slices.ContainsFunc(kinds, func(kind string) bool { return bytes.Contains(line, []byte(`"`+kind+`"`)) }) {
			continue
		}
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return fmt.Errorf("%s is damaged: line %d: %w", path, number, err)
		}
		if err := visit(a); err != nil {
			return err
		}
	}
	switch {
	case lines.Err() != nil:
		return fmt.Errorf("cannot read %s, whose lines may have up to %d MiB: %w", path, maxActionBytes>>20, lines.Err())
	case actions == 0:
		return fmt.Errorf("%s is damaged: it is empty", path)
	}
	return context.Cause(ctx)
}

func fileIn(c lake.Cell) *fileAction {
	if c.IsNull() {
		return nil
	}
	f := &fileAction{
		Path: c.Field("path").Text(), Size: c.Field("size").Int(), Stats: c.Field("stats").Text(),
		PartitionValues: map[string]*string{},
	}
	for entry := range c.Field("partitionValues").Items() {
		f.PartitionValues[entry.Member(0).Text()] = entry.Member(1).Value()
	}
	if v := c.Field("deletionVector"); v.Field("storageType").Text() != "" {
		f.DeletionVector = &vector{
			StorageType: v.Field("storageType").Text(), PathOrInlineDv: v.Field("pathOrInlineDv").Text(),
			Offset: v.Field("offset").Int(), SizeInBytes: v.Field("sizeInBytes").Int(), Cardinality: v.Field("cardinality").Int(),
		}
	}
	return f
}

func metadataIn(c lake.Cell) *metadata {
	if c.IsNull() {
		return nil
	}
	m := &metadata{
		ID: c.Field("id").Text(), SchemaString: c.Field("schemaString").Text(),
		PartitionColumns: textsIn(c.Field("partitionColumns")), Configuration: map[string]string{},
	}
	for entry := range c.Field("configuration").Items() {
		m.Configuration[entry.Member(0).Text()] = entry.Member(1).Text()
	}
	return m
}

func protocolIn(c lake.Cell) *protocol {
	if c.IsNull() {
		return nil
	}
	return &protocol{MinReaderVersion: c.Field("minReaderVersion").Int(), ReaderFeatures: textsIn(c.Field("readerFeatures"))}
}

func textsIn(list lake.Cell) (texts []string) {
	for item := range list.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}
