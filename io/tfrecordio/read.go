package tfrecordio

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/table"
)

// A shape sums up one feature over the sampled examples.
type shape struct {
	kind         protowire.Number
	list, binary bool
}

// add lets the first kind stand, except that integers give way to floats.
func (s *shape) add(e *example, f feature) {
	if s.kind == 0 || s.kind == intKind && f.kind == floatKind {
		s.kind = f.kind
	}
	s.list = s.list || f.to-f.from > 1
	s.binary = s.binary || !e.isText(f)
}

func (e *example) isText(f feature) bool {
	return f.kind != bytesKind || !slices.ContainsFunc(e.bytes[f.from:f.to], func(b []byte) bool { return !utf8.Valid(b) })
}

func (s *shape) dataType() (t arrow.DataType) {
	switch {
	case s.kind == intKind:
		t = arrow.PrimitiveTypes.Int64
	case s.kind == floatKind:
		t = arrow.PrimitiveTypes.Float32
	case s.binary:
		t = arrow.BinaryTypes.Binary
	default:
		t = arrow.BinaryTypes.String
	}
	if s.list {
		return arrow.ListOf(t)
	}
	return t
}

func plan(ctx context.Context, src table.Source, files iter.Seq[table.Piece]) (table.Plan, error) {
	files, err := gather.NonEmpty(src, files)
	if err != nil {
		return table.Plan{}, err
	}
	windows, err := gather.Sample(src, files, false)
	if err != nil {
		return table.Plan{}, err
	}
	shapes, firstFault := map[string]*shape{}, ""
	for _, w := range windows {
		err := eachExample(ctx, w.File, w.Bytes, func(e *example, fault string) error {
			firstFault = cmp.Or(firstFault, fault)
			for i := 0; fault == "" && i < len(e.features) && len(shapes) <= table.MaxColumns; i++ {
				f := e.features[i]
				if shapes[string(f.name)] == nil {
					shapes[string(f.name)] = &shape{}
				}
				shapes[string(f.name)].add(e, f)
			}
			return ctx.Err()
		})
		if err != nil {
			return table.Plan{}, err
		}
	}
	if len(shapes) == 0 {
		return table.Plan{}, fmt.Errorf("%s: %s", src.Path, cmp.Or(firstFault, "no example has a feature"))
	}
	var fields []arrow.Field
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		fields = append(fields, arrow.Field{Name: name, Type: shapes[name].dataType(), Nullable: true})
	}
	return table.Plan{Schema: arrow.NewSchema(fields, nil), Files: files}, nil
}

func read(ctx context.Context, split table.Split, piece table.Piece, emit func(table.Batch) error) error {
	schema, err := gather.Stored(split)
	if err != nil {
		return err
	}
	rows := gather.New(schema, piece, emit)
	byName, found := map[string]int{}, make([]feature, schema.NumFields())
	for i, field := range schema.Fields() {
		byName[field.Name] = i
	}
	err = eachExample(ctx, piece, math.MaxInt64, func(e *example, fault string) error {
		if fault != "" {
			return rows.Reject(0, fault)
		}
		clear(found)
		for _, f := range e.features {
			if i, ok := byName[string(f.name)]; ok {
				found[i] = f
			}
		}
		for i, column := range rows.Columns {
			if !e.fits(column, found[i]) {
				return rows.Reject(0, fmt.Sprintf("feature %q is not of the column's type, %s (%s)", found[i].name, column.Type(), gather.ScanAdvice))
			}
		}
		for i, column := range rows.Columns {
			e.appendTo(column, found[i])
		}
		return rows.Add(0, e.size)
	})
	if err != nil {
		return err
	}
	return rows.Flush()
}

func (e *example) fits(column array.Builder, f feature) bool {
	if list, ok := column.(*array.ListBuilder); ok {
		column = list.ValueBuilder()
	} else if f.to-f.from > 1 {
		return false
	}
	if f.to == f.from {
		return true
	}
	switch column.(type) {
	case *array.Int64Builder:
		return f.kind == intKind
	case *array.Float32Builder:
		return f.kind != bytesKind
	case *array.StringBuilder:
		return f.kind == bytesKind && e.isText(f)
	}
	return f.kind == bytesKind
}

// appendTo makes a null of an absent feature, and of a scalar with no value.
func (e *example) appendTo(column array.Builder, f feature) {
	list, isList := column.(*array.ListBuilder)
	if f.kind == 0 || !isList && f.to == f.from {
		column.AppendNull()
		return
	}
	if isList {
		list.Append(true)
		column = list.ValueBuilder()
	}
	for i := f.from; i < f.to; i++ {
		switch b := column.(type) {
		case *array.Int64Builder:
			b.Append(e.ints[i])
		case *array.StringBuilder:
			b.BinaryBuilder.Append(e.bytes[i])
		case *array.BinaryBuilder:
			b.Append(e.bytes[i])
		case *array.Float32Builder:
			if f.kind == intKind {
				b.Append(float32(e.ints[i]))
			} else {
				b.Append(e.floats[i])
			}
		}
	}
}
