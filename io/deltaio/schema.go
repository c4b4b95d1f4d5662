package deltaio

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/io/internal/lake"
)

type protocol struct {
	MinReaderVersion int64
	ReaderFeatures   []string
}

const newestReader = 3

// knownFeatures are those that are followed. A column of the variant type is left out.
var knownFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
	"vacuumProtocolCheck", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

func (p *protocol) check() error {
	if p.MinReaderVersion > newestReader {
		return fmt.Errorf("it needs reader version %d, and gradbeam has %d", p.MinReaderVersion, newestReader)
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(knownFeatures, feature) {
			return fmt.Errorf("it needs the reader feature %q, which gradbeam lacks", feature)
		}
	}
	return nil
}

// mapsColumns reports whether the setting for column mapping has any effect.
func (p *protocol) mapsColumns() bool {
	return p.MinReaderVersion == 2 || slices.Contains(p.ReaderFeatures, "columnMapping")
}

type metadata struct {
	ID, SchemaString string
	PartitionColumns []string
	Configuration    map[string]string
}

// A dataType is a name, or an object for a type that holds others.
type dataType struct {
	Type                                     string
	Fields                                   []field
	ElementType, KeyType, ValueType, SQLType *dataType
}

type field struct {
	Name     string
	Type     dataType
	Metadata struct {
		ID           int    `json:"delta.columnMapping.id"`
		PhysicalName string `json:"delta.columnMapping.physicalName"`
	}
}

func (t *dataType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Type)
	}
	type object dataType
	return json.Unmarshal(text, (*object)(t))
}

// typeNames has the types that package lake knows by other names.
var typeNames = map[string]string{
	"integer": "int", "timestamp": "timestamptz", "timestamp_ntz": "timestamp", "void": "unknown", "array": lake.List,
	"char": "string", "varchar": "string",
}

func (m *metadata) columns(p *protocol) ([]lake.Column, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	var top dataType
	if err := json.Unmarshal([]byte(m.SchemaString), &top); err != nil {
		return nil, fmt.Errorf("its schema is damaged: %w", err)
	}
	mode := strings.ToLower(m.Configuration["delta.columnMapping.mode"])
	if !p.mapsColumns() || mode == "none" {
		mode = ""
	} else if mode != "" && mode != "name" && mode != "id" {
		return nil, fmt.Errorf("it needs the column mapping mode %q, which gradbeam lacks", mode)
	}
	columns := top.column(mode).Members
	for _, name := range m.PartitionColumns {
		at := slices.IndexFunc(columns, func(c lake.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return nil, fmt.Errorf("its schema lacks the partition column %q", name)
		}
		columns[at].Partition = true
	}
	return columns, nil
}

func (t *dataType) column(mode string) lake.Column {
	if t.SQLType != nil { // a type of the user's, such as Spark ML's vector
		return t.SQLType.column(mode)
	}
	bare, _, _ := strings.Cut(t.Type, "(")
	c := lake.Column{Type: cmp.Or(typeNames[bare], t.Type)}
	for _, inner := range []*dataType{t.ElementType, t.KeyType, t.ValueType} {
		if inner != nil {
			c.Members = append(c.Members, inner.column(mode))
		}
	}
	for _, f := range t.Fields {
		member := f.Type.column(mode)
		member.Name, member.Stored = f.Name, []string{f.Name}
		if mode != "" {
			member.Stored[0] = cmp.Or(f.Metadata.PhysicalName, f.Name)
		}
		if mode == "id" {
			member.ID = f.Metadata.ID
		}
		c.Members = append(c.Members, member)
	}
	return c
}
