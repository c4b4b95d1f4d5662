package features

import (
	"math"
	"slices"
)

// with returns a copy of s that may be changed until it is used.
func (s *Spec) with() *Spec {
	return &Spec{
		Label: s.Label, More: slices.Clone(s.More), Weight: s.Weight, Rows: s.Rows, Columns: slices.Clone(s.Columns), Missing: s.Missing,
		Dropped: slices.Clone(s.Dropped), Warnings: s.Warnings, Tokenizer: s.Tokenizer, AlsoMissing: s.AlsoMissing, Raw: s.Raw,
	}
}

// WithRaw returns a Spec that differs from s in [Spec.Raw].
func (s *Spec) WithRaw(raw bool) *Spec {
	t := s.with()
	t.Raw = raw
	return t
}

// WithoutIDs returns a Spec of the same records that does not list the values of very large
// categories, and so cannot encode rows. It is nil if there is no such category.
func (s *Spec) WithoutIDs() (lean *Spec) {
	for i, c := range s.Columns {
		if c.Embedded && len(c.Vocabulary) > usualVocabulary {
			if lean == nil {
				lean = s.with()
			}
			lean.Columns[i].Vocabulary, lean.Columns[i].Buckets = nil, c.Buckets+len(c.Vocabulary)
		}
	}
	return lean
}

// WithColumns returns a Spec that reads other columns. Those that are left out are dropped for the given reason.
func (s *Spec) WithColumns(columns []Column, reason string) *Spec {
	t := s.with()
	t.Columns = columns
	for i := 0; reason != "" && i < len(s.Columns); i++ {
		if name := s.Columns[i].Name; !slices.ContainsFunc(columns, func(c Column) bool { return c.Name == name }) {
			t.Dropped = append(t.Dropped, Dropped{name, reason})
		}
	}
	return t
}

// SameAnswers reports whether a model's scores mean the same under both Specs.
func (s *Spec) SameAnswers(other *Spec) bool {
	return slices.EqualFunc(s.Targets(), other.Targets(), func(a, b *Label) bool {
		return a.Task == b.Task && a.Loss == b.Loss && slices.Equal(a.Classes, b.Classes) && a.Mean == b.Mean && a.Scale == b.Scale &&
			slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Quantiles, b.Quantiles)
	})
}

// A Field is one number or category of a record.
type Field struct {
	// Column is its column's place in the Spec.
	Column int
	// Categories is how many values a category has, and 0 for a number.
	Categories int
	offset     int
}

// Fields lists those of a record: the numbers, then the categories. Text and images have none.
func (s *Spec) Fields() []Field {
	var numbers, categories []Field
	for i, slot := range s.layout().slots {
		for n := range slot.numbers() {
			numbers = append(numbers, Field{Column: i, offset: slot.offset + n*numberBytes})
		}
		if slot.Type == TypeCategory {
			categories = append(categories, Field{Column: i, Categories: max(slot.Levels()-1, 1), offset: slot.offset})
		}
	}
	return append(numbers, categories...)
}

// Read fills dst with the field of the first records. Categories count from 0, and one that is unknown is NaN.
func (f Field) Read(dst []float32, records [][]byte) {
	records = records[:len(dst)]
	if f.Categories == 0 {
		for i, record := range records {
			dst[i] = math.Float32frombits(order.Uint32(record[f.offset : f.offset+numberBytes]))
		}
		return
	}
	for i, record := range records {
		dst[i] = notANumber
		if index := order.Uint32(record[f.offset:]); index > 0 {
			dst[i] = float32(index - 1)
		}
	}
}

// Span gives the bytes of a record that come from one column. Of a sparse vector that is
// its count of elements, which can be cleared, but means nothing in another record.
func (s *Spec) Span(column int) (from, to int) {
	if slot := s.layout().slots[column]; slot.Sparse != nil {
		return slot.offset, slot.offset + indexBytes
	}
	switch slot := s.layout().slots[column]; slot.Type {
	case TypeCategory:
		return slot.offset, slot.offset + indexBytes
	case TypeText:
		return slot.offset, slot.offset + indexBytes*slot.Text.Length
	case TypeSequence, TypeTensor:
		return slot.offset, slot.offset + numberBytes*slot.floats()
	case TypeImage:
		return slot.offset, slot.offset + slot.Image.Size()
	default:
		return slot.offset, slot.offset + numberBytes*slot.numbers()
	}
}

// Places gives, for each element of the input "features", its column's place in the Spec.
func (s *Spec) Places() (columns []int) {
	for _, f := range s.Fields() {
		width := 1
		if f.Categories > 0 {
			width = s.Columns[f.Column].oneHotWidth()
		}
		columns = append(columns, slices.Repeat([]int{f.Column}, width)...)
	}
	return columns
}

var notANumber = float32(math.NaN())

// value gives what a record holds for a number.
func (l *layout) value(s *Scaling, x float32, missing bool) float32 {
	switch {
	case l.raw && missing:
		return notANumber
	case l.raw:
		return x
	case missing:
		return s.apply(s.Fill)
	}
	return s.apply(x)
}

// Undo gives the number that is scaled to y.
func (s *Scaling) Undo(y float64) float64 {
	x := y*float64(s.Scale) + float64(s.Shift)
	if s.Unit == 0 {
		return x
	}
	return float64(s.Centre) + math.Copysign(math.Expm1(math.Abs(x))*float64(s.Unit), x)
}
