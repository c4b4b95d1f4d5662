// Package lake has what tables with a log have in common. A catalogue replays its log into a [Table] and
// its live files, and this package plans and reads them: by the columns' ids, and without the deleted rows.
package lake

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Column is a table's column, or a part of one.
type Column struct {
	Name string
	// Type is Struct, List, Map, decimal(P,S), or a key of scalarTypes.
	Type    string
	Members []Column `json:",omitempty"` // a struct's fields, a list's element, or a map's key and value
	// A file that numbers its fields has the column under ID, unless that is 0. Another has it under one of Stored.
	ID     int      `json:",omitempty"`
	Stored []string `json:",omitempty"`
	// Default is the value in the files that lack the column.
	Default   *string `json:",omitempty"`
	Partition bool    `json:",omitempty"`
}

// The types that have members.
const (
	Struct = "struct"
	List   = "list"
	Map    = "map"
)

// scalarTypes are by Iceberg's names, and Delta's for those that Iceberg lacks.
var scalarTypes = map[string]arrow.DataType{
	"boolean": arrow.FixedWidthTypes.Boolean, "byte": arrow.PrimitiveTypes.Int8, "short": arrow.PrimitiveTypes.Int16,
	"int": arrow.PrimitiveTypes.Int32, "long": arrow.PrimitiveTypes.Int64,
	"float": arrow.PrimitiveTypes.Float32, "double": arrow.PrimitiveTypes.Float64,
	"string": arrow.BinaryTypes.String, "uuid": arrow.BinaryTypes.String, "binary": arrow.BinaryTypes.Binary,
	"date": arrow.FixedWidthTypes.Date32, "time": arrow.FixedWidthTypes.Time64us, "unknown": arrow.Null,
	"timestamp": &arrow.TimestampType{Unit: arrow.Microsecond}, "timestamptz": arrow.FixedWidthTypes.Timestamp_us,
	"timestamp_ns": &arrow.TimestampType{Unit: arrow.Nanosecond}, "timestamptz_ns": arrow.FixedWidthTypes.Timestamp_ns,
}

// Key names a column in [Reading.Values]. It outlasts a change of name.
func (c Column) Key() string {
	if c.ID == 0 && len(c.Stored) > 0 {
		return c.Stored[0]
	}
	return strconv.Itoa(c.ID)
}

// DataType returns an error for a type that cannot be read.
func (c Column) DataType() (arrow.DataType, error) { return c.dataType(0) }

func (c Column) dataType(depth int) (arrow.DataType, error) {
	if t := scalarTypes[c.Type]; t != nil {
		return t, nil
	}
	if depth > table.MaxNesting {
		return nil, fmt.Errorf("it is nested more deeply than the limit of %d", table.MaxNesting)
	}
	var members []arrow.Field
	for _, m := range c.Members {
		t, err := m.dataType(depth + 1)
		if err != nil {
			return nil, err
		}
		members = append(members, arrow.Field{Name: m.Name, Type: t, Nullable: true})
	}
	var precision, scale int32
	_, _ = fmt.Sscanf(strings.ReplaceAll(c.Type, " ", ""), "decimal(%d,%d)", &precision, &scale) // any other leaves them 0
	switch {
	case c.Type == Struct:
		return arrow.StructOf(members...), nil
	case c.Type == List && len(members) == 1:
		return arrow.ListOf(members[0].Type), nil
	case c.Type == Map && len(members) == 2:
		return arrow.MapOf(members[0].Type, members[1].Type), nil
	case 0 < precision && precision <= 38 && 0 <= scale && scale <= 38:
		return &arrow.Decimal128Type{Precision: precision, Scale: scale}, nil
	}
	return nil, fmt.Errorf("it needs the type %s", c.Type)
}

func (c Column) field() (arrow.Field, error) {
	t, err := c.DataType()
	f := arrow.Field{Name: c.Name, Type: t, Nullable: true}
	if err == nil && celltext.IsText(t) {
		f = table.Declare(f, table.DeclaredText)
	}
	if c.Partition {
		marks := f.Metadata.ToMap()
		marks[bridge.PartitionKey] = "true"
		f.Metadata = arrow.MetadataFrom(marks)
	}
	return f, err
}

// findIn returns the position of c among a file's fields, or -1.
func (c Column) findIn(stored []arrow.Field) int {
	if c.ID != 0 && slices.ContainsFunc(stored, func(f arrow.Field) bool { return typed.IDOf(f) != 0 }) {
		return slices.IndexFunc(stored, func(f arrow.Field) bool { return typed.IDOf(f) == c.ID })
	}
	if at := slices.IndexFunc(stored, func(f arrow.Field) bool { return slices.Contains(c.Stored, f.Name) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(stored, func(f arrow.Field) bool {
		return slices.ContainsFunc(c.Stored, func(name string) bool { return strings.EqualFold(name, f.Name) })
	})
}

// ColumnNamed finds a column, in any case of letters if none has the very name.
func ColumnNamed(columns []Column, name string) (Column, bool) {
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		return Column{}, false
	}
	return columns[at], true
}

// constant returns n cells of c that hold one value, or null.
func (c Column) constant(value *string, n int) (arrow.Array, error) {
	t, err := c.DataType()
	if err != nil || value == nil {
		return array.NewNull(n), err
	}
	one := array.NewBuilder(memory.DefaultAllocator, t)
	switch one := one.(type) {
	case *array.StringBuilder:
		one.Append(*value)
	case *array.BinaryBuilder:
		one.AppendString(*value)
	case *array.TimestampBuilder:
		var ticks arrow.Timestamp
		if moment, ok := where.ParseTime(*value); ok {
			ticks, err = arrow.TimestampFromTime(moment, t.(*arrow.TimestampType).Unit)
		} else {
			err = strconv.ErrSyntax
		}
		one.Append(ticks)
	default:
		err = one.AppendValueFromString(*value)
	}
	if err != nil {
		return nil, fmt.Errorf("the log gives column %q the value %.40q, which is no %s", c.Name, *value, c.Type)
	}
	cell, err := scalar.GetScalar(one.NewArray(), 0)
	if err != nil {
		return nil, err
	}
	return scalar.MakeArrayFromScalar(cell, n, memory.DefaultAllocator)
}

// renamed gives the fields inside a file's column the table's names, and drops those that the
// table has dropped. It copies no cells. stored is the type with the fields' ids.
func (c Column) renamed(data arrow.ArrayData, stored arrow.DataType) (arrow.ArrayData, error) {
	retyped := func(t arrow.DataType, children ...arrow.ArrayData) arrow.ArrayData {
		return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
	}
	members, isStruct := stored.(*arrow.StructType)
	list, isList := stored.(arrow.ListLikeType)
	switch {
	case c.Type == "uuid":
		return uuids(array.MakeFromData(data)), nil
	case c.Type == "time" && stored.ID() == arrow.INT64: // as in ORC
		return retyped(arrow.FixedWidthTypes.Time64us), nil
	case c.Type == Struct && isStruct:
		fields, children, err := c.renamedMembers(data, members.Fields())
		return retyped(arrow.StructOf(fields...), children...), err
	case c.Type != List && c.Type != Map || !isList:
		return data, nil
	}
	element := c.Members[0]
	if entry, ok := list.Elem().(*arrow.StructType); c.Type == Map && ok && entry.NumFields() == 2 {
		element = Column{Type: Struct, Members: slices.Clone(c.Members)}
		for i, name := range []string{"key", "value"} {
			element.Members[i].Name, element.Members[i].ID, element.Members[i].Stored = name, 0, []string{entry.Field(i).Name}
		}
	}
	elements, err := element.renamed(data.Children()[0], list.Elem())
	if err != nil {
		return nil, err
	}
	switch t := data.DataType().(type) {
	case *arrow.LargeListType:
		return retyped(arrow.LargeListOf(elements.DataType()), elements), nil
	case *arrow.FixedSizeListType:
		return retyped(arrow.FixedSizeListOf(t.Len(), elements.DataType()), elements), nil
	}
	return retyped(arrow.ListOf(elements.DataType()), elements), nil
}

func (c Column) renamedMembers(data arrow.ArrayData, stored []arrow.Field) (fields []arrow.Field, children []arrow.ArrayData, _ error) {
	for _, m := range c.Members {
		var child arrow.ArrayData
		if at := m.findIn(stored); at >= 0 {
			var err error
			if child, err = m.renamed(data.Children()[at], stored[at].Type); err != nil {
				return nil, nil, err
			}
		} else {
			cells, err := m.constant(m.Default, data.Offset()+data.Len())
			if err != nil {
				return nil, nil, err
			}
			child = cells.Data()
		}
		fields, children = append(fields, arrow.Field{Name: m.Name, Type: child.DataType(), Nullable: true}), append(children, child)
	}
	return fields, children, nil
}

// uuids writes 16 bytes as Spark shows them.
func uuids(col arrow.Array) arrow.ArrayData {
	if marked, ok := col.(array.ExtensionArray); ok {
		col = marked.Storage()
	}
	raw, ok := col.(interface{ Value(int) []byte })
	if !ok {
		return col.Data()
	}
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range col.Len() {
		if id := raw.Value(row); col.IsValid(row) && len(id) == 16 {
			texts.Append(UUID(id))
		} else {
			texts.AppendNull()
		}
	}
	return texts.NewArray().Data()
}

// UUID writes 16 bytes in the usual five groups.
func UUID(id []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
