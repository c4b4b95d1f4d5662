package hivetest

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
)

// A Format is what STORED AS names: an input format and a SerDe.
type Format struct{ input, serde string }

const (
	formats   = "org.apache.hadoop.hive.ql.io."
	serdes    = "org.apache.hadoop.hive.serde2."
	textInput = "org.apache.hadoop.mapred.TextInputFormat"
)

// The formats. CSV is text with OpenCSVSerde.
var (
	Parquet = Format{formats + "parquet.MapredParquetInputFormat", formats + "parquet.serde.ParquetHiveSerDe"}
	Avro    = Format{formats + "avro.AvroContainerInputFormat", serdes + "avro.AvroSerDe"}
	ORC     = Format{formats + "orc.OrcInputFormat", formats + "orc.OrcSerde"}
	Text    = Format{textInput, serdes + "lazy.LazySimpleSerDe"}
	CSV     = Format{textInput, serdes + "OpenCSVSerde"}
)

// Storage says where and how the files of a table or a partition are stored.
type Storage struct {
	Location string
	Format   Format
	Settings map[string]string // of the SerDe, such as "field.delim"
}

// A Table is an external table, unless it is a view or its properties make it
// transactional.
type Table struct {
	Name                   string
	Columns, PartitionKeys []string // each a name and a type, such as "price decimal(9,2)"
	Storage                Storage
	Properties             map[string]string
	View                   bool
}

// CreateTable returns the new table's hive:// path.
func (m *Metastore) CreateTable(t Table) string {
	m.t.Helper()
	kind, properties := "EXTERNAL_TABLE", map[string]string{"EXTERNAL": "TRUE"}
	if t.View {
		kind, properties = "VIRTUAL_VIEW", map[string]string{}
	} else if t.Properties["transactional"] == "true" {
		kind, properties = "MANAGED_TABLE", map[string]string{}
	}
	maps.Copy(properties, t.Properties)
	m.send("table", []string{t.Name, kind}, t.Storage.words(), pairs(t.Storage.Settings), t.Columns, t.PartitionKeys, pairs(properties))
	return m.Database + "/" + t.Name
}

// AddPartition adds a partition with a value for each of the table's keys.
func (m *Metastore) AddPartition(table string, s Storage, values ...string) {
	m.t.Helper()
	m.send("partition", append([]string{table}, values...), s.words(), pairs(s.Settings))
}

func (s Storage) words() []string { return []string{s.Location, s.Format.input, s.Format.serde} }

func pairs(settings map[string]string) (words []string) {
	for key, value := range settings {
		words = append(words, key, value)
	}
	return words
}

func (m *Metastore) send(command string, arguments ...[]string) {
	m.t.Helper()
	var text strings.Builder
	for _, words := range arguments {
		for _, word := range words {
			text.WriteString(" " + url.QueryEscape(word))
		}
		text.WriteString("\n")
	}
	fmt.Fprintf(m.commands, "%s\n%s", command, &text) // if the JVM is gone, await says why
	m.await()
}
