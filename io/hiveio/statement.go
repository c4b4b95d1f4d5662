package hiveio

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/storage"
)

var storedAs = map[string]string{
	"parquet": "STORED AS PARQUET",
	"jsonl":   "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE",
	"csv":     "ROW FORMAT SERDE '" + openCSVSerde + "'\nSTORED AS TEXTFILE",
}

// CreateStatement returns the statement that makes a folder of parts, written in
// the format csv, jsonl or parquet, into a table. name may be DB.TABLE.
func CreateStatement(name, location, format string, schema *arrow.Schema) (string, error) {
	stored, ok := storedAs[format]
	if !ok {
		return "", fmt.Errorf("%s files cannot be a Hive table; write parquet", format)
	}
	columns := make([]string, schema.NumFields())
	for i, field := range schema.Fields() {
		t, err := typeName(field.Type, format)
		if err != nil {
			return "", fmt.Errorf("column %q: %w", field.Name, err)
		}
		columns[i] = "  " + identifier(field.Name) + " " + t
	}
	if storage.IsLocal(location) && !strings.Contains(location, "://") {
		location = "file://" + location
	}
	statement := fmt.Sprintf("CREATE EXTERNAL TABLE %s (\n%s\n)\n%s\nLOCATION '%s'", qualified(strings.SplitN(name, ".", 2)...),
		strings.Join(columns, ",\n"), stored, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(location))
	if format == "csv" {
		statement += "\nTBLPROPERTIES ('" + skipHeaderKey + "'='1')"
	}
	return statement + ";", nil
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

func typeName(t arrow.DataType, format string) (string, error) {
	if format == "csv" {
		return "STRING", nil // its SerDe gives nothing else
	}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return typeName(t.ValueType, format)
	case arrow.ExtensionType:
		return typeName(t.StorageType(), format)
	case arrow.DecimalType:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.GetPrecision(), t.GetScale()), nil
	case arrow.NestedType:
		return nestedTypeName(t, format)
	}
	switch name, ok := typeNames[t.ID()]; {
	case format == "jsonl" && (!ok || name == "TIMESTAMP" || name == "BINARY"):
		return "STRING", nil // ISO 8601 and base64, which the SerDe does not read
	case ok:
		return name, nil
	}
	return "", fmt.Errorf("%s is not a type that Hive has", t)
}

func nestedTypeName(t arrow.NestedType, format string) (string, error) {
	kind, fields := "ARRAY", t.Fields()
	if m, ok := t.(*arrow.MapType); ok && format == "parquet" { // in JSON it is a list of pairs
		kind, fields = "MAP", []arrow.Field{m.KeyField(), m.ItemField()}
	} else if t.ID() == arrow.STRUCT {
		kind = "STRUCT"
	}
	parts := make([]string, len(fields))
	for i, field := range fields {
		name, err := typeName(field.Type, format)
		if err != nil {
			return "", err
		}
		if parts[i] = name; kind == "STRUCT" {
			parts[i] = identifier(field.Name) + ":" + name
		}
	}
	return kind + "<" + strings.Join(parts, ",") + ">", nil
}
