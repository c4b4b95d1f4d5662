package serve

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
)

func datatypeOf(t arrow.DataType) string {
	for name, known := range datatypes {
		if known.ID() == t.ID() {
			return name
		}
	}
	return bytesType
}

// A tensorWriter gathers one of the model's columns as a tensor.
type tensorWriter struct {
	predictor.Result
	column int
	binary bool

	rows, width int
	data        []byte // binary, or JSON values with a comma after each
}

type tensorWriters []*tensorWriter

func (all tensorWriters) add(outputs arrow.RecordBatch) error {
	size := 0
	for _, w := range all {
		if err := w.add(outputs.Column(w.column)); err != nil {
			return err
		}
		if size += len(w.data); size > maxAnswerBytes {
			return errLargeAnswer
		}
	}
	return nil
}

func (w *tensorWriter) add(column arrow.Array) error {
	for row := range column.Len() {
		values, start, end := column, int64(row), int64(row+1)
		if lists, ok := column.(*array.List); ok {
			values = lists.ListValues()
			start, end = lists.ValueOffsets(row)
		}
		if w.rows > 0 && int(end-start) != w.width {
			return badRequest("the rows of the output %q differ in length, which a tensor cannot hold; send one row at a time, or use /predict", w.Name)
		}
		w.rows, w.width = w.rows+1, int(end-start)
		for i := int(start); i < int(end); i++ {
			if w.binary {
				w.data = appendBinary(w.data, values, i)
			} else {
				w.data = append(appendJSON(w.data, values, i), ',')
			}
		}
	}
	return nil
}

func (w *tensorWriter) tensor() tensor {
	t := tensor{Name: w.Name, Datatype: datatypeOf(w.Type), Shape: slices.Concat([]int{w.rows}, w.Shape)}
	if free := slices.IndexFunc(t.Shape, func(size int) bool { return size < 0 }); free >= 0 {
		t.Shape[free] = 1
		t.Shape[free] = w.width / max(product(t.Shape[1:]), 1)
	}
	if w.binary {
		t.binary, t.Parameters.BinarySize = w.data, new(len(w.data))
	} else {
		t.Data = slices.Concat([]byte("["), bytes.TrimSuffix(w.data, []byte(",")), []byte("]"))
	}
	return t
}

func appendBinary(dst []byte, values arrow.Array, i int) []byte {
	order := binary.LittleEndian
	switch values := values.(type) {
	case *array.Float32:
		return order.AppendUint32(dst, math.Float32bits(values.Value(i)))
	case *array.Float64:
		return order.AppendUint64(dst, math.Float64bits(values.Value(i)))
	case *array.Int64:
		return order.AppendUint64(dst, uint64(values.Value(i)))
	case *array.Boolean:
		if values.Value(i) {
			return append(dst, 1)
		}
		return append(dst, 0)
	}
	text := values.ValueStr(i)
	return append(order.AppendUint32(dst, uint32(len(text))), text...)
}

func appendJSON(dst []byte, values arrow.Array, i int) []byte {
	switch values := values.(type) {
	case *array.Float32:
		return appendFloat(dst, float64(values.Value(i)), 32)
	case *array.Float64:
		return appendFloat(dst, values.Value(i), 64)
	case *array.String:
		return append(dst, quoted(values.Value(i))...)
	case *array.Struct: // the protocol has no objects, so an entity is a string of JSON
		return append(dst, quoted(values.ValueStr(i))...)
	}
	return append(dst, values.ValueStr(i)...)
}

// appendFloat writes null for what JSON lacks, as the predict command does.
func appendFloat(dst []byte, x float64, bits int) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, bits)
}
