package predictor

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/nn"
)

// An Output holds what a foreign model gave under one name, for many rows.
type Output struct {
	Name string

	dtype  nn.DType
	width  int       // values a row
	values nn.Tensor // with no shape
}

// Row returns one row's values, with booleans as 0 and 1.
func (o Output) Row(row int) []float64 {
	values := make([]float64, o.width)
	for i := range values {
		switch at := row*o.width + i; {
		case o.dtype == nn.Float32:
			values[i] = float64(o.values.Floats[at])
		case o.dtype == nn.Int64:
			values[i] = float64(o.values.Ints[at])
		case o.values.Bools[at]:
			values[i] = 1
		}
	}
	return values
}

// take appends the first rows of a result.
func (o *Output) take(result nn.Tensor, rows int) {
	switch n := rows * o.width; o.dtype {
	case nn.Float32:
		o.values.Floats = append(o.values.Floats, result.Floats[:n]...)
	case nn.Int64:
		o.values.Ints = append(o.values.Ints, result.Ints[:n]...)
	case nn.Bool:
		o.values.Bools = append(o.values.Bools, result.Bools[:n]...)
	}
}

// column holds a row's one value as it is, and several as a list.
func (o Output) column(rows int) arrow.Array {
	var values arrow.Array
	switch o.dtype {
	case nn.Float32:
		values = build(array.NewFloat32Builder, o.values.Floats)
	case nn.Int64:
		values = build(array.NewInt64Builder, o.values.Ints)
	case nn.Bool:
		values = build(array.NewBooleanBuilder, o.values.Bools)
	}
	if o.width == 1 {
		return values
	}
	offsets := make([]int32, rows+1)
	for i := range offsets {
		offsets[i] = int32(i * o.width)
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
	return array.NewListData(array.NewData(arrow.ListOf(values.DataType()), rows, buffers, []arrow.ArrayData{values.Data()}, 0, 0))
}

func (f *foreign) outputColumns() []outputColumn {
	columns := make([]outputColumn, len(f.outputs))
	for i, out := range f.outputs {
		columns[i] = outputColumn{out.Name, func(a Answers) arrow.Array { return a.Outputs[i].column(len(a.Rows)) }}
	}
	return columns
}
