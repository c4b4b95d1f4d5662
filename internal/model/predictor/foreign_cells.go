package predictor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/nn"
)

// A columnFeed copies a record's cells into a foreign model's inputs.
type columnFeed struct {
	record       arrow.RecordBatch
	inputs       []foreignInput
	sources      [][]int // for each input, one column or one for each value
	cells        *cellparse.Reader
	decimal      string // the mark, if it is known
	decimalComma bool   // if it is not, a comma is likely one
	vector       []float32
}

func (f *foreign) newColumnFeed(record arrow.RecordBatch, sources [][]int) *columnFeed {
	separator, _ := record.Schema().Metadata().GetValue(bridge.SeparatorKey)
	return &columnFeed{
		record: record, inputs: f.inputs, sources: sources,
		cells: cellparse.NewReader(f.spellings.Missing), decimal: f.spellings.Decimal, decimalComma: separator == ";",
	}
}

// load takes a row's length on each free axis from its first list with that axis.
// Nothing is padded, because the model would not know it.
func (r *columnFeed) load(first, end int) []loaded {
	rows, axis := make([]loaded, end-first), 0
	for i, in := range r.inputs {
		if !in.varies || in.axis != axis {
			continue
		}
		index := r.sources[i][0]
		for row := range rows {
			switch length, err := r.lengthOf(in, r.record.Column(index), first+row); {
			case err != nil:
				rows[row].err = fmt.Errorf("column %q: %w", r.record.ColumnName(index), err)
			case axis == 0:
				rows[row].length, rows[row].padded = length, length
			default:
				rows[row].others[axis-1] = length
			}
		}
		axis++
	}
	return rows
}

func (r *columnFeed) lengthOf(in foreignInput, column arrow.Array, row int) (int, error) {
	vector, present, err := r.list(column, row)
	switch {
	case err != nil:
		return 0, err
	case !present:
		return 0, errMissing
	case len(vector) == 0 || len(vector)%in.width != 0 || len(vector) > maxRowValues:
		return 0, fmt.Errorf("the list has %d numbers and the model takes a multiple of %d, from %[2]d to %d", len(vector), in.width, maxRowValues)
	}
	return len(vector) / in.width, nil
}

// list takes a list of float32 in place and at any length, since it may be a whole image.
func (r *columnFeed) list(column arrow.Array, row int) (vector []float32, present bool, err error) {
	if lists, ok := column.(array.ListLike); ok && column.IsValid(row) {
		if floats, ok := lists.ListValues().(*array.Float32); ok && floats.NullN() == 0 {
			start, end := lists.ValueOffsets(row)
			return floats.Float32Values()[start:end], true, nil
		}
	}
	r.vector, present, err = r.cells.Vector(r.vector, column, row)
	return r.vector, present, err
}

func (r *columnFeed) fill(tensors []nn.Tensor, slot, row, _ int) error {
	for i, in := range r.inputs {
		width := size(tensors[i]) / tensors[i].Shape[0]
		for j, index := range r.sources[i] {
			var err error
			at, column := slot*width+j, r.record.Column(index)
			if in.varies || len(r.sources[i]) < width || cellparse.IsVector(column.DataType()) {
				err = r.readList(tensors[i], at, width, column, row)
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

func (r *columnFeed) readScalar(t nn.Tensor, at int, column arrow.Array, row int) error {
	v := r.cells.Read(cellparse.At(column, row))
	if truth, ok := cellparse.Boolean(v.Text); ok && v.Kind == cellparse.Word {
		return store(t, at, truth)
	}
	switch {
	case v.Kind == cellparse.Missing:
		return errMissing
	case strings.HasPrefix(v.Text, "["):
		return r.readList(t, at, 1, column, row)
	case !v.IsNumber():
		return fmt.Errorf("%q is not a number", v)
	case v.Marks.Has(cellparse.EitherComma) && r.decimal == ".", v.Marks.Has(cellparse.EitherPoint) && r.decimal == ",":
		return store(t, at, v.Grouped())
	case v.Marks.Has(cellparse.EitherComma) && r.decimal == "" && !r.decimalComma:
		return fmt.Errorf("the comma in %q may mark decimals or thousands (set data.decimal)", v)
	case v.Marks.Has(cellparse.Huge) && t.Ints != nil:
		var err error
		if t.Ints[at], err = strconv.ParseInt(v.Text, 10, 64); err != nil {
			return fmt.Errorf("%q is not a 64-bit integer", v)
		}
		return nil
	}
	return store(t, at, v.Number)
}

func (r *columnFeed) readList(t nn.Tensor, at, width int, column arrow.Array, row int) error {
	vector, present, err := r.list(column, row)
	if errors.Is(err, cellparse.ErrOpenVector) { // a sparse vector with no size ends in zeros
		vector, present, err = append(vector, make([]float32, max(width-len(vector), 0))...), true, nil
	}
	switch {
	case err != nil:
		return err
	case !present:
		return errMissing
	case len(vector) != width:
		return fmt.Errorf("the list has %d numbers and the model takes %d", len(vector), width)
	}
	if t.Floats != nil && !slices.ContainsFunc(vector, func(x float32) bool { return math.IsNaN(float64(x)) }) {
		copy(t.Floats[at:], vector)
		return nil
	}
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
		t.Floats[at] = cellparse.Narrow(x)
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
