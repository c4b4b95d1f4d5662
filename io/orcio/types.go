package orcio

import (
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/table"
)

type kind int64

const (
	booleanKind kind = iota
	byteKind
	shortKind
	intKind
	longKind
	floatKind
	doubleKind
	stringKind
	binaryKind
	timestampKind
	listKind
	mapKind
	structKind
	unionKind
	decimalKind
	dateKind
	varcharKind
	charKind
	instantKind
	geometryKind
	geographyKind
)

var plainTypes = map[kind]arrow.DataType{
	booleanKind: arrow.FixedWidthTypes.Boolean, byteKind: arrow.PrimitiveTypes.Int8, shortKind: arrow.PrimitiveTypes.Int16,
	intKind: arrow.PrimitiveTypes.Int32, longKind: arrow.PrimitiveTypes.Int64, dateKind: arrow.FixedWidthTypes.Date32,
	floatKind: arrow.PrimitiveTypes.Float32, doubleKind: arrow.PrimitiveTypes.Float64,
	stringKind: arrow.BinaryTypes.String, varcharKind: arrow.BinaryTypes.String, charKind: arrow.BinaryTypes.String,
	binaryKind: arrow.BinaryTypes.Binary, geometryKind: arrow.BinaryTypes.Binary, geographyKind: arrow.BinaryTypes.Binary,
}

// Hive 0.11 stated no digits for a decimal. These are the ones that ORC's own reader gives it.
const oldPrecision, oldScale = 38, 6

// A column is a node in the tree of a file's types.
type column struct {
	id               int
	name             string
	kind             kind
	precision, scale int32
	attributes       map[string]string
	children         []*column
	unit             arrow.TimeUnit // in which times are given
}

// parseTypes makes a tree of a list, in which each type is followed by its children.
func parseTypes(types []message) *column {
	if len(types) > 4*table.MaxColumns {
		fail("it has more columns than the limit of %d", table.MaxColumns)
	}
	next := 0
	var parse func(name string, depth int) *column
	parse = func(name string, depth int) *column {
		if depth > table.MaxNesting+1 {
			fail("column %q is nested more deeply than the limit of %d", name, table.MaxNesting)
		}
		if next >= len(types) {
			fail("its list of types is damaged")
		}
		m := types[next]
		c := newColumn(next, name, m)
		next++
		for i, id := range m.numbers(subtypesField) {
			if id != uint64(next) || c.kind == structKind && i >= len(m[namesField]) {
				fail("its list of types is damaged")
			}
			member := fmt.Sprint("field", i)
			if c.kind == structKind {
				member = string(m[namesField][i].bytes)
			}
			c.children = append(c.children, parse(member, depth+1))
		}
		if n := len(c.children); c.kind == listKind && n != 1 || c.kind == mapKind && n != 2 {
			fail("its list of types is damaged")
		}
		return c
	}
	return parse("value", 0)
}

func newColumn(id int, name string, m message) *column {
	c := &column{id: id, name: name, kind: kind(m.count(kindField)), attributes: map[string]string{}}
	if c.kind > geographyKind {
		fail("column %q needs the type number %d", name, c.kind)
	}
	c.precision, c.scale = int32(min(m.count(precisionField), 38)), int32(min(m.count(scaleField), 38))
	for _, pair := range m.children(attributesField) {
		c.attributes[pair.text(keyField)] = pair.text(valueField)
	}
	return c
}

// all ranges over c and all that it holds.
func (c *column) all(yield func(*column) bool) {
	for queue := []*column{c}; len(queue) > 0 && yield(queue[0]); {
		queue = append(queue[1:], queue[0].children...)
	}
}

func (c *column) isTime() bool { return c.kind == timestampKind || c.kind == instantKind }

func (c *column) setUnit(unit arrow.TimeUnit) {
	for inner := range c.all {
		inner.unit = unit
	}
}

func (c *column) field() arrow.Field {
	id, _ := strconv.Atoi(c.attributes["iceberg.id"]) // 0 for none
	return typed.WithID(arrow.Field{Name: c.name, Type: c.dataType(), Nullable: true}, id)
}

func (c *column) dataType() arrow.DataType {
	var members []arrow.Field
	for _, child := range c.children {
		members = append(members, child.field())
	}
	switch c.kind {
	case timestampKind:
		return &arrow.TimestampType{Unit: c.unit}
	case instantKind:
		return &arrow.TimestampType{Unit: c.unit, TimeZone: "UTC"}
	case decimalKind:
		if c.precision == 0 {
			return &arrow.Decimal128Type{Precision: oldPrecision, Scale: oldScale}
		}
		return &arrow.Decimal128Type{Precision: c.precision, Scale: c.scale}
	case listKind:
		return arrow.ListOf(members[0].Type)
	case mapKind:
		return arrow.MapOf(members[0].Type, members[1].Type)
	case structKind:
		return arrow.StructOf(members...)
	case unionKind:
		return arrow.StructOf(append([]arrow.Field{{Name: "tag", Type: arrow.PrimitiveTypes.Int8, Nullable: true}}, members...)...)
	}
	if c.kind == longKind && c.attributes["spark.sql.catalyst.type"] == "timestamp_ntz" {
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	}
	return plainTypes[c.kind]
}
