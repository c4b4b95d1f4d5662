package table

import (
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/apache/arrow-go/v18/arrow"
)

// wideSchema is the number of columns from which their names are indexed, and not gone through for each that is sought.
const wideSchema = 256

// FindColumn returns the index of the column with exactly this name, or else
// of the first that differs only in case and outer spaces.
func FindColumn(schema *arrow.Schema, name string) (index int, ok bool) {
	if exact := schema.FieldIndices(name); len(exact) > 0 {
		return exact[0], true
	}
	if schema.NumFields() >= wideSchema {
		if index, ok = foldedNames(schema)[folded(name)]; ok {
			return index, true
		}
		return -1, false
	}
	for i := range schema.NumFields() {
		if sameName(schema.Field(i).Name, name) {
			return i, true
		}
	}
	return -1, false
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func folded(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }

// indexes has the result of foldedNames for each wide schema, for as long as that lives.
var indexes sync.Map

func foldedNames(schema *arrow.Schema) map[string]int {
	key := weak.Make(schema)
	if known, ok := indexes.Load(key); ok {
		return known.(map[string]int)
	}
	first := make(map[string]int, schema.NumFields())
	for i := schema.NumFields() - 1; i >= 0; i-- {
		first[folded(schema.Field(i).Name)] = i
	}
	indexes.Store(key, first)
	runtime.AddCleanup(schema, func(key weak.Pointer[arrow.Schema]) { indexes.Delete(key) }, key)
	return first
}
