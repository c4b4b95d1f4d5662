package predictor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/io/table"
)

// bindColumns reports what the schema alone shows to be wrong.
func (f *foreign) bindColumns(schema *arrow.Schema, keep []string) (binder, error) {
	sources, err := f.namedSources(schema)
	if err != nil {
		return nil, err
	}
	if sources != nil {
		return func(record arrow.RecordBatch) (feed, error) {
			// A column of plain numbers may happen to have the name of an input that takes several.
			if in := f.inputs[0]; len(f.inputs) == 1 && in.width > 1 && !in.varies && hasPlainNumbers(record.Column(sources[0][0])) {
				if columns, err := f.numericSource(record, keep); err == nil {
					return f.newColumnFeed(record, [][]int{columns}), nil
				}
			}
			return f.newColumnFeed(record, sources), nil
		}, nil
	}
	if in := f.inputs[0]; in.varies {
		return nil, fmt.Errorf("the model's input %q has a free length; give it a list column, or name a column of lists %q", in.Name, in.Name)
	}
	if candidates := withoutKept(schema, numericColumns(schema), keep); len(candidates) < f.inputs[0].width {
		return nil, f.widthError(schema, candidates)
	}
	return func(record arrow.RecordBatch) (feed, error) {
		columns, err := f.numericSource(record, keep)
		return f.newColumnFeed(record, [][]int{columns}), err
	}, nil
}

// bindListed feeds the model's one input from the columns that were named for it.
func (f *foreign) bindListed(schema *arrow.Schema, names []string) (binder, error) {
	if _, err := f.probed(); err != nil {
		return nil, err
	}
	switch in := f.inputs[0]; {
	case len(f.inputs) > 1 || f.recipe != nil:
		return nil, errors.New("a list of inputs is for a model with one input of numbers (leave it out)")
	case len(names) > 1 && (in.varies || len(names) != in.width):
		return nil, fmt.Errorf("the model's input %q has shape %v, and cannot be filled by %d columns", in.Name, in.Shape, len(names))
	}
	columns := make([]int, len(names))
	for i, name := range names {
		var ok bool
		if columns[i], ok = table.FindColumn(schema, name); !ok {
			return nil, fmt.Errorf("the data has no column %q for the model's input%s", name, suggest.Hint(name, features.ColumnNames(schema)))
		}
	}
	return func(record arrow.RecordBatch) (feed, error) { return f.newColumnFeed(record, [][]int{columns}), nil }, nil
}

// namedSources returns the column of each input: the one with its name or, for
// a single input, the one list column. It returns nil if the numeric columns
// must serve instead.
func (f *foreign) namedSources(schema *arrow.Schema) ([][]int, error) {
	var sources [][]int
	for _, in := range f.inputs {
		i, ok := table.FindColumn(schema, in.Name)
		switch {
		case ok && canFill(schema.Field(i), in):
			sources = append(sources, []int{i})
		case len(f.inputs) == 1:
			return listSource(schema, in.Name)
		case ok:
			return nil, fmt.Errorf("column %q holds %s, but the model's input of that name takes %d numbers a row", in.Name, schema.Field(i).Type, in.width)
		default:
			return nil, fmt.Errorf("the data has no column for the model's input %q%s", in.Name, suggest.Hint(in.Name, features.ColumnNames(schema)))
		}
	}
	return sources, nil
}

func canFill(f arrow.Field, in foreignInput) bool {
	return isList(f) || isText(f.Type) || in.width == 1 && !in.varies && cellparse.IsScalar(f.Type)
}

func isList(f arrow.Field) bool { return cellparse.IsVector(f.Type) && !table.IsImage(f) }

func isText(t arrow.DataType) bool {
	return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

func listSource(schema *arrow.Schema, input string) ([][]int, error) {
	switch lists := columnsWhere(schema, isList); len(lists) {
	case 0:
		return nil, nil
	case 1:
		return [][]int{lists}, nil
	default:
		return nil, fmt.Errorf("the data has the list columns %q; rename the one that is the model's input to %q", lookUp(features.ColumnNames(schema), lists), input)
	}
}

// numericColumns returns the columns that may hold numbers, as all those of a
// text file may. Those that only name the rows are not among them.
func numericColumns(schema *arrow.Schema) []int {
	return columnsWhere(schema, func(f arrow.Field) bool {
		id := f.Type.ID()
		namesRows := table.IsPartition(f) || features.IsIndex(f) || strings.EqualFold(strings.TrimSpace(f.Name), "id")
		return !namesRows && (arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || isText(f.Type))
	})
}

func columnsWhere(schema *arrow.Schema, wanted func(arrow.Field) bool) []int {
	var columns []int
	for i, f := range schema.Fields() {
		if wanted(f) {
			columns = append(columns, i)
		}
	}
	return columns
}

// numericSource returns the columns that fill a single input by position. A kept
// column is never among them. While there are too many, it leaves
// out text with no number in it.
func (f *foreign) numericSource(record arrow.RecordBatch, keep []string) ([]int, error) {
	schema := record.Schema()
	all := withoutKept(schema, numericColumns(schema), keep)
	numbers := slices.DeleteFunc(slices.Clone(all), func(column int) bool { return isWords(record.Column(column)) })
	for _, columns := range [][]int{all, numbers} {
		if len(columns) == f.inputs[0].width {
			return columns, nil
		}
	}
	return nil, f.widthError(schema, numbers)
}

const listInputs = "list the model's columns with `Inputs`"

func withoutKept(schema *arrow.Schema, columns []int, keep []string) []int {
	kept := map[int]bool{}
	for _, name := range keep {
		at, _ := table.FindColumn(schema, name)
		kept[at] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return kept[column] })
}

// hasPlainNumbers reports whether a column is text with a number in it and no list.
func hasPlainNumbers(column arrow.Array) bool {
	if !isText(column.DataType()) {
		return false
	}
	for row := range column.Len() {
		if strings.Contains(cellparse.At(column, row).Text, "[") {
			return false
		}
	}
	return !isWords(column) && column.NullN() < column.Len()
}

// isWords reports whether a column has words and no number. One of nothing but gaps may be an input.
func isWords(column arrow.Array) (found bool) {
	if !isText(column.DataType()) {
		return false
	}
	cells := cellparse.NewReader(features.UsualMissing)
	for row := range column.Len() {
		v := cells.Read(cellparse.At(column, row))
		if v.IsNumber() {
			return false
		}
		found = found || v.Kind != cellparse.Missing
	}
	return found
}

func (f *foreign) widthError(schema *arrow.Schema, columns []int) error {
	in, remedy := f.inputs[0], "give it that many, or one list column"
	if len(columns) > in.width {
		remedy = "name those that are no input with `Keep`, or " + listInputs
	} else if len(columns) < schema.NumFields() {
		remedy = "a kept column, an id or an index is fed only if you " + listInputs
	}
	names := someNames(lookUp(features.ColumnNames(schema), columns))
	return fmt.Errorf("the model's input %q takes %d numbers a row, but the data has %d columns for it, %s; %s", in.Name, in.width, len(columns), names, remedy)
}

func someNames(names []string) string {
	const shown = 12
	if len(names) > shown {
		return fmt.Sprintf("%q and more", names[:shown])
	}
	return fmt.Sprintf("%q", names)
}
