package predictor

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// An outputColumn is a column that prediction adds. Its type depends only on
// the model, so all batches have one schema.
type outputColumn struct {
	name string
	fill func(Answers) arrow.Array
}

func (p *Predictor) outputColumns(o Options) []outputColumn {
	if p.Spec == nil {
		return p.foreign.outputColumns()
	}
	labels := p.Classes()
	if len(labels) == 0 {
		return []outputColumn{{"prediction", func(a Answers) arrow.Array { return build(array.NewFloat64Builder, a.Values) }}}
	}
	columns := []outputColumn{
		{"prediction", func(a Answers) arrow.Array { return labelColumn(labels, a.Classes) }},
		{"probability", func(a Answers) arrow.Array { return build(array.NewFloat32Builder, a.Probability) }},
	}
	if o.AllProbabilities {
		for class, label := range labels {
			columns = append(columns, outputColumn{"probability_" + label, func(a Answers) arrow.Array {
				column := make([]float32, len(a.Rows))
				for row := range column {
					column[row] = a.Probabilities[row*len(labels)+class]
				}
				return build(array.NewFloat32Builder, column)
			}})
		}
	}
	return columns
}

// labelColumn types the labels as integers or booleans if every one is spelled
// as such a value prints, so that 007 stays text.
func labelColumn(labels []string, classes []int) arrow.Array {
	if integers, ok := asIntegers(labels); ok {
		return build(array.NewInt64Builder, lookUp(integers, classes))
	}
	if len(labels) == 2 && slices.Contains(labels, "true") && slices.Contains(labels, "false") {
		return build(array.NewBooleanBuilder, lookUp([]bool{labels[0] == "true", labels[1] == "true"}, classes))
	}
	return build(array.NewStringBuilder, lookUp(labels, classes))
}

func asIntegers(labels []string) ([]int64, bool) {
	integers := make([]int64, len(labels))
	for i, label := range labels {
		integers[i], _ = strconv.ParseInt(label, 10, 64)
		if strconv.FormatInt(integers[i], 10) != label {
			return nil, false
		}
	}
	return integers, true
}

func lookUp[T any](values []T, indices []int) []T {
	found := make([]T, len(indices))
	for i, index := range indices {
		found[i] = values[index]
	}
	return found
}

type builderOf[T any] interface {
	AppendValues(values []T, valid []bool)
	NewArray() arrow.Array
}

func build[T any, B builderOf[T]](newBuilder func(memory.Allocator) B, values []T) arrow.Array {
	b := newBuilder(memory.DefaultAllocator)
	b.AppendValues(values, nil)
	return b.NewArray()
}
