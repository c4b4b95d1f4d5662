package features

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/io/table"
)

// Use says what rows are encoded for, and so which columns they need.
type Use int

// The uses.
const (
	Training   Use = iota // needs the label and the weight; a label of no class is a reject
	Evaluating            // needs the label, and reads the weight if its column is there
	Predicting            // reads neither
)

// Encoded is a batch as examples.
type Encoded struct {
	Rows    []int     // the batch's usable rows, in order; the next four follow it
	Records []byte    // RecordSize bytes each
	Targets []float32 // the class (-1 if training never saw it) or the scaled value; nil when predicting
	Values  []float64 // a regression's labels in their own units
	Weights []float32 // divided by their mean in training; nil without a weight column

	Rejects         []table.Reject // the other rows; not those that the batch came with
	RejectedTargets []float32      // the class of each, or -1

	Unseen       map[string]int64 // by column, the cells that are not in its vocabulary
	Unparsed     map[string]int64 // by column, the cells of the wrong type, which count as missing
	UnseenLabels map[string]int64 // by label, the usable rows of no known class
}

// binding is where a Spec's columns lie in one schema. Absent ones are at -1.
type binding struct {
	label, weight int
	features      []int
}

// CheckSchema reports what keeps data with these columns from being encoded.
func (s *Spec) CheckSchema(schema *arrow.Schema, use Use) error {
	_, err := s.bind(schema, use)
	return err
}

func (s *Spec) bind(schema *arrow.Schema, use Use) (binding, error) {
	b := binding{label: -1, weight: -1}
	var err error
	if b.features, err = s.findFeatures(schema); err != nil || use == Predicting {
		return b, err
	}
	if b.label, err = findScalar(schema, "the label (--label)", s.Label.Name); err != nil || s.Weight == nil {
		return b, err
	}
	if _, ok := table.FindColumn(schema, s.Weight.Name); ok || use == Training {
		b.weight, err = findScalar(schema, "the weight (--weight)", s.Weight.Name)
	}
	return b, err
}

func (s *Spec) findFeatures(schema *arrow.Schema) ([]int, error) {
	found := make([]int, len(s.Columns))
	var absent []string
	for i := range s.Columns {
		c := &s.Columns[i]
		var ok bool
		switch found[i], ok = table.FindColumn(schema, c.Name); {
		case !ok:
			absent = append(absent, c.Name)
		case !readsAs(schema.Field(found[i]), c.Type):
			return nil, fmt.Errorf("column %q is of type %s, but the model reads it as %s", c.Name, schema.Field(found[i]).Type, c.Type)
		}
	}
	switch len(absent) {
	case 0:
		return found, nil
	case 1:
		return nil, fmt.Errorf("the data has no column %q, which the model needs%s", absent[0], suggest.Hint(absent[0], s.spareColumns(schema, found)))
	}
	return nil, fmt.Errorf("the data lacks %d columns that the model needs: %s\nits columns are %s",
		len(absent), quoteAll(absent, 8), quoteAll(columnNames(schema), 8))
}

// spareColumns returns the names that might be a missing column's, misspelled.
func (s *Spec) spareColumns(schema *arrow.Schema, found []int) []string {
	used := make(map[int]bool, len(found))
	for _, i := range found {
		used[i] = true
	}
	var spare []string
	for i, name := range columnNames(schema) {
		if !used[i] && name != s.Label.Name {
			spare = append(spare, name)
		}
	}
	return spare
}

// An encoder fills the records of one batch, a column at a time.
type encoder struct {
	*layout
	rows       int
	semicolons bool
	problems   []string // by row, the first reason to reject it
	out        Encoded
}

// Encode turns b's rows into examples; a row that cannot be used is a reject.
// It is safe to call concurrently, and decodes images on nn.Threads goroutines.
func (s *Spec) Encode(b table.Batch, use Use) (Encoded, error) {
	if b.Len() == 0 {
		return Encoded{}, nil
	}
	schema := b.Record.Schema()
	at, err := s.bind(schema, use)
	if err != nil {
		return Encoded{}, inFile(b, err)
	}
	e := &encoder{layout: s.layout(), rows: b.Len(), semicolons: hasSemicolons(schema), problems: make([]string, b.Len())}
	e.out.Records = make([]byte, e.rows*e.size)
	classifies := s.Label.Task == Classify
	if at.label >= 0 {
		e.out.Targets = make([]float32, e.rows)
		if classifies {
			e.encodeClasses(s.Label.Name, b.Record.Column(at.label), use)
		} else {
			e.encodeValues(&s.Label, b.Record.Column(at.label))
		}
	}
	if at.weight >= 0 {
		e.encodeWeights(s.Weight, b.Record.Column(at.weight))
	}
	for i, slot := range e.slots {
		e.encodeColumn(slot, schema.Field(at.features[i]), b.Record.Column(at.features[i]))
	}
	if classifies && at.label >= 0 {
		e.countUnseenLabels(b.Record.Column(at.label))
	}
	e.removeRejects(b)
	return e.out, nil
}

func (e *encoder) encodeColumn(s slot, field arrow.Field, column arrow.Array) {
	switch s.Type {
	case typeCategory:
		e.encodeCategories(s, column)
	case typeDate:
		e.encodeDates(s, column)
	case typeVector:
		e.encodeVectors(s, column)
	case typeImage:
		e.encodeImages(s, newImageSource(field, column))
	default:
		e.encodeNumbers(s, column)
	}
}

// at returns a row's record from a column's place on.
func (e *encoder) at(row int, s slot) []byte { return e.out.Records[row*e.size+s.offset:] }

// reject may be called concurrently for different rows.
func (e *encoder) reject(row int, column string, why error) {
	if e.problems[row] == "" {
		e.problems[row] = fmt.Sprintf("column %q: %v", column, why)
	}
}

func (e *encoder) removeRejects(b table.Batch) {
	out := &e.out
	out.Rows = make([]int, 0, e.rows)
	for row, problem := range e.problems {
		if problem == "" {
			out.Rows = append(out.Rows, row)
			continue
		}
		class := float32(unknownClass)
		if out.Targets != nil && out.Values == nil {
			class = out.Targets[row]
		}
		out.Rejects = append(out.Rejects, b.Reject(row, problem))
		out.RejectedTargets = append(out.RejectedTargets, class)
	}
	if len(out.Rejects) > 0 {
		out.Records = keep(out.Records, out.Rows, e.size)
		out.Targets, out.Values, out.Weights = keep(out.Targets, out.Rows, 1), keep(out.Values, out.Rows, 1), keep(out.Weights, out.Rows, 1)
	}
}

// keep moves the given rows, of size elements each, to the front.
func keep[T any](values []T, rows []int, size int) []T {
	if values == nil {
		return nil
	}
	for i, row := range rows {
		copy(values[i*size:], values[row*size:][:size])
	}
	return values[:len(rows)*size]
}

func count(counts *map[string]int64, key string, n int64) {
	if n == 0 {
		return
	}
	if *counts == nil {
		*counts = map[string]int64{}
	}
	(*counts)[key] += n
}

var order = binary.LittleEndian

// putNumber returns the rest of dst, as does putFlag.
func putNumber(dst []byte, x float32) []byte {
	order.PutUint32(dst, math.Float32bits(x))
	return dst[numberBytes:]
}

func putFlag(dst []byte, set bool) []byte { return putNumber(dst, float32(bit(set))) }
