package hiveio

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A declaration is what a table says of its columns. It is the detail of a plan.
type declaration struct {
	// Names are all the columns in order, whichever are needed.
	Names []string
	// Avro is the table's own schema, against which each file's is resolved.
	Avro []avroField `json:",omitempty"`
}

type avroField struct {
	Name    string          `json:"name"`
	Type    json.RawMessage `json:"type"`
	Aliases []string        `json:"aliases,omitempty"`
	Default json.RawMessage `json:"default,omitempty"`
}

// avroFields returns those of the table's Avro schema, if it has one.
func (t definition) avroFields(ctx context.Context) ([]avroField, error) {
	const literalKey, urlKey, unset = "avro.schema.literal", "avro.schema.url", "none"
	key, text := literalKey, []byte(t.stored.settings[literalKey])
	if len(text) == 0 || string(text) == unset {
		location := t.stored.settings[urlKey]
		if location == "" || location == unset {
			return nil, nil
		}
		var err error
		if text, err = storage.ReadFile(ctx, onStoreOf(t.stored.location, location)); err != nil {
			return nil, fmt.Errorf("cannot read the table's %s; set %s instead: %w", urlKey, literalKey, err)
		}
		key = urlKey
	}
	var record struct{ Fields []avroField }
	if err := json.Unmarshal(text, &record); err != nil {
		return nil, fmt.Errorf("the table's %s is no Avro schema: %w", key, err)
	}
	return record.Fields, nil
}

// onStoreOf completes a path that names no store, or no namenode, from the table's folder.
func onStoreOf(folder, path string) string {
	scheme, rest, remote := strings.Cut(folder, "://")
	bare := strings.TrimPrefix(path, scheme+"://")
	if !remote || !strings.HasPrefix(bare, "/") {
		return lake.StoragePath(path)
	}
	host, _, _ := strings.Cut(rest, "/")
	return lake.StoragePath(scheme + "://" + host + bare)
}

// avroKinds gives Hive's names for Avro's types, the logical ones included.
var avroKinds = map[string]string{
	"boolean": "boolean", "int": "int", "long": "bigint", "float": "float", "double": "double", "bytes": "binary", "fixed": "binary",
	"string": "string", "enum": "string", "date": "date", "timestamp-millis": "timestamp", "timestamp-micros": "timestamp",
}

// hiveKind names an Avro type as Hive does, if it is a scalar or an array of one.
func hiveKind(avro json.RawMessage) string {
	var name string
	var branches []json.RawMessage
	var object struct {
		Type, LogicalType string
		Precision, Scale  int
		Items             json.RawMessage
	}
	switch {
	case json.Unmarshal(avro, &name) == nil:
		return avroKinds[name]
	case json.Unmarshal(avro, &branches) == nil:
		branches = slices.DeleteFunc(branches, func(b json.RawMessage) bool { return string(b) == `"null"` })
		if len(branches) == 1 {
			return hiveKind(branches[0])
		}
	case json.Unmarshal(avro, &object) != nil:
	case object.LogicalType == "decimal":
		return fmt.Sprintf("decimal(%d,%d)", object.Precision, object.Scale)
	case object.Type == "array":
		return "array<" + hiveKind(object.Items) + ">"
	default:
		return cmp.Or(avroKinds[object.LogicalType], avroKinds[object.Type])
	}
	return ""
}

// find returns the column of a file that holds one of the table's.
func (d declaration) find(name string, l layout, file *arrow.Schema) (at int, ok bool) {
	// Hive once wrote ORC files with no names but these.
	if l.ByPosition || l.Format == orcFormat && file.NumFields() > 0 && file.Field(0).Name == "_col0" {
		at = slices.Index(d.Names, name)
		return at, at >= 0 && at < file.NumFields()
	}
	for _, name := range append([]string{name}, d.avroField(name, l).Aliases...) {
		if at, ok = table.FindColumn(file, name); ok {
			break
		}
	}
	return at, ok
}

func (d declaration) avroField(name string, l layout) avroField {
	at := slices.IndexFunc(d.Avro, func(f avroField) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 || l.Format != avroFormat {
		return avroField{}
	}
	return d.Avro[at]
}

// defaults returns n cells for a column that a file lacks.
func (f avroField) defaults(t arrow.DataType, n int) (arrow.Array, error) {
	if len(f.Default) == 0 || string(f.Default) == "null" {
		return array.MakeArrayOfNull(memory.DefaultAllocator, t, n), nil
	}
	value := string(f.Default)
	if t.ID() == arrow.TIMESTAMP && strings.Contains(string(f.Type), "millis") {
		value += "000"
	}
	if t.ID() == arrow.MAP && strings.Join(strings.Fields(value), "") == "{}" {
		value = "[]"
	}
	list := "[" + strings.Repeat(","+value, n)[1:] + "]"
	cells, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(list))
	// Avro spells bytes, and so decimals, as no other JSON does.
	if err != nil || t.ID() == arrow.BINARY || arrow.IsDecimal(t.ID()) {
		return nil, fmt.Errorf("it lacks column %q, whose default in the table's Avro schema, %.40s, cannot be read as %s", f.Name, f.Default, t)
	}
	return cells, nil
}
