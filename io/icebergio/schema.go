package icebergio

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/io/internal/lake"
)

const identity = "identity"

// A dataType is a name, or an object for a type that holds others. A schema is a struct.
type dataType struct {
	Type                string
	SchemaID            int `json:"schema-id"`
	Fields              []field
	Element, Key, Value *dataType
}

type field struct {
	ID      int
	Name    string
	Type    dataType
	Default json.RawMessage `json:"initial-default"`
}

func (t *dataType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Type)
	}
	type object dataType
	return json.Unmarshal(text, (*object)(t))
}

// A mappedField gives the names that a field has in imported files, which do not number theirs.
type mappedField struct {
	ID     int `json:"field-id"`
	Names  []string
	Fields []mappedField
}

func (m *metadata) storedNames() (map[int][]string, error) {
	const key = "schema.name-mapping.default"
	var fields []mappedField
	if text := m.Properties[key]; text != "" {
		if err := json.Unmarshal([]byte(text), &fields); err != nil {
			return nil, fmt.Errorf("its %s is damaged: %w", key, err)
		}
	}
	names := map[int][]string{}
	for ; len(fields) > 0; fields = append(fields[1:], fields[0].Fields...) {
		names[fields[0].ID] = fields[0].Names
	}
	return names, nil
}

func (m *metadata) columns(schemaID int) ([]lake.Column, error) {
	at := slices.IndexFunc(m.Schemas, func(s dataType) bool { return s.SchemaID == schemaID })
	if at < 0 {
		return nil, fmt.Errorf("it has no schema %d", schemaID)
	}
	names, err := m.storedNames()
	columns := m.Schemas[at].column(names).Members
	partitioning, _ := m.spec(m.SpecID)
	for i, c := range columns {
		columns[i].Partition = slices.ContainsFunc(partitioning, func(f partitionField) bool { return f.SourceID == c.ID && f.Transform == identity })
	}
	return columns, err
}

// columnWithID looks in today's schema, and then in the others for a column that was dropped.
func (m *metadata) columnWithID(id int) (lake.Column, bool) {
	schemaIDs := []int{m.SchemaID}
	for _, s := range slices.Backward(m.Schemas) {
		schemaIDs = append(schemaIDs, s.SchemaID)
	}
	for _, schemaID := range schemaIDs {
		columns, _ := m.columns(schemaID) // The scan has seen what can fail.
		if at := slices.IndexFunc(columns, func(c lake.Column) bool { return c.ID == id }); at >= 0 {
			return columns[at], true
		}
	}
	return lake.Column{}, false
}

func (t *dataType) column(names map[int][]string) lake.Column {
	c := lake.Column{Type: t.Type}
	if strings.HasPrefix(t.Type, "fixed") {
		c.Type = "binary"
	}
	for _, inner := range []*dataType{t.Element, t.Key, t.Value} {
		if inner != nil {
			c.Members = append(c.Members, inner.column(names))
		}
	}
	for _, f := range t.Fields {
		member := f.Type.column(names)
		member.Name, member.ID, member.Stored, member.Default = f.Name, f.ID, names[f.ID], f.defaultText(member.Type)
		if len(names) == 0 {
			member.Stored = []string{f.Name}
		}
		c.Members = append(c.Members, member)
	}
	return c
}

func (f field) defaultText(kind string) *string {
	var text *string
	if len(f.Default) > 0 && json.Unmarshal(f.Default, &text) != nil {
		return new(string(f.Default))
	}
	if text != nil && kind == "binary" {
		raw, _ := hex.DecodeString(*text)
		return new(string(raw))
	}
	return text
}
