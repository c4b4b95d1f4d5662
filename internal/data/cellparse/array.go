package cellparse

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Limits on an array.
const (
	MaxRank  = 6
	MaxArray = 1 << 24
)

// Why a cell cannot be read as an array, besides [ErrNotVector].
var (
	ErrRagged    = errors.New("lists within the list differ in length")
	ErrLongArray = fmt.Errorf("an array of more than %d numbers or %d axes", MaxArray, MaxRank)
)

// An Array is a cell that holds a number, a list of them, or lists of such lists.
type Array struct {
	Values []float32 // NaN where one is missing
	Shape  []int
}

// IsArray reports whether t is a vector or lists of vectors, to any depth.
func IsArray(t arrow.DataType) bool {
	if extension, ok := t.(arrow.ExtensionType); ok {
		t = extension.StorageType()
	}
	list, ok := t.(arrow.ListLikeType)
	return IsVector(t) || ok && IsArray(list.Elem())
}

// ReadArray reads a cell into the memory of a. Text may spell one, as in [[1, 2], [3, null]].
func (r *Reader) ReadArray(a *Array, column arrow.Array, row int) (present bool, err error) {
	a.Values, a.Shape = a.Values[:0], a.Shape[:0]
	if column.IsNull(row) {
		return false, nil
	}
	switch c := column.(type) {
	case array.ExtensionArray:
		return r.ReadArray(a, c.Storage(), row)
	case array.ListLike:
		return true, r.addList(a, c, row, 0)
	case *array.Struct:
		a.Values, present, err = r.Vector(a.Values, c, row)
		a.Shape = append(a.Shape, len(a.Values))
		return present, err
	}
	v := r.Read(At(column, row))
	if v.Kind == Missing {
		return false, nil
	}
	if !strings.HasPrefix(v.Text, "[") {
		x, ok := r.element(v, len(a.Values))
		if a.Values = append(a.Values, x); !ok {
			return true, ErrNotVector
		}
		return true, nil
	}
	return true, r.addText(a, v.Text, 0)
}

// enter notes the length of a list at some depth.
func (a *Array) enter(depth, length int) error {
	switch {
	case depth == MaxRank || len(a.Values)+length > MaxArray:
		return ErrLongArray
	case depth == len(a.Shape) && len(a.Values) == 0:
		a.Shape = append(a.Shape, length)
	case depth >= len(a.Shape) || a.Shape[depth] != length:
		return ErrRagged
	}
	return nil
}

func (r *Reader) addList(a *Array, list array.ListLike, row, depth int) error {
	start, end := list.ValueOffsets(row)
	if list.IsNull(row) {
		return ErrRagged
	}
	if err := a.enter(depth, int(end-start)); err != nil {
		return err
	}
	values := list.ListValues()
	if floats, ok := values.(*array.Float32); ok && floats.NullN() == 0 && !r.HasSentinels() {
		a.Values = append(a.Values, floats.Float32Values()[start:end]...)
		return nil
	}
	inner, nested := values.(array.ListLike)
	for i := int(start); i < int(end); i++ {
		if nested {
			if err := r.addList(a, inner, i, depth+1); err != nil {
				return err
			}
			continue
		}
		x, ok := r.element(At(values, i), len(a.Values))
		if !ok {
			return ErrNotVector
		}
		a.Values = append(a.Values, x)
	}
	return nil
}

func (r *Reader) addText(a *Array, text string, depth int) error {
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return ErrNotVector
	}
	if !strings.Contains(text[1:], "[") {
		values, err := r.appendText(a.Values[len(a.Values):], text)
		if err == nil {
			err = a.enter(depth, len(values))
		}
		if err == nil && depth != len(a.Shape)-1 {
			err = ErrRagged
		}
		a.Values = append(a.Values, values...)
		return err
	}
	lists, ok := innerLists(text[1 : len(text)-1])
	if !ok {
		return ErrNotVector
	}
	err := a.enter(depth, len(lists))
	for i := 0; err == nil && i < len(lists); i++ {
		err = r.addText(a, lists[i], depth+1)
	}
	return err
}

// innerLists cuts text into its outermost lists. It fails if there is anything else.
func innerLists(text string) (lists []string, ok bool) {
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[':
			if depth++; depth == 1 {
				start = i
			}
		case c == ']' && depth > 0:
			if depth--; depth == 0 {
				lists = append(lists, text[start:i+1])
			}
		case depth == 0 && !slices.Contains([]byte(", \t\r\n"), c):
			return nil, false
		}
	}
	return lists, depth == 0
}
