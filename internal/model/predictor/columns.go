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
	fill func(Answers) (arrow.Array, error)
}

func (h head) columns() []outputColumn { return append(h.answerColumns(), h.reasonColumns()...) }

func (h head) answerColumns() []outputColumn {
	var columns []outputColumn
	if h.windows {
		columns = slices.Clone(windowColumns)
	}
	for i, out := range h.tensors {
		columns = append(columns, outputColumn{out.Name, func(a Answers) (arrow.Array, error) { return a.Outputs[i].column() }})
	}
	add := func(name string, fill func(Answers) arrow.Array) {
		columns = append(columns, outputColumn{name, func(a Answers) (arrow.Array, error) { return fill(a), nil }})
	}
	switch {
	case h.targets != nil:
		return h.targetColumns()
	case h.tensors != nil:
		return columns
	case h.entities:
		add("entities", entityColumn)
		return columns
	case len(h.labels) == 0:
		add("prediction", func(a Answers) arrow.Array { return build(array.NewFloat64Builder, a.Values) })
		return columns
	case h.givesTags():
		add("prediction", h.tagColumn)
	default:
		add("prediction", func(a Answers) arrow.Array { return labelColumn(h.labels, a.Classes) })
		if h.clusters != nil && !h.clusters.IsMixture() {
			add("distance", func(a Answers) arrow.Array { return build(array.NewFloat32Builder, a.Distances) })
			return columns
		}
		add("probability", func(a Answers) arrow.Array { return build(array.NewFloat32Builder, a.Probability) })
	}
	for rank := range h.Top {
		name := "top" + strconv.Itoa(rank+1)
		add(name, func(a Answers) arrow.Array { return labelColumn(h.labels, every(a.TopClasses, h.Top, rank)) })
		add(name+"_probability", func(a Answers) arrow.Array {
			return build(array.NewFloat32Builder, every(a.TopProbabilities, h.Top, rank))
		})
	}
	if !h.AllProbabilities {
		return columns
	}
	for class, label := range Distinct(h.labels) {
		add("probability_"+label, func(a Answers) arrow.Array {
			return build(array.NewFloat32Builder, every(a.Probabilities, len(h.labels), class))
		})
	}
	return columns
}

// Distinct adds its index to a label that an earlier class has too, as
// ImageNet's second "crane" does.
func Distinct(labels []string) []string {
	distinct, seen := slices.Clone(labels), make(map[string]bool, len(labels))
	for class, label := range labels {
		if seen[label] {
			distinct[class] += "_" + strconv.Itoa(class)
		}
		seen[label] = true
	}
	return distinct
}

// every returns one column of a row-major table of the given width.
func every[T any](values []T, width, column int) []T {
	picked := make([]T, len(values)/width)
	for row := range picked {
		picked[row] = values[row*width+column]
	}
	return picked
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
