package hiveio

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A serde is how Hive reads the files of one of our formats.
type serde struct {
	storedAs string
	header   bool // the first line names the columns, and every column is text
	json     bool // times and bytes are text, and a map is a list of pairs
}

var serdes = map[string]serde{
	"parquet": {storedAs: "STORED AS PARQUET"},
	"jsonl":   {storedAs: "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE", json: true},
	"csv":     {storedAs: "ROW FORMAT SERDE '" + openCSVSerde + "'\nSTORED AS TEXTFILE", header: true},
}

// CreateStatement returns the statement that makes a folder of parts, written in
// the format csv, jsonl or parquet, into a table. name may be DB.TABLE. For a
// folder that is partitioned by some of the columns, a second statement follows, which finds the partitions.
func CreateStatement(name, location, format string, schema *arrow.Schema, partitionBy ...string) (string, error) {
	stored, ok := serdes[format]
	if !ok {
		return "", fmt.Errorf("%s files cannot be a Hive table; write parquet", format)
	}
	columns := make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		t, err := typeName(field.Type, stored)
		if err != nil {
			return "", fmt.Errorf("column %q: %w", field.Name, err)
		}
		columns[i] = "  " + identifier(field.Name) + " " + t
	}
	var keys []string
	for _, key := range partitionBy {
		if at, ok := table.FindColumn(schema, key); ok {
			keys, columns[at] = append(keys, strings.TrimSpace(columns[at])), ""
		}
	}
	columns = slices.DeleteFunc(columns, func(column string) bool { return column == "" })
	name = qualified(strings.SplitN(name, ".", 2)...)
	repair := ""
	if len(keys) > 0 {
		stored.storedAs, repair = "PARTITIONED BY ("+strings.Join(keys, ", ")+")\n"+stored.storedAs, "\nMSCK REPAIR TABLE "+name+";"
	}
	if storage.IsLocal(location) && !strings.Contains(location, "://") {
		location = "file://" + location
	}
	statement := fmt.Sprintf("CREATE EXTERNAL TABLE %s (\n%s\n)\n%s\nLOCATION '%s'", name,
		strings.Join(columns, ",\n"), stored.storedAs, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(location))
	if stored.header {
		statement += "\nTBLPROPERTIES ('" + skipHeaderKey + "'='1')"
	}
	return statement + ";" + repair, nil
}

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func qualified(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = identifier(name)
	}
	return strings.Join(quoted, ".")
}

var typeNames = map[arrow.Type]string{
	arrow.BOOL: "BOOLEAN", arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INT", arrow.INT64: "BIGINT",
	arrow.UINT8: "SMALLINT", arrow.UINT16: "INT", arrow.UINT32: "BIGINT", arrow.UINT64: "DECIMAL(20,0)",
	arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE", arrow.DATE32: "DATE", arrow.DATE64: "DATE", arrow.TIMESTAMP: "TIMESTAMP",
	arrow.STRING: "STRING", arrow.LARGE_STRING: "STRING", arrow.STRING_VIEW: "STRING", arrow.NULL: "STRING",
	arrow.BINARY: "BINARY", arrow.LARGE_BINARY: "BINARY", arrow.BINARY_VIEW: "BINARY", arrow.FIXED_SIZE_BINARY: "BINARY",
}

func typeName(t arrow.DataType, stored serde) (string, error) {
	if stored.header {
		return "STRING", nil // its SerDe gives nothing else
	}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return typeName(t.ValueType, stored)
	case arrow.ExtensionType:
		return typeName(t.StorageType(), stored)
	case arrow.DecimalType:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.GetPrecision(), t.GetScale()), nil
	case arrow.NestedType:
		return nestedTypeName(t, stored)
	}
	switch name, ok := typeNames[t.ID()]; {
	case stored.json && (!ok || name == "TIMESTAMP" || name == "BINARY"):
		return "STRING", nil // ISO 8601 and base64, which the SerDe does not read
	case ok:
		return name, nil
	}
	return "", fmt.Errorf("%s is not a type that Hive has", t)
}

func nestedTypeName(t arrow.NestedType, stored serde) (string, error) {
	kind, fields := "ARRAY", t.Fields()
	if m, ok := t.(*arrow.MapType); ok && !stored.json {
		kind, fields = "MAP", []arrow.Field{m.KeyField(), m.ItemField()}
	} else if t.ID() == arrow.STRUCT {
		kind = "STRUCT"
	}
	parts := make([]string, len(fields))
	for i, field := range fields {
		name, err := typeName(field.Type, stored)
		if err != nil {
			return "", err
		}
		if parts[i] = name; kind == "STRUCT" {
			parts[i] = identifier(field.Name) + ":" + name
		}
	}
	return kind + "<" + strings.Join(parts, ",") + ">", nil
}
