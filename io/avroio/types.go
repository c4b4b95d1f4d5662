package avroio

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

var plainTypes = map[kind]arrow.DataType{
	nullKind: arrow.Null, booleanKind: arrow.FixedWidthTypes.Boolean,
	intKind: arrow.PrimitiveTypes.Int32, longKind: arrow.PrimitiveTypes.Int64,
	floatKind: arrow.PrimitiveTypes.Float32, doubleKind: arrow.PrimitiveTypes.Float64,
	bytesKind: arrow.BinaryTypes.Binary, fixedKind: arrow.BinaryTypes.Binary,
	stringKind: arrow.BinaryTypes.String, enumKind: arrow.BinaryTypes.String,
}

var logicalTypes = map[kind]map[string]arrow.DataType{
	intKind: {"date": arrow.FixedWidthTypes.Date32, "time-millis": arrow.FixedWidthTypes.Time32ms},
	longKind: {
		"time-micros":            arrow.FixedWidthTypes.Time64us,
		"timestamp-millis":       arrow.FixedWidthTypes.Timestamp_ms,
		"timestamp-micros":       arrow.FixedWidthTypes.Timestamp_us,
		"timestamp-nanos":        arrow.FixedWidthTypes.Timestamp_ns,
		"local-timestamp-millis": &arrow.TimestampType{Unit: arrow.Millisecond},
		"local-timestamp-micros": &arrow.TimestampType{Unit: arrow.Microsecond},
		"local-timestamp-nanos":  &arrow.TimestampType{Unit: arrow.Nanosecond},
	},
}

// A converter gives Arrow types. It counts them, since a short schema that uses
// its named types again and again can stand for a vast one.
type converter struct{ made int }

// dataType returns nil for a type that is recursive or past the limits.
func (c *converter) dataType(n *node, depth int) arrow.DataType {
	if c.made++; depth > table.MaxNesting || c.made > 4*table.MaxColumns {
		return nil
	}
	switch {
	case n.logical == "decimal" && (n.kind == bytesKind || n.kind == fixedKind) && n.precision > 0 && n.scale <= n.precision && n.precision <= 76:
		if n.precision > 38 {
			return &arrow.Decimal256Type{Precision: int32(n.precision), Scale: int32(n.scale)}
		}
		return &arrow.Decimal128Type{Precision: int32(n.precision), Scale: int32(n.scale)}
	case logicalTypes[n.kind][n.logical] != nil:
		return logicalTypes[n.kind][n.logical]
	case n.kind < arrayKind:
		return plainTypes[n.kind]
	}
	var fields []arrow.Field
	for i, child := range n.children {
		if n.kind == unionKind && child.kind == nullKind {
			continue
		}
		t := c.dataType(child, depth+1)
		if t == nil {
			return nil
		}
		name, id := fmt.Sprint("member", len(fields)), 0
		if n.kind == recordKind {
			name, id = n.names[i], n.ids[i]
		}
		fields = append(fields, typed.WithID(arrow.Field{Name: name, Type: t, Nullable: true}, id))
	}
	return n.containerOf(fields)
}

func (n *node) containerOf(fields []arrow.Field) arrow.DataType {
	switch {
	case len(fields) == 0:
		return arrow.Null
	case n.kind == arrayKind:
		return arrow.ListOf(fields[0].Type)
	case n.kind == mapKind:
		return arrow.MapOf(arrow.BinaryTypes.String, fields[0].Type)
	case n.kind == recordKind || n.isMixed():
		return arrow.StructOf(fields...)
	case len(fields) == 1:
		return fields[0].Type
	case slices.ContainsFunc(fields, func(f arrow.Field) bool { return arrow.IsFloating(f.Type.ID()) }):
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.PrimitiveTypes.Int64
}

// isMixed reports whether a union is a struct with a member for each branch, as
// in Spark. One of a single type, or of numbers alone, is not.
func (n *node) isMixed() bool {
	branches, numbers := 0, 0
	for _, child := range n.children {
		if child.kind != nullKind {
			branches++
		}
		if intKind <= child.kind && child.kind <= doubleKind && child.logical == "" {
			numbers++
		}
	}
	return branches > 1 && numbers < branches
}

// columnsOf returns the columns of a file of these values, each with its node.
// A column whose type cannot be held has none.
func columnsOf(top *node) ([]arrow.Field, []*node) {
	names, nodes := top.names, top.children
	if top.kind != recordKind {
		names, nodes = []string{"value"}, []*node{top}
	}
	var c converter
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = arrow.Field{Name: names[i], Type: c.dataType(n, 0), Nullable: true}
		if fields[i].Type == arrow.BinaryTypes.String {
			fields[i] = table.Declare(fields[i], n.meaning())
		}
		if top.kind == recordKind {
			fields[i] = typed.WithID(fields[i], top.ids[i])
		}
	}
	return fields, nodes
}

// meaning returns that of a string or an enum, which may be null.
func (n *node) meaning() table.Meaning {
	isEnum := func(n *node) bool { return n.kind == enumKind }
	if isEnum(n) || slices.ContainsFunc(n.children, isEnum) {
		return table.DeclaredCategory
	}
	return table.DeclaredText
}
