package where

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
)

// A Column is one that a filter mentions.
type Column struct {
	Cells arrow.Array
	Kind  Kind
	// Decimal is the column's own decimal mark, or "".
	Decimal string
	// Semicolons part the cells of its file, which hints at decimal commas.
	Semicolons bool
	// Key says that the cells are the text of a partition key that has a declared type.
	Key bool
}

// Check refuses a value that its column cannot be compared with. The columns need have no rows.
func (f *Filter) Check(column func(name string) Column) error {
	for _, t := range f.tests {
		c := column(t.column)
		for _, v := range t.values {
			switch {
			case v.as(c.Kind) != Other:
			case c.Key:
				return fmt.Errorf("`data.where` compares the partition key %q with %q, which is not of its type", t.column, v.text)
			default:
				return fmt.Errorf("`data.where` compares column %q, of the type %s, with %q", t.column, c.Cells.DataType(), v.text)
			}
		}
	}
	return nil
}

// Rows returns those of n rows that pass. It calls reject for each that a cell leaves undecided.
func (f *Filter) Rows(n int, column func(name string) Column, reject func(row int, reason string)) (kept []int) {
	outcomes, reasons := make([]Outcome, n), map[int]string{}
	f.root.outcomes(outcomes, func(t *test, into []Outcome) {
		c := column(t.column)
		of := t.ofRows(c)
		for row := range into {
			if c.Cells.IsNull(row) || c.Cells.DataType().ID() == arrow.NULL {
				into[row] = t.ofNull()
				continue
			}
			if into[row] = of(row); into[row]&unreadable != 0 {
				reasons[row] = t.whyUnreadable(c.Cells.ValueStr(row))
			}
		}
	})
	for row, o := range outcomes {
		if o.Always() {
			kept = append(kept, row)
		} else if !o.Never() {
			reject(row, reasons[row])
		}
	}
	return kept
}

func (t *test) whyUnreadable(cell string) string {
	if t.values[0].number != nil && isAmbiguous(strings.TrimSpace(cell)) {
		return fmt.Sprintf("column %q: %q may be a fraction or a number in the thousands: set data.decimal to . or ,", t.column, cell)
	}
	return fmt.Sprintf("column %q: data.where cannot compare %.40q with %q", t.column, cell, t.values[0].text)
}

// ofRows judges cells that are not null. The commonest types are compared as they are, and the rest as text.
func (t *test) ofRows(c Column) func(row int) Outcome {
	if compare := t.comparer(c); compare != nil && t.values != nil && len(t.sentinels) == 0 {
		floats, _ := c.Cells.(*array.Float64)
		return func(row int) Outcome {
			if floats != nil && math.IsNaN(floats.Value(row)) {
				return unknown
			}
			for i := range t.values {
				if t.accepts&orderOf(compare(row, &t.values[i])) != 0 {
					return yes
				}
			}
			return no
		}
	}
	m := t.marksIn(c)
	if cells, ok := c.Cells.(*array.String); ok {
		return func(row int) Outcome {
			if c.Key && cells.Value(row) == "" {
				return t.ofNull()
			}
			return t.ofCell(c.Kind, cells.Value(row), m)
		}
	}
	text := celltext.Text(c.Cells)
	var cell []byte
	return func(row int) Outcome {
		cell = text(cell[:0], row)
		return t.ofCell(c.Kind, string(cell), m)
	}
}

func (t *test) comparer(c Column) func(row int, v *value) int {
	switch cells := c.Cells.(type) {
	case *array.Int64:
		return func(row int, v *value) int { return v.compareInteger(cells.Value(row)) }
	case *array.Int32:
		return func(row int, v *value) int { return v.compareInteger(int64(cells.Value(row))) }
	case *array.Float64:
		return func(row int, v *value) int { return cmp.Compare(cells.Value(row), v.float) }
	case *array.Date32:
		return func(row int, v *value) int { return cells.Value(row).ToTime().Compare(v.time) }
	case *array.Timestamp:
		unit := cells.DataType().(*arrow.TimestampType).Unit
		return func(row int, v *value) int { return cells.Value(row).ToTime(unit).Compare(v.time) }
	}
	return nil
}

func (v *value) compareInteger(n int64) int {
	if v.isInteger {
		return cmp.Compare(n, v.integer)
	}
	if order := cmp.Compare(float64(n), v.float); order != 0 {
		return order
	}
	order, _ := v.compare(Exact, fmt.Sprint(n))
	return order
}
