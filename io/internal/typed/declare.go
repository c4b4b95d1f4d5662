// Package typed follows what a typed file says about its values: what its columns
// mean, the calendar and zone of its times, and that its strings are text.
package typed

import (
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Footer gives the value that a file's writer left under a key.
type Footer func(key string) (value string, ok bool)

// Declare returns a file's columns with the meanings that their types and the footer give them.
func Declare(fields []arrow.Field, footer Footer) *arrow.Schema {
	meanings, classes := pandasMeanings(footer), huggingFaceClasses(footer)
	fields = slices.Clone(fields)
	for i, f := range fields {
		_, stated := table.MeaningOf(f)
		switch {
		case stated: // We wrote the file.
		case len(classes[f.Name]) > 0 && arrow.IsInteger(f.Type.ID()):
			fields[i] = table.DeclareClasses(f, classes[f.Name])
		case meanings[f.Name] != table.Undeclared:
			fields[i] = table.Declare(f, meanings[f.Name])
		case f.Type.ID() == arrow.DICTIONARY:
			fields[i] = table.Declare(f, table.DeclaredCategory)
		case celltext.IsText(f.Type):
			fields[i] = table.Declare(f, table.DeclaredText)
		}
		fields[i] = WithID(fields[i], IDOf(f))
	}
	return arrow.NewSchema(fields, nil)
}

// parse leaves into as it is unless the footer has sound JSON under key.
func (footer Footer) parse(key string, into any) {
	value, _ := footer(key)
	_ = json.Unmarshal([]byte(value), into) // A part of another shape is passed over, and the rest is kept.
}

func pandasMeanings(footer Footer) map[string]table.Meaning {
	var frame struct {
		Index   []string `json:"index_columns"` // A range of numbers is an object here, and no column.
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"pandas_type"`
		}
	}
	footer.parse("pandas", &frame)
	meanings := map[string]table.Meaning{}
	for _, c := range frame.Columns {
		if c.Type == "categorical" {
			meanings[c.Name] = table.DeclaredCategory
		}
	}
	for _, name := range frame.Index {
		meanings[name] = table.DeclaredIndex
	}
	return meanings
}

func huggingFaceClasses(footer Footer) map[string][]string {
	var dataset struct {
		Info struct {
			Features map[string]struct {
				Type  string `json:"_type"`
				Names []string
			}
		}
	}
	footer.parse("huggingface", &dataset)
	classes := map[string][]string{}
	for name, feature := range dataset.Info.Features {
		if feature.Type == "ClassLabel" {
			classes[name] = feature.Names
		}
	}
	return classes
}
