package resident

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

// These match the errors for an array that the model cannot take.
var (
	ErrType  = errors.New("wrong dtype")
	ErrShape = errors.New("wrong shape")
)

// naming returns what makes the model's columns of an array, whose rows are flat lists or single values.
// The array is the model's one input, or else has a number for each of its columns.
func (m *Model) naming(t arrow.DataType, shape []int) (func(arrow.RecordBatch) arrow.RecordBatch, error) {
	in, element := m.Inputs[0], t
	if list, ok := t.(arrow.ListLikeType); ok {
		element = list.Elem()
	}
	field := arrow.Field{Name: in.Name, Type: t}
	switch isList := func(in predictor.Input) bool { return in.Type == features.TypeVector }; {
	case len(m.Inputs) > 1 && slices.ContainsFunc(m.Inputs, isList):
		return nil, fmt.Errorf("%w: the model has the inputs %q, so give it a table or a dict", ErrShape, m.names())
	case in.Type == features.TypeImage && (element.ID() != arrow.UINT8 || len(shape) < 2 || len(shape) > 3):
		return nil, fmt.Errorf("%w: the model takes images, as uint8 of shape [rows, height, width] or [rows, height, width, channels]", ErrType)
	case in.Type == features.TypeImage:
		field = table.PixelsField(in.Name, shape[0], shape[1], append(shape, 1)[2])
	case cellparse.IsText(element) != (in.Type == features.TypeText) && (len(shape) > 0 || in.Type != features.TypeCategory):
		return nil, fmt.Errorf("%w: the array holds %s, and the model reads %q as a %s", ErrType, element, in.Name, in.Type)
	case isList(in) && !fits(shape, in.Shape):
		return nil, fmt.Errorf("%w: the array's rows have shape %v, and the model's input %q takes %v", ErrShape, shape, in.Name, in.Shape)
	case isList(in), len(m.Inputs) == 1 && len(shape) == 0:
	case !slices.Equal(shape, []int{len(m.Inputs)}):
		return nil, fmt.Errorf("%w: the array's rows have shape %v, and the model takes %d columns, %.300q", ErrShape, shape, len(m.Inputs), m.names())
	default:
		var fields []arrow.Field
		for _, name := range m.names() {
			fields = append(fields, arrow.Field{Name: name, Type: element})
		}
		schema := arrow.NewSchema(fields, nil)
		return func(r arrow.RecordBatch) arrow.RecordBatch {
			return array.NewRecordBatch(schema, columnsOf(r.Column(0).(*array.FixedSizeList), len(fields)), r.NumRows())
		}, nil
	}
	schema := arrow.NewSchema([]arrow.Field{field}, nil)
	return func(r arrow.RecordBatch) arrow.RecordBatch {
		return array.NewRecordBatch(schema, r.Columns(), r.NumRows())
	}, nil
}

func (m *Model) names() (names []string) {
	for _, in := range m.Inputs {
		names = append(names, in.Name)
	}
	return names
}

// fits compares a row's shape with one that may have free axes. It may be flat, and axes of 1 do not count.
func fits(shape, wanted []int) bool {
	isOne := func(n int) bool { return n == 1 }
	shape, wanted = slices.DeleteFunc(slices.Clone(shape), isOne), slices.DeleteFunc(slices.Clone(wanted), isOne)
	if len(shape) > 1 {
		return slices.EqualFunc(shape, wanted, func(n, want int) bool { return want < 0 || n == want })
	}
	size, fixed := append(shape, 1)[0], 1
	for _, n := range wanted {
		fixed *= max(n, 1)
	}
	return size == fixed || slices.Contains(wanted, -1) && size%fixed == 0
}

// columnsOf transposes a few rows of numbers.
func columnsOf(rows *array.FixedSizeList, width int) []arrow.Array {
	values, n := rows.ListValues().Data(), rows.Len()
	size := values.DataType().(arrow.FixedWidthDataType).Bytes()
	var from []byte
	if n > 0 {
		from = values.Buffers()[1].Bytes()[(values.Offset()+rows.Offset()*width)*size:][:n*width*size]
	}
	to := make([]byte, len(from))
	switch size {
	case 1:
		transpose(to, from, width)
	case 2:
		transpose(arrow.GetData[uint16](to), arrow.GetData[uint16](from), width)
	case 4:
		transpose(arrow.GetData[uint32](to), arrow.GetData[uint32](from), width)
	default:
		transpose(arrow.GetData[uint64](to), arrow.GetData[uint64](from), width)
	}
	columns := make([]arrow.Array, width)
	for c := range columns {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(to[c*n*size:][:n*size])}
		columns[c] = array.MakeFromData(array.NewData(values.DataType(), n, buffers, nil, 0, 0))
	}
	return columns
}

func transpose[T any](to, from []T, width int) {
	const band = 16 // rows, which fill a line of the cache in each column
	rows := len(from) / width
	for first := 0; first < rows; first += band {
		for c := range width {
			column := to[c*rows:][first:min(first+band, rows)]
			for i := range column {
				column[i] = from[(first+i)*width+c]
			}
		}
	}
}
