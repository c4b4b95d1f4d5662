package hiveio

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/text"
)

const (
	openCSVSerde  = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	skipHeaderKey = "skip.header.line.count"
	textFormat    = "text"
	avroFormat    = "avro"
	orcFormat     = "orc"
)

// A layout says how to read the files of a partition. It is each piece's detail.
type layout struct {
	Format     string
	ByPosition bool `json:",omitempty"` // the columns are not matched by name
	// For text. 0 stands for none.
	Separator, ItemSeparator, Escape, Quote byte   `json:",omitempty"`
	Null                                    string `json:",omitempty"`
	HeaderLines                             int64  `json:",omitempty"`
	Encoding, TimeFormats                   string `json:",omitempty"`
	LastTakesRest                           bool   `json:",omitempty"`
}

// unreadable says what a table is, if that is a reason not to read its files.
func (t definition) unreadable() string {
	is := func(key, value string) bool { return strings.EqualFold(t.properties[key], value) }
	switch {
	case t.kind == "VIRTUAL_VIEW":
		return "a view"
	case is("transactional", "true"):
		return "a transactional table"
	case t.properties["storage_handler"] != "":
		return "kept by " + t.properties["storage_handler"]
	}
	return ""
}

// layout returns how to read files, or why they cannot be read.
func (d descriptor) layout() (l layout, unreadable string) {
	className := func(name string) string { return strings.TrimPrefix(path.Ext("."+name), ".") }
	serde, input := className(d.serde), className(d.inputFormat)
	switch {
	case input == "OrcInputFormat":
		return layout{Format: orcFormat, ByPosition: d.isSet("orc.force.positional.evolution")}, ""
	case serde == "ParquetHiveSerDe" && input == "MapredParquetInputFormat":
		return layout{Format: "parquet", ByPosition: d.isSet("parquet.column.index.access")}, ""
	case serde == "AvroSerDe":
		return layout{Format: avroFormat}, ""
	case input != "TextInputFormat":
		return l, "stored with " + input
	case d.settings["skip.footer.line.count"] != "" && d.settings["skip.footer.line.count"] != "0":
		return l, "text with footer lines"
	case strings.Trim(d.settings["textinputformat.record.delimiter"], "\r\n") != "":
		return l, "text with its own textinputformat.record.delimiter"
	case serde == "LazySimpleSerDe":
		l = layout{
			Separator:     delimiter(cmp.Or(d.settings["field.delim"], d.settings["serialization.format"], "1")),
			ItemSeparator: delimiter(cmp.Or(d.settings["collection.delim"], d.settings["colelction.delim"], "2")), // Hive's spelling until version 3
			Escape:        delimiter(cmp.Or(d.settings["escape.delim"], "0")),
			Null:          `\N`,
			TimeFormats:   d.settings["timestamp.formats"],
			LastTakesRest: d.isSet("serialization.last.column.takes.rest"),
		}
		if null, ok := d.settings["serialization.null.format"]; ok {
			l.Null = null
		}
	case serde == "OpenCSVSerde":
		l = layout{
			Separator: cmp.Or(d.settings["separatorChar"], ",")[0], Quote: cmp.Or(d.settings["quoteChar"], `"`)[0],
			Escape: cmp.Or(d.settings["escapeChar"], `\`)[0],
		}
	default:
		return l, "stored with " + serde
	}
	l.Format, l.Encoding = textFormat, d.settings["serialization.encoding"]
	if _, err := text.Named(l.Encoding); err != nil {
		return l, "text with the serialization.encoding " + l.Encoding
	}
	if _, err := parseTimeFormats(l.TimeFormats); err != nil {
		return l, "text whose timestamp.formats has " + err.Error()
	}
	l.HeaderLines, _ = strconv.ParseInt(d.settings[skipHeaderKey], 10, 64) // absent is 0
	return l, ""
}

func (d descriptor) isSet(key string) bool { return strings.EqualFold(d.settings[key], "true") }

// delimiter reads a byte's number, or else takes the first byte, as Hive does.
func delimiter(setting string) byte {
	if n, err := strconv.ParseInt(setting, 10, 8); err == nil {
		return byte(n)
	}
	return setting[0]
}

func (a address) refuse(why string) error {
	return fmt.Errorf("%s.%s is %s, which cannot be read; make a copy that can:\nCREATE TABLE %s STORED AS PARQUET TBLPROPERTIES ('transactional'='false') AS SELECT * FROM %s;",
		a.database, a.table, why, qualified(a.database, a.table+"_parquet"), qualified(a.database, a.table))
}

var scalarTypes = map[string]arrow.DataType{
	"boolean": arrow.FixedWidthTypes.Boolean, "tinyint": arrow.PrimitiveTypes.Int8, "smallint": arrow.PrimitiveTypes.Int16,
	"int": arrow.PrimitiveTypes.Int32, "integer": arrow.PrimitiveTypes.Int32, "bigint": arrow.PrimitiveTypes.Int64,
	"float": arrow.PrimitiveTypes.Float32, "double": arrow.PrimitiveTypes.Float64,
	"string": arrow.BinaryTypes.String, "varchar": arrow.BinaryTypes.String, "char": arrow.BinaryTypes.String, "binary": arrow.BinaryTypes.Binary,
	"date": arrow.FixedWidthTypes.Date32, "timestamp": &arrow.TimestampType{Unit: arrow.Microsecond},
}

var scalarPattern = regexp.MustCompile(`^(\w+)(?:\((\d\d?)(?:,(\d\d?))?\)|\(\d+\))?$`)

// dataType reads a scalar type or an array of one, and gives nil for any other.
func dataType(name string) arrow.DataType {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	if element, ok := strings.CutPrefix(name, "array<"); ok {
		if t := scalarType(strings.TrimSuffix(element, ">")); t != nil {
			return arrow.ListOf(t)
		}
	}
	return scalarType(name)
}

func scalarType(name string) arrow.DataType {
	m := scalarPattern.FindStringSubmatch(name)
	if m == nil {
		return nil
	}
	if m[1] != "decimal" {
		return scalarTypes[m[1]]
	}
	precision, _ := strconv.Atoi(cmp.Or(m[2], "10"))
	scale, _ := strconv.Atoi(cmp.Or(m[3], "0"))
	return &arrow.Decimal128Type{Precision: int32(min(max(precision, 1), 38)), Scale: int32(min(scale, 38))}
}
