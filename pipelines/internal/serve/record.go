package serve

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
)

// A source says which of a request's columns fill one of the model's, and as what type.
type source struct {
	columns []int
	as      string
	fields  []field
}

// record gives the model's columns for the rows that have no problem, having
// noted those that do. Every cell but an image becomes text, as in a CSV file,
// so that no row's types depend on another's.
func (t *rows) record(m *model) (arrow.RecordBatch, error) {
	schema, sources, err := t.bind(m)
	if err != nil {
		return nil, err
	}
	builders := make([]*array.BinaryBuilder, len(sources))
	for c := range builders {
		builders[c] = array.NewBinaryBuilder(memory.DefaultAllocator, schema.Field(c).Type.(arrow.BinaryDataType))
	}
	cells, size := make([][]byte, len(sources)), 0
	for i := range t.list {
		r := &t.list[i]
		for c := 0; c < len(sources) && r.problem == ""; c++ {
			if cells[c], err = sources[c].cell(*r); err != nil {
				r.problem = fmt.Sprintf("column %q: %v", schema.Field(c).Name, err)
			}
			if size += len(cells[c]) + cellBytes; size > maxAnswerBytes {
				return nil, errLargeAnswer
			}
		}
		for c := 0; c < len(sources) && r.problem == ""; c++ {
			if cells[c] == nil {
				builders[c].AppendNull()
			} else {
				builders[c].Append(cells[c])
			}
		}
	}
	columns := make([]arrow.Array, len(builders))
	for c, b := range builders {
		columns[c] = array.MakeFromData(b.NewArray().Data())
	}
	return array.NewRecordBatch(schema, columns, -1), nil
}

// cell gives nil for a missing value.
func (s source) cell(r row) ([]byte, error) {
	switch v := s.valueIn(r); {
	case s.as == features.TypeImage && r.file != nil:
		return r.file, nil
	case v.isMissing():
		return nil, nil
	default:
		return spell(v, s.as)
	}
}

func (t *rows) bind(m *model) (*arrow.Schema, []source, error) {
	if m.Spec == nil && m.image == "" {
		return t.bindForeign(m)
	}
	sources := make([]source, len(m.Inputs))
	for i, in := range m.Inputs {
		sources[i] = source{t.find(in.Name, m.schema.HasField), in.Type, t.fieldsFor(in.Name)}
	}
	present := func(i int) bool {
		has := func(r row) bool { return sources[i].valueIn(r) != nil }
		return len(sources[i].columns) > 0 || len(sources[i].fields) > 0 && slices.ContainsFunc(t.list, has) ||
			m.Inputs[i].Name == m.image && t.list[0].file != nil
	}
	return m.schema, sources, m.checkPresent(present, t.names)
}

// checkPresent refuses a request in which no row has one of the model's inputs,
// unless training saw that one missing and no name looks like a slip for it.
func (m *model) checkPresent(present func(input int) bool, names func() []string) error {
	var absent, needed []string
	for i, in := range m.Inputs {
		if !present(i) {
			if absent = append(absent, in.Name); !in.Optional {
				needed = append(needed, in.Name)
			}
		}
	}
	const remedy = "send null for a value that is missing"
	switch {
	case absent == nil:
		return nil
	case m.image != "" && slices.Contains(absent, m.image):
		return badRequest("the request has no image: post its file as the body or in a form, or its base64 as %q", m.image)
	case len(absent) == len(m.Inputs):
		return badRequest("the request has none of the model's columns, which are %s", someOf(absent))
	}
	spare := m.strangers(names())
	for _, name := range absent {
		if hint := suggest.Hint(name, spare); hint != "" {
			return badRequest("the request has no column %q, which the model needs%s; %s", name, hint, remedy)
		}
	}
	if needed != nil {
		return badRequest("the request lacks %s, which the model needs; %s", someOf(needed), remedy)
	}
	return nil
}

// strangers returns the first few names that training did not see and that are not kept.
func (m *model) strangers(names []string) (strange []string) {
	const most, longest = 32, 100
	known := slices.Concat(m.keep, m.Spec.LabelNames(), namesOf(m.Spec.Dropped, func(d features.Dropped) string { return d.Name }))
	for _, name := range names {
		if _, isInput := m.input(name); !isInput && len(name) <= longest && !slices.ContainsFunc(known, func(k string) bool { return fold(k) == fold(name) }) {
			if strange = append(strange, name); len(strange) == most {
				break
			}
		}
	}
	return strange
}

// bindForeign has the model choose its columns as it does from a file, but for this request alone.
func (t *rows) bindForeign(m *model) (*arrow.Schema, []source, error) {
	var fields []arrow.Field
	var samples []arrow.Array
	var found [][]int
	for _, c := range t.columns {
		if !c.variant {
			columns := t.find(c.name, t.standsAlone)
			sample := t.sample(columns)
			fields, samples, found = append(fields, arrow.Field{Name: c.name, Type: sample.DataType(), Nullable: true}), append(samples, sample), append(found, columns)
		}
	}
	chosen, err := m.Sources(array.NewRecordBatch(arrow.NewSchema(fields, nil), samples, int64(len(t.list))), predictor.Options{Keep: m.keep, Inputs: m.inputs})
	if err != nil {
		return nil, nil, badRequest("%w", err)
	}
	inputs, sources := make([]arrow.Field, len(chosen)), make([]source, len(chosen))
	for i, c := range chosen {
		inputs[i], sources[i] = textField(c.Name), source{columns: found[c.Column], as: c.Type}
	}
	return arrow.NewSchema(inputs, nil), sources, nil
}

// sample returns an array of the type that a column would have in a file. Only
// text is given its values, since only that is told apart by them.
func (t *rows) sample(columns []int) arrow.Array {
	has := func(kind func(value) bool) bool {
		return slices.ContainsFunc(t.list, func(r row) bool { return kind(r.first(columns)) })
	}
	// The odd list among numbers must not make the column the model's whole input.
	var lists, present int
	for _, r := range t.list {
		if v := r.first(columns); !v.isMissing() {
			if present++; v.isList() || isSparkVector(v) {
				lists++
			}
		}
	}
	var dataType arrow.DataType
	switch {
	case lists > 0 && 2*lists >= present:
		dataType = arrow.ListOf(arrow.PrimitiveTypes.Float64)
	case has(value.isString) || present == 0:
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		for _, r := range t.list {
			texts.BinaryBuilder.Append(r.first(columns).text())
		}
		return texts.NewArray()
	case has(value.isNumber):
		dataType = arrow.PrimitiveTypes.Float64
	case has(value.isObject):
		dataType = arrow.StructOf()
	default:
		dataType = arrow.FixedWidthTypes.Boolean
	}
	return array.MakeArrayOfNull(memory.DefaultAllocator, dataType, len(t.list))
}
