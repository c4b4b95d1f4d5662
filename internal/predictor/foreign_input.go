package predictor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// check reports what the schema alone shows to be wrong.
func (f *foreign) check(schema *arrow.Schema) error {
	sources, err := f.namedSources(schema)
	if err != nil || sources != nil {
		return err
	}
	if candidates := numericColumns(schema); len(candidates) < f.inputs[0].width {
		return f.widthError(schema, candidates)
	}
	return nil
}

// namedSources returns the column of each input: the one with its name or, for
// a single input, the one list column. It returns nil if the numeric columns
// must serve instead.
func (f *foreign) namedSources(schema *arrow.Schema) ([][]int, error) {
	var sources [][]int
	for _, in := range f.inputs {
		i, ok := table.FindColumn(schema, in.Name)
		switch {
		case ok && canFill(schema.Field(i), in.width):
			sources = append(sources, []int{i})
		case len(f.inputs) == 1:
			return listSource(schema, in.Name)
		case ok:
			return nil, fmt.Errorf("column %q holds %s, but the model's input of that name takes %d numbers a row", in.Name, schema.Field(i).Type, in.width)
		default:
			return nil, fmt.Errorf("the data has no column for the model's input %q%s", in.Name, suggest.Hint(in.Name, columnNames(schema)))
		}
	}
	return sources, nil
}

func canFill(f arrow.Field, width int) bool {
	return isList(f) || isText(f.Type) || width == 1 && cell.IsScalar(f.Type)
}

func isList(f arrow.Field) bool { return cell.IsVector(f.Type) && !table.IsImage(f) }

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
		return nil, fmt.Errorf("the data has the list columns %q; rename the one that is the model's input to %q", lookUp(columnNames(schema), lists), input)
	}
}

// numericColumns returns the columns that may hold numbers, as all those of a
// text file may.
func numericColumns(schema *arrow.Schema) []int {
	return columnsWhere(schema, func(f arrow.Field) bool {
		id := f.Type.ID()
		return !table.IsPartition(f) && (arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || isText(f.Type))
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

// numericSource returns the columns that fill a single input. While there are
// too many it leaves out the kept ones, such as an id; text with no number in
// it; or both. Whatever the schema alone can settle is tried first.
func (f *foreign) numericSource(record arrow.RecordBatch, keep []string) ([]int, error) {
	schema := record.Schema()
	isKept := func(column int) bool {
		return slices.ContainsFunc(keep, func(name string) bool { i, _ := table.FindColumn(schema, name); return i == column })
	}
	all := numericColumns(schema)
	numbers := slices.DeleteFunc(slices.Clone(all), func(column int) bool { return isWords(record.Column(column)) })
	for _, columns := range [][]int{all, slices.DeleteFunc(slices.Clone(all), isKept), numbers, slices.DeleteFunc(slices.Clone(numbers), isKept)} {
		if len(columns) == f.inputs[0].width {
			return columns, nil
		}
	}
	return nil, f.widthError(schema, numbers)
}

func isWords(column arrow.Array) bool {
	if !isText(column.DataType()) {
		return false
	}
	for row := range column.Len() {
		if cell.ParseNumber(cell.At(column, row).Text).IsNumber() {
			return false
		}
	}
	return true
}

func (f *foreign) widthError(schema *arrow.Schema, columns []int) error {
	in, remedy := f.inputs[0], "give it that many, or one list column"
	if len(columns) > in.width {
		remedy = "name those that are no input with --keep, or infer.Keep in Go"
	}
	const shown = 12
	names := fmt.Sprintf("%q", lookUp(columnNames(schema), columns[:min(len(columns), shown)]))
	if len(columns) > shown {
		names += " and more"
	}
	return fmt.Errorf("the model's input %q takes %d numbers a row, but the data has %d columns for it, %s; %s", in.Name, in.width, len(columns), names, remedy)
}

// A rowReader copies a record's cells into a foreign model's inputs.
type rowReader struct {
	record       arrow.RecordBatch
	inputs       []foreignInput
	sources      [][]int // for each input, one column or one for each value
	cells        *cell.Reader
	decimalComma bool
	vector       []float32
}

func (f *foreign) newRowReader(record arrow.RecordBatch, keep []string) (*rowReader, error) {
	sources, err := f.namedSources(record.Schema())
	if err != nil {
		return nil, err
	}
	if sources == nil {
		columns, err := f.numericSource(record, keep)
		if err != nil {
			return nil, err
		}
		sources = [][]int{columns}
	}
	separator, _ := record.Schema().Metadata().GetValue(table.SeparatorKey)
	return &rowReader{record: record, inputs: f.inputs, sources: sources, cells: cell.NewReader(nil), decimalComma: separator == ";"}, nil
}

// read puts a row in a slot of each tensor. An error is the reason to reject it.
func (r *rowReader) read(tensors []nn.Tensor, slot, row int) error {
	for i, in := range r.inputs {
		for j, index := range r.sources[i] {
			var err error
			at, column := slot*in.width+j, r.record.Column(index)
			if len(r.sources[i]) < in.width || cell.IsVector(column.DataType()) {
				err = r.readList(tensors[i], at, in.width, column, row)
			} else {
				err = r.readScalar(tensors[i], at, column, row)
			}
			if err != nil {
				return fmt.Errorf("column %q: %w", r.record.ColumnName(index), err)
			}
		}
	}
	return nil
}

var errMissing = errors.New("a value is missing, and a model that gradbeam did not train has none to put in its place")

func (r *rowReader) readScalar(t nn.Tensor, at int, column arrow.Array, row int) error {
	v := r.cells.Read(cell.At(column, row))
	if truth, ok := cell.Boolean(v.Text); ok && v.Kind == cell.Word {
		return store(t, at, truth)
	}
	switch {
	case v.Kind == cell.Missing:
		return errMissing
	case !v.IsNumber():
		return fmt.Errorf("%q is not a number", v)
	case v.Marks.Has(cell.EitherComma) && !r.decimalComma:
		return fmt.Errorf("the comma in %q may mark decimals or thousands (write the number without it)", v)
	case v.Marks.Has(cell.Huge) && t.Ints != nil:
		var err error
		if t.Ints[at], err = strconv.ParseInt(v.Text, 10, 64); err != nil {
			return fmt.Errorf("%q is not a 64-bit integer", v)
		}
		return nil
	}
	return store(t, at, v.Number)
}

func (r *rowReader) readList(t nn.Tensor, at, width int, column arrow.Array, row int) error {
	vector, present, err := r.cells.Vector(r.vector, column, row)
	switch {
	case err != nil:
		return err
	case !present:
		return errMissing
	case len(vector) != width:
		return fmt.Errorf("the list has %d numbers and the model takes %d", len(vector), width)
	}
	r.vector = vector
	for i, x := range vector {
		// Lists are read as float32, whose integers are exact below 2^24.
		if t.Ints != nil && math.Abs(float64(x)) >= 1<<24 {
			return fmt.Errorf("integers in a list must be below %d", 1<<24)
		}
		if err := store(t, at+i, float64(x)); err != nil {
			return err
		}
	}
	return nil
}

func store(t nn.Tensor, at int, x float64) error {
	switch {
	case math.IsNaN(x):
		return errMissing
	case t.Floats != nil:
		t.Floats[at] = cell.Narrow(x)
	case t.Ints != nil && x == math.Trunc(x) && math.Abs(x) <= 1<<53:
		t.Ints[at] = int64(x)
	case t.Ints != nil:
		return fmt.Errorf("the model takes an integer, not %v", x)
	case x == 0 || x == 1:
		t.Bools[at] = x == 1
	default:
		return fmt.Errorf("the model takes true or false, not %v", x)
	}
	return nil
}
