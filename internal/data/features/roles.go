package features

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/io/table"
)

// roles is what Options say about each column of one schema.
type roles struct {
	label, weight int      // -1 without one
	types         []string // as asked, or "" to decide from the data
	hasImages     bool
}

func (o Options) assignRoles(schema *arrow.Schema) (roles, error) {
	r := roles{label: -1, weight: -1}
	var err error
	if o.Task != Cluster {
		if r.label, err = findScalar(schema, "`data.label`", o.Label); err != nil {
			return r, err
		}
	}
	if o.Weight != "" {
		if r.weight, err = findScalar(schema, "`data.weight`", o.Weight); err != nil {
			return r, err
		}
		if r.weight == r.label {
			return r, fmt.Errorf("`data.weight` and `data.label` both name column %q", o.Label)
		}
	}
	if r.types, err = o.askedTypes(schema); err != nil {
		return r, err
	}
	if r.label >= 0 && r.types[r.label] != "" {
		return r, fmt.Errorf("the label %q cannot be set to %s by `data.ignore` or data.columns: `data.task` says how it is read", o.Label, r.types[r.label])
	}
	for i, field := range schema.Fields() {
		if r.types[i] == "" && table.IsImage(field) {
			r.types[i] = TypeImage
		}
		if r.types[i] != TypeIgnore && len(schema.FieldIndices(field.Name)) > 1 {
			return r, fmt.Errorf("two columns are named %q: rename one, or leave both out with `data.ignore`", field.Name)
		}
	}
	r.hasImages = slices.Contains(r.types, TypeImage)
	return r, nil
}

func (o Options) askedTypes(schema *arrow.Schema) ([]string, error) {
	types := make([]string, schema.NumFields())
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		i, err := findColumn(schema, "data.columns", name)
		if err != nil {
			return nil, err
		}
		types[i] = o.Columns[name]
		if field := schema.Field(i); types[i] != "" && types[i] != TypeIgnore && !readsAs(field, types[i]) {
			return nil, fmt.Errorf("data.columns.%s is %s, but the column's type is %s", name, types[i], field.Type)
		}
	}
	for _, name := range o.Ignore {
		i, err := findColumn(schema, "`data.ignore`", name)
		if err != nil {
			return nil, err
		}
		for _, twin := range schema.FieldIndices(schema.Field(i).Name) {
			types[twin] = TypeIgnore
		}
	}
	return types, nil
}

// readsAs reports whether a stored column can supply a type of feature.
func readsAs(field arrow.Field, columnType string) bool {
	switch columnType {
	case TypeImage:
		return table.IsImage(field) || field.Type.ID() == arrow.BINARY || field.Type.ID() == arrow.LARGE_BINARY
	case TypeVector:
		return cellparse.IsVector(field.Type) || cellparse.IsScalar(field.Type)
	default:
		return cellparse.IsScalar(field.Type) && !table.IsImage(field)
	}
}

func findColumn(schema *arrow.Schema, setting, name string) (int, error) {
	i, ok := table.FindColumn(schema, name)
	if ok {
		return i, nil
	}
	if hint := suggest.Hint(name, ColumnNames(schema)); hint != "" {
		return 0, fmt.Errorf("%s: the data has no column %q%s", setting, name, hint)
	}
	return 0, fmt.Errorf("%s: the data has no column %q; its columns are %s", setting, name, listColumns(schema))
}

func findScalar(schema *arrow.Schema, setting, name string) (int, error) {
	i, err := findColumn(schema, setting, name)
	if err == nil && !readsAs(schema.Field(i), TypeNumber) {
		err = fmt.Errorf("%s: column %q is of type %s, not a single number or word", setting, name, schema.Field(i).Type)
	}
	return i, err
}
