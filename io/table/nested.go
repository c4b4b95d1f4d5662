package table

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/internal/celltext"
)

// A column is a stored one, or a field at any depth of a stored struct, such as customer.score.
type column struct {
	arrow.Field
	path []int // its position at each level
}

// findField finds a column as [FindColumn] does, or else a field by its dotted name.
func findField(schema *arrow.Schema, name string) (column, bool) {
	if at, ok := FindColumn(schema, name); ok {
		return column{schema.Field(at), []int{at}}, true
	}
	for i := range schema.NumFields() {
		f := schema.Field(i)
		members, isStruct := f.Type.(*arrow.StructType)
		if !isStruct || len(name) <= len(f.Name) || !sameName(name[:len(f.Name)+1], f.Name+".") {
			continue
		}
		if inner, ok := findField(arrow.NewSchema(members.Fields(), nil), name[len(f.Name)+1:]); ok {
			return column{f, []int{i}}.member(inner), true
		}
	}
	return column{}, false
}

// member places inner below c.
func (c column) member(inner column) column {
	marks := map[string]string{bridge.NestedKey: "true"}
	if celltext.IsText(inner.Type) {
		marks[meaningKey] = string(DeclaredText)
	}
	field := arrow.Field{Name: c.Name + "." + inner.Name, Type: inner.Type, Nullable: true, Metadata: arrow.MetadataFrom(marks)}
	return column{field, slices.Concat(c.path, inner.path)}
}

// in returns c's cells. A field of a null struct is null.
func (c column) in(record arrow.RecordBatch) arrow.Array {
	cells := record.Column(c.path[0])
	for _, i := range c.path[1:] {
		cells = withNullsOf(cells, cells.(*array.Struct).Field(i))
	}
	return cells
}

func withNullsOf(parent, member arrow.Array) arrow.Array {
	if parent.NullN() == 0 || member.DataType().ID() == arrow.NULL {
		return member
	}
	data, nulls := member.Data(), 0
	valid := make([]byte, bitutil.BytesForBits(int64(data.Offset()+data.Len())))
	for row := range member.Len() {
		if parent.IsValid(row) && member.IsValid(row) {
			bitutil.SetBit(valid, data.Offset()+row)
		} else {
			nulls++
		}
	}
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)
	masked := array.NewData(data.DataType(), data.Len(), buffers, data.Children(), nulls, data.Offset())
	if data.DataType().ID() == arrow.DICTIONARY {
		masked.SetDictionary(data.Dictionary())
	}
	return array.MakeFromData(masked)
}

// A view is the columns that a source gives. The nil view gives the stored ones.
type view []column

func (s Source) view(stored *arrow.Schema) (v view) {
	fields := stored.Fields()
	if s.Where == "" && !slices.ContainsFunc(fields, isStruct) {
		return nil
	}
	for i, f := range fields {
		v = s.appendFlat(v, column{f, []int{i}})
	}
	absent, needs := false, s.needed()
	for _, name := range slices.Concat(s.Columns, s.Fields) {
		c, ok := findField(stored, name)
		if ok && len(c.path) > 1 && !slices.ContainsFunc(v, func(known column) bool { return known.Name == c.Name }) {
			v = append(v, c)
		}
		// Loading the images makes the columns "image" and "image_path".
		isMade := s.Images.Column != "" && (sameName(name, imageColumn) || sameName(name, imageColumn+"_path"))
		absent = absent || !ok && !isMade && needs(name)
	}
	if absent { // as in narrow
		return v
	}
	return slices.DeleteFunc(v, func(c column) bool {
		return !needs(c.Name) && (s.Images.Column == "" || !sameName(c.Name, s.Images.Column) && !sameName(c.Name, imageColumn))
	})
}

func isStruct(f arrow.Field) bool { return f.Type.ID() == arrow.STRUCT }

// appendFlat appends c, or its fields if s takes it apart.
func (s Source) appendFlat(v view, c column) view {
	members, ok := c.Type.(*arrow.StructType)
	isNamed := func(name string) bool { return sameName(name, c.Name) }
	if !ok || !s.Flatten || isOneValue(members) || slices.ContainsFunc(slices.Concat(s.Columns, s.Fields), isNamed) {
		return append(v, c)
	}
	for i, f := range members.Fields() {
		v = s.appendFlat(v, c.member(column{f, []int{i}}))
	}
	return v
}

// isOneValue knows Spark ML's vectors and Hugging Face's files.
func isOneValue(t *arrow.StructType) bool {
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return len(t.FieldIndices(name)) == 0 })
	}
	return t.NumFields() == 0 || has("type", "values") || has("bytes", "path")
}

func (v view) schema(stored *arrow.Schema) *arrow.Schema {
	if v == nil {
		return stored
	}
	fields := make([]arrow.Field, len(v))
	for i, c := range v {
		fields[i] = c.Field
	}
	return arrow.NewSchema(fields, new(stored.Metadata()))
}

func (v view) of(record arrow.RecordBatch) arrow.RecordBatch {
	if v == nil {
		return record
	}
	cols := make([]arrow.Array, len(v))
	for i, c := range v {
		cols[i] = c.in(record)
	}
	return array.NewRecordBatch(v.schema(record.Schema()), cols, record.NumRows())
}

func namesOf(schema *arrow.Schema) (names []string) {
	for _, f := range schema.Fields() {
		names = append(names, f.Name)
	}
	return names
}

// WithFields returns b with a further column for each name that is a field of one of its structs, such as customer.score.
func (b Batch) WithFields(names ...string) Batch {
	if b.Record != nil {
		b.Record = Source{Fields: names}.view(b.Record.Schema()).of(b.Record)
	}
	return b
}
