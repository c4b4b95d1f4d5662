package predictor

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// A model that is not plain has a head for each of its targets, which turns that target's scores into its answers.

// targetHeads gives each the options that apply to it.
func targetHeads(spec *features.Spec, o Options) (heads []head, err error) {
	var classes, threshold bool
	for _, l := range spec.Targets() {
		h := head{Options: Options{Threshold: o.Threshold}, target: l}
		threshold = threshold || l.Task == features.Multilabel || len(l.Classes) == 2
		switch size := l.Size(); {
		case l.Hidden:
			continue
		case l.Task == features.Unlabelled:
			h.tensors = []Output{{Name: l.Name, width: size}}
		case l.Task == features.Regress && l.Shape != nil:
			h.tensors = []Output{{Name: "prediction", width: size}}
		case l.Shape != nil:
			h.tensors = []Output{{Name: "prediction", width: size, dtype: nn.Int64}, {Name: "probability", width: size}}
		case l.Task != features.Regress:
			h.labels, h.AllProbabilities, h.Top, classes = l.Classes, o.AllProbabilities, min(o.Top, len(l.Classes)), true
		}
		heads = append(heads, h)
	}
	switch {
	case o.Explain != 0:
		err = errors.New("`Explain` is for a model of one class or one number, with the usual loss")
	case !classes && (o.AllProbabilities || o.Top > 0), !threshold && o.Threshold != nil:
		err = errors.New("this model has no target that takes a threshold, top classes or probabilities (leave them out)")
	}
	return heads, cmp.Or(err, o.Check())
}

// targetColumns puts a label's name after the first word of its columns, if there are several labels.
func (h head) targetColumns() (columns []outputColumn) {
	labelled := 0
	for _, part := range h.targets {
		labelled += bit(part.target.Task != features.Unlabelled)
	}
	for i, part := range h.targets {
		for _, c := range append(part.answerColumns(), part.quantileColumns()...) {
			name := c.name
			if labelled > 1 && part.target.Task != features.Unlabelled {
				name = Qualified(name, part.target.Name)
			}
			columns = append(columns, outputColumn{name, func(a Answers) (arrow.Array, error) {
				if a.Targets == nil {
					return c.fill(Answers{Outputs: part.tensors})
				}
				return c.fill(a.Targets[i])
			}})
		}
	}
	return columns
}

// Qualified gives the name that a column has for one of several labels, as prediction_a or probability_a_yes.
func Qualified(column, label string) string {
	if word, rest, ok := strings.Cut(column, "_"); ok {
		return word + "_" + label + "_" + rest
	}
	return column + "_" + label
}

// QuantileName names the column of a quantile.
func QuantileName(level float64) string { return "quantile_" + strconv.FormatFloat(level, 'f', -1, 64) }

func (h head) quantileColumns() (columns []outputColumn) {
	levels := h.target.Quantiles
	for i, level := range levels {
		columns = append(columns, outputColumn{QuantileName(level), func(a Answers) (arrow.Array, error) {
			return build(array.NewFloat64Builder, every(a.Quantiles, len(levels), i)), nil
		}})
	}
	return columns
}

func (h head) givesTags() bool { return h.target != nil && h.target.Task == features.Multilabel }

func (h head) tagColumn(a Answers) arrow.Array {
	offsets, tags := []int32{0}, slices.Concat(a.Tags...)
	for _, row := range a.Tags {
		offsets = append(offsets, offsets[len(offsets)-1]+int32(len(row)))
	}
	values := labelColumn(h.labels, tags)
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
	return array.NewListData(array.NewData(arrow.ListOf(values.DataType()), len(a.Tags), buffers, []arrow.ArrayData{values.Data()}, 0, 0))
}

// newTargets readies a for so many rows, and returns what adds one row's scores to it.
func (h head) newTargets(a *Answers, rows int) func(scores []float32) {
	a.Targets = make([]Answers, len(h.targets))
	adders := make([]func([]float32), len(h.targets))
	for i, part := range h.targets {
		a.Targets[i] = Answers{Target: part.target, Outputs: slices.Clone(part.tensors)}
		adders[i] = part.newTarget(&a.Targets[i], rows)
	}
	return func(scores []float32) {
		for i, add := range adders {
			n := h.targets[i].target.Scores()
			add(scores[:n])
			scores = scores[n:]
		}
	}
}

func (h head) newTarget(a *Answers, rows int) func(scores []float32) {
	switch l := h.target; {
	case l.Task == features.Multilabel:
		return h.newClassifier(a, rows).addTags
	case h.labels != nil:
		return h.newClassifier(a, rows).add
	case h.tensors == nil:
		return func(scores []float32) {
			var value float64
			value, a.Quantiles = estimate(l, scores, a.Quantiles)
			a.Values = append(a.Values, value)
		}
	case l.Task == features.Classify:
		return h.newArrayClassifier(a)
	default:
		return func(scores []float32) {
			out := &a.Outputs[0]
			for _, score := range scores {
				if l.Task == features.Regress {
					score = float32(l.Estimate(score))
				}
				out.values.Floats = append(out.values.Floats, score)
			}
			out.ends = append(out.ends, len(out.values.Floats))
		}
	}
}

// estimate gives the prediction of a label that is one number, and appends its quantiles, put in order.
func estimate(l *features.Label, scores []float32, quantiles []float64) (float64, []float64) {
	first := len(quantiles)
	for _, score := range scores[len(scores)-len(l.Quantiles):] {
		quantiles = append(quantiles, l.Value(score))
	}
	if slices.Sort(quantiles[first:]); l.Loss == job.Quantile {
		return quantiles[first+l.Median()], quantiles
	}
	return l.Estimate(scores[0]), quantiles
}

func (c *classifier) addTags(scores []float32) {
	tags := []int{}
	for tag, z := range scores {
		if c.probabilities[tag] = sigmoid(z); c.probabilities[tag] >= float32(c.threshold()) {
			tags = append(tags, tag)
		}
	}
	slices.SortStableFunc(tags, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	c.answers.Tags = append(c.answers.Tags, tags)
	c.addDetails()
}

func (h head) newArrayClassifier(a *Answers) func(scores []float32) {
	var row Answers
	var logits []float32
	h.labels = h.target.Classes
	c := h.newClassifier(&row, h.target.Size())
	return func(scores []float32) {
		row.Classes, row.Probability = row.Classes[:0], row.Probability[:0]
		for place := range h.target.Size() {
			logits = logitsAt(logits, h.target, scores, place)
			c.add(logits)
			a.Outputs[0].values.Ints = append(a.Outputs[0].values.Ints, int64(row.Classes[place]))
		}
		a.Outputs[0].ends = append(a.Outputs[0].ends, len(a.Outputs[0].values.Ints))
		a.Outputs[1].appendRow(nn.Tensor{Floats: row.Probability}, 0, len(row.Probability))
	}
}

// logitsAt puts into buffer those of one place in a label's array. Two classes have only the second's.
func logitsAt(buffer []float32, l *features.Label, scores []float32, place int) []float32 {
	buffer = buffer[:0]
	first, stride := place, l.Size()
	if l.ClassesLast {
		first, stride = place*l.ScoresEach(), 1
	}
	for class := range l.ScoresEach() {
		buffer = append(buffer, scores[first+class*stride])
	}
	if len(buffer) == 2 {
		return append(buffer[:0], buffer[1]-buffer[0])
	}
	return buffer
}

func isUnknown(truth float32) bool { return math.IsNaN(float64(truth)) }
