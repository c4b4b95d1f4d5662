package cellparse

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// MaxVector is the most elements that a vector may have.
const MaxVector = 1 << 16

// Why a cell cannot be read as a vector.
var (
	ErrNotVector  = errors.New("not a list of numbers")
	ErrLongVector = fmt.Errorf("a list of more than %d numbers", MaxVector)
	// ErrOpenVector comes with a sparse vector that has no size, as from a LIBSVM
	// file. The vector ends at its last element, and any number of zeros may follow.
	ErrOpenVector = errors.New("the vectors do not state their length (set data.width)")
)

// The fields of a Spark ML vector, in order.
const (
	sparkType = iota // 0 is sparse, 1 dense
	sparkSize
	sparkIndices
	sparkValues
)

// IsVector reports whether t is a list of numbers or a Spark ML vector.
func IsVector(t arrow.DataType) bool {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return IsVector(t.StorageType())
	case arrow.ListLikeType:
		return isNumeric(t.Elem())
	case *arrow.StructType:
		f := t.Fields()
		return len(f) == 4 && f[sparkType].Name == "type" && f[sparkSize].Name == "size" &&
			f[sparkIndices].Name == "indices" && isList(f[sparkIndices].Type) &&
			f[sparkValues].Name == "values" && isList(f[sparkValues].Type)
	}
	return false
}

func isList(t arrow.DataType) bool {
	list, ok := t.(arrow.ListLikeType)
	return ok && isNumeric(list.Elem())
}

// Narrow rounds a number to float32, in which features are computed. A finite
// number stays finite.
func Narrow(x float64) float32 {
	if math.Abs(x) > math.MaxFloat32 && !math.IsInf(x, 0) {
		return float32(math.Copysign(math.MaxFloat32, x))
	}
	return float32(x)
}

// Vector reads a list, a Spark vector, or text such as [1, 2.5, null] into the
// memory of buffer. Missing elements are NaN. The column is a scalar or a vector.
func (r *Reader) Vector(buffer []float32, column arrow.Array, row int) (vector []float32, present bool, err error) {
	buffer = buffer[:0]
	if column.IsNull(row) {
		return buffer, false, nil
	}
	switch c := column.(type) {
	case array.ExtensionArray:
		return r.Vector(buffer, c.Storage(), row)
	case array.ListLike:
		vector, err = r.appendList(buffer, c, row)
	case *array.Struct:
		vector, err = r.appendSpark(buffer, c, row)
	default:
		v := r.Read(At(column, row))
		if v.Kind == Missing {
			return buffer, false, nil
		}
		vector, err = r.appendText(buffer, v.Text)
	}
	return vector, true, err
}

func (r *Reader) element(v Value, place int) (x float32, ok bool) {
	switch v = r.Read(v); {
	case v.IsNumber():
		return r.cutsAt(place).Narrow(v.Number), true
	case v.Kind == Missing || v.Text == "null" || v.Text == "None":
		return float32(math.NaN()), true
	}
	truth, ok := Boolean(v.Text)
	return r.cutsAt(place).Narrow(truth), ok
}

func (r *Reader) appendList(dst []float32, list array.ListLike, row int) ([]float32, error) {
	start, end := list.ValueOffsets(row)
	if end-start > MaxVector {
		return dst, ErrLongVector
	}
	values := list.ListValues()
	if floats, ok := values.(*array.Float32); ok && floats.NullN() == 0 && len(r.sentinels) == 0 && r.cuts == nil {
		return append(dst, floats.Float32Values()[start:end]...), nil
	}
	for i := start; i < end; i++ {
		x, _ := r.element(At(values, int(i)), len(dst))
		dst = append(dst, x)
	}
	return dst, nil
}

func (r *Reader) appendSpark(dst []float32, vectors *array.Struct, row int) ([]float32, error) {
	values := vectors.Field(sparkValues).(array.ListLike)
	if At(vectors.Field(sparkType), row).Number != 0 {
		return r.appendList(dst, values, row)
	}
	indices := vectors.Field(sparkIndices).(array.ListLike)
	start, end := indices.ValueOffsets(row)
	first, last := values.ValueOffsets(row)
	size, open := At(vectors.Field(sparkSize), row).Number, vectors.Field(sparkSize).IsNull(row)
	for i := start; open && i < end; i++ {
		size = max(size, At(indices.ListValues(), int(i)).Number+1)
	}
	if size > MaxVector {
		return dst, ErrLongVector
	}
	if size < 0 || end-start != last-first {
		return dst, ErrNotVector
	}
	dst = append(dst, make([]float32, int(size))...)
	for i := range end - start {
		index := At(indices.ListValues(), int(start+i))
		if index.Kind != Integer || index.Number < 0 || index.Number >= float64(len(dst)) {
			return dst, ErrNotVector
		}
		dst[int(index.Number)], _ = r.element(At(values.ListValues(), int(first+i)), int(index.Number))
	}
	if open {
		return dst, ErrOpenVector
	}
	return dst, nil
}

// appendText reads numbers in square brackets, separated by commas or, as NumPy
// prints them, by spaces.
func (r *Reader) appendText(dst []float32, text string) ([]float32, error) {
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return dst, ErrNotVector
	}
	separators := " \t\r\n"
	if strings.Contains(text, ",") {
		separators = ","
	}
	for text = strings.TrimSpace(text[1 : len(text)-1]); text != ""; {
		item, rest := text, ""
		if i := strings.IndexAny(text, separators); i >= 0 {
			item, rest = text[:i], text[i+1:]
		}
		x, ok := r.element(textValue(item), len(dst))
		if !ok {
			return dst, ErrNotVector
		}
		if len(dst) == MaxVector {
			return dst, ErrLongVector
		}
		dst, text = append(dst, x), strings.TrimSpace(rest)
	}
	return dst, nil
}
