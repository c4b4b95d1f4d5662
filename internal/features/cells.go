package features

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/features/cell"
)

// CellText returns the trimmed text of any scalar cell, in which 1.0 is 1. A
// null, NaN or empty cell is not present.
func CellText(column arrow.Array, row int) (text string, present bool) {
	v := cell.PreciseAt(column, row)
	return cell.Key(v.String()), v.Kind != cell.Missing
}

// CellTime returns a date, time or number as a number that sorts by time. It
// sees one cell, so a date like 01/02/2024 needs o.DateOrder.
func CellTime(o Options, column arrow.Array, row int) (float64, error) {
	var plain cell.Reader
	spelling := o.spelling()
	switch v := plain.Read(cell.At(column, row)); {
	case v.Kind == cell.Time:
		return spelling.time(v)
	case v.IsNumber() && !math.IsInf(v.Number, 0):
		return spelling.number(v, false), nil
	case v.Kind == cell.Missing:
		return 0, errors.New("the time is missing")
	default:
		return 0, fmt.Errorf("%s is not a date, a time or a number", quote(v.String()))
	}
}

// A textBuffer spells typed cells without allocating.
type textBuffer []byte

// of returns v's text, which is good until the next call.
func (b *textBuffer) of(v cell.Value) string {
	if v.Text != "" {
		return v.Text
	}
	*b = v.Append((*b)[:0])
	return unsafe.String(unsafe.SliceData(*b), len(*b))
}
