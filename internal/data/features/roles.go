package features

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// roles is what Options say about each column of one schema.
type roles struct {
	labels    []int
	weight    int      // -1 without one
	types     []string // as asked, or "" to decide from the data
	hasImages bool
}

// LabelsIn gives the names in a value of data.label. A column may have a comma in its own.
func LabelsIn(schema *arrow.Schema, setting string) []string {
	if _, ok := table.FindColumn(schema, setting); ok && setting != "" {
		return []string{setting}
	}
	return job.Words(setting)
}

func (o Options) findLabels(schema *arrow.Schema) (labels []int, err error) {
	names := LabelsIn(schema, o.Label)
	switch tasks := len(job.Words(o.Task)); {
	case o.Kept != nil && o.Label == "":
		names = o.Kept.labelsIn(schema)
	case o.hasNoLabel():
		return nil, nil
	case len(names) == 0:
		names = []string{o.Label}
	case tasks > 1 && tasks != len(names):
		return nil, fmt.Errorf("`data.task` has %d tasks for %d labels", tasks, len(names))
	}
	for _, name := range names {
		at, err := findLabel(schema, "`data.label`", name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(labels, at) {
			return nil, fmt.Errorf("`data.label` names column %q twice", name)
		}
		labels = append(labels, at)
	}
	return labels, nil
}

func (o Options) assignRoles(schema *arrow.Schema) (r roles, err error) {
	r.weight = -1
	if r.labels, err = o.findLabels(schema); err != nil {
		return r, err
	}
	if o.Weight != "" {
		if r.weight, err = findScalar(schema, "`data.weight`", o.Weight); err != nil {
			return r, err
		}
		if slices.Contains(r.labels, r.weight) {
			return r, fmt.Errorf("`data.weight` and `data.label` both name column %q", o.Weight)
		}
	}
	if r.types, err = o.askedTypes(schema); err != nil {
		return r, err
	}
	for i, field := range schema.Fields() {
		switch isLabel := slices.Contains(r.labels, i); {
		case isLabel && r.types[i] != "":
			return r, fmt.Errorf("the label %q cannot be set to %s by `data.ignore` or data.columns: `data.task` says how it is read", field.Name, r.types[i])
		case !isLabel && r.types[i] == "" && table.IsImage(field):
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
	case TypeSequence, TypeTensor:
		return cellparse.IsArray(field.Type) || readsAs(field, TypeNumber)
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

func findLabel(schema *arrow.Schema, setting, name string) (int, error) {
	i, err := findColumn(schema, setting, name)
	if err == nil && !readsAs(schema.Field(i), TypeTensor) && !cellparse.IsList(schema.Field(i).Type) {
		err = fmt.Errorf("%s: column %q is of type %s, not a number, a word or a list of them", setting, name, schema.Field(i).Type)
	}
	return i, err
}

func findScalar(schema *arrow.Schema, setting, name string) (int, error) {
	i, err := findColumn(schema, setting, name)
	if err == nil && !readsAs(schema.Field(i), TypeNumber) {
		err = fmt.Errorf("%s: column %q is of type %s, not a single number or word", setting, name, schema.Field(i).Type)
	}
	return i, err
}
