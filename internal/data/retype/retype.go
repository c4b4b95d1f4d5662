// Package retype gives columns of untyped text, as in CSV, the types that all their cells fit without losing a digit.
package retype

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

// Types is a set of types. Of several, the first is taken.
type Types uint8

// The types.
const (
	Integer Types = 1 << iota
	Real
	Boolean
	Date
	LocalTime
	Instant

	Numbers = Integer | Real
	Times   = Date | LocalTime | Instant
	Any     = Numbers | Boolean | Times
)

var dataTypes = map[Types]arrow.DataType{
	Integer: arrow.PrimitiveTypes.Int64, Real: arrow.PrimitiveTypes.Float64, Boolean: arrow.FixedWidthTypes.Boolean,
	Date: arrow.FixedWidthTypes.Date32, LocalTime: &arrow.TimestampType{Unit: arrow.Microsecond}, Instant: arrow.FixedWidthTypes.Timestamp_us,
}

func (t Types) first() Types { return t & -t }

// Holding returns the types that hold all the values of a column whose type has this name.
func Holding(name string) Types {
	wider := map[Types]Types{Integer: Real, Date: LocalTime}
	for t, dataType := range dataTypes {
		if dataType.String() == name {
			return t | wider[t]
		}
	}
	return 0
}

// A Column is a column of text, and what is known of it. It is plain data.
type Column struct {
	Name string
	// Types are those that all its cells so far fit, and HasValue says whether there was any.
	Types    Types
	HasValue bool

	Missing      []string // words that become nulls
	DecimalComma bool
	// Feature says that a model reads the cells as one of Types, so that $5, 1,000,000 and yes are values too.
	Feature bool
}

// Narrow leaves the types that these cells fit too.
func (c *Column) Narrow(cells *array.String) {
	for row := 0; row < cells.Len() && c.Types != 0; row++ {
		if text, present := c.text(cells, row); present {
			c.Types, c.HasValue = c.Types&c.read(text).types, true
		}
	}
}

func (c *Column) text(cells *array.String, row int) (text string, present bool) {
	text = strings.TrimSpace(cells.Value(row))
	return text, cells.IsValid(row) && text != "" && !slices.Contains(c.Missing, text)
}

// A value is a cell in each type that it fits.
type value struct {
	types Types
	whole int64 // an integer, a truth, or microseconds since 1970
	real  float64
}

func (c *Column) read(text string) (v value) {
	if c.Types&Numbers != 0 {
		v = c.number(text)
	}
	if v.types == 0 && c.Types&Times != 0 {
		v = readTime(text)
	}
	if v.types != 0 {
		return v
	}
	if truth, ok := cellparse.Boolean(text); ok && (c.Feature || len(text) >= len("true")) {
		return value{types: Boolean, whole: int64(truth)}
	}
	return v
}

func (c *Column) number(text string) value {
	const exactDigits = 15
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		switch digits := strings.TrimPrefix(text, "-"); {
		case digits != "0" && (digits[0] == '0' || digits[0] == '+' && !c.Feature): // a code, or a telephone's number
			return value{}
		case n > 1<<53 || n < -1<<53:
			return value{types: Integer, whole: n}
		}
		return value{Numbers, n, float64(n)}
	}
	v := cellparse.ParseNumber(text)
	foreign, plain := cellparse.DecimalComma|cellparse.EitherComma|cellparse.GroupPoint, "+-0123456789eE."
	if c.DecimalComma {
		foreign, plain = cellparse.DecimalPoint|cellparse.EitherPoint|cellparse.GroupComma, "+-0123456789eE,"
	}
	isOrnate := strings.Trim(text, plain) != "" || v.Marks.Has(cellparse.GroupPoint|cellparse.GroupComma)
	if !v.IsNumber() || math.IsInf(v.Number, 0) || v.Marks.Has(foreign|cellparse.Padded|cellparse.Huge) || isOrnate && !c.Feature {
		return value{}
	}
	digits := significant(text)
	if len(digits) > exactDigits || v.Number == 0 {
		if digits != significant(strconv.FormatFloat(v.Number, 'e', max(len(digits)-1, 0), 64)) {
			return value{}
		}
	}
	return value{types: Real, real: v.Number}
}

// significant returns a number's digits, from the first to the last that is not 0.
func significant(text string) string {
	if at := strings.LastIndexAny(text, "eE"); at > 0 {
		text = text[:at]
	}
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	return strings.Trim(digits, "0")
}

var timeLayouts = []struct {
	layout string
	types  Types
}{{time.DateOnly, Date | LocalTime}, {"2006-01-02T15:04:05", LocalTime}, {"2006-01-02T15:04", LocalTime}, {time.RFC3339, Instant}}

func readTime(text string) value {
	text = strings.Replace(text, " ", "T", 1)
	for _, l := range timeLayouts {
		if t, err := time.Parse(l.layout, text); err == nil && t.Nanosecond()%1000 == 0 {
			return value{types: l.types, whole: t.UnixMicro()}
		}
	}
	return value{}
}

// Apply converts those of a record's columns that have a type and a value.
func Apply(record arrow.RecordBatch, columns []Column) (_ arrow.RecordBatch, err error) {
	if len(columns) == 0 {
		return record, nil
	}
	fields, cols := record.Schema().Fields(), slices.Clone(record.Columns())
	for _, c := range columns {
		named := record.Schema().FieldIndices(c.Name)
		text := slices.IndexFunc(named, func(at int) bool { return fields[at].Type.ID() == arrow.STRING })
		if text < 0 || c.Types == 0 || !c.HasValue {
			continue
		}
		at := named[text]
		if cols[at], err = c.convert(cols[at].(*array.String)); err != nil {
			return nil, err
		}
		fields[at] = arrow.Field{Name: c.Name, Type: cols[at].DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), cols, record.NumRows()), nil
}

func (c Column) convert(cells *array.String) (arrow.Array, error) {
	const microsPerDay = 24 * 60 * 60 * 1_000_000
	c.Types = c.Types.first()
	typed := array.NewBuilder(memory.DefaultAllocator, dataTypes[c.Types])
	typed.Reserve(cells.Len())
	for row := range cells.Len() {
		text, present := c.text(cells, row)
		if !present {
			typed.AppendNull()
			continue
		}
		v := c.read(text)
		if v.types&c.Types == 0 {
			return nil, fmt.Errorf("column %q has %.40q, which it had not when its type was chosen: the data changed meanwhile", c.Name, text)
		}
		switch typed := typed.(type) {
		case *array.Int64Builder:
			typed.Append(v.whole)
		case *array.Float64Builder:
			typed.Append(v.real)
		case *array.BooleanBuilder:
			typed.Append(v.whole != 0)
		case *array.Date32Builder:
			typed.Append(arrow.Date32(v.whole / microsPerDay))
		case *array.TimestampBuilder:
			typed.Append(arrow.Timestamp(v.whole))
		}
	}
	return typed.NewArray(), nil
}
