package lake

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

// Records visits the rows of a log's file, such as a checkpoint or a manifest. Each has those of the columns that the file has.
func Records(ctx context.Context, format, path string, columns []string, visit func(Cell) error) error {
	return typed.Scanners[format](ctx, table.Piece{Path: path}, func(own *arrow.Schema) (typed.Request, error) {
		wanted := slices.DeleteFunc(own.Fields(), func(f arrow.Field) bool { return !slices.Contains(columns, f.Name) })
		return typed.Request{Columns: arrow.NewSchema(wanted, nil), Emit: func(record arrow.RecordBatch, _ int64) error {
			rows := array.RecordToStructArray(record)
			for row := range int(record.NumRows()) {
				if err := visit(Cell{rows, row}); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		}}, nil
	})
}

// A Cell is a value in a record. What is null, absent or of another type gives zeros.
type Cell struct {
	col arrow.Array
	row int
}

// IsNull is also true of an absent field.
func (c Cell) IsNull() bool {
	return c.col == nil || c.col.DataType().ID() == arrow.NULL || c.col.IsNull(c.row)
}

// Field returns a struct's field by its name.
func (c Cell) Field(name string) Cell {
	if members, ok := c.col.(*array.Struct); ok {
		if at, ok := members.DataType().(*arrow.StructType).FieldIdx(name); ok {
			return c.Member(at)
		}
	}
	return Cell{}
}

// Member returns a struct's field by its position.
func (c Cell) Member(at int) Cell {
	if members, ok := c.col.(*array.Struct); ok && at < members.NumField() && !c.IsNull() {
		return Cell{members.Field(at), c.row}
	}
	return Cell{}
}

// Items ranges over a list's elements, or over a map's entries, whose members are the key and the value.
func (c Cell) Items() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		list, ok := c.col.(array.ListLike)
		if !ok || c.IsNull() {
			return
		}
		for at, end := list.ValueOffsets(c.row); at < end && yield(Cell{list.ListValues(), int(at)}); at++ {
		}
	}
}

// Int returns an integer.
func (c Cell) Int() int64 {
	if c.IsNull() {
		return 0
	}
	switch col := c.col.(type) {
	case *array.Int64:
		return col.Value(c.row)
	case *array.Int32:
		return int64(col.Value(c.row))
	}
	return 0
}

// Bytes returns binary data, which is the record's own.
func (c Cell) Bytes() []byte {
	if col, ok := c.col.(*array.Binary); ok && !c.IsNull() {
		return col.Value(c.row)
	}
	return nil
}

// Text writes any value as text.
func (c Cell) Text() string {
	if c.IsNull() {
		return ""
	}
	return string(celltext.Text(c.col)(nil, c.row))
}

// Value is Text, or nil for a null.
func (c Cell) Value() *string {
	if c.IsNull() {
		return nil
	}
	return new(c.Text())
}
