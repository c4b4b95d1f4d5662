package metrics

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// maxConfusionClasses bounds the confusion matrix, the one total that grows
// with the square of the classes.
const maxConfusionClasses = 100

type classification struct {
	Labels     []string
	Classes    []classTotals
	Confusion  []int64 // rows by label, columns by prediction; nil with many classes
	UnseenRows int64
	Loss       sketch.Sum
	LossWeight sketch.Sum
	Ranking    ranking // two classes only
}

type classTotals struct {
	Rows                       int64
	Actual, Predicted, Correct mass
}

// NewClassification returns an empty tally for a classifier with these labels,
// two or more. With two, the second is the positive class.
func NewClassification(labels []string) *Tally {
	return &Tally{totals: totals{Classification: newClassification(labels)}}
}

func newClassification(labels []string) *classification {
	c := &classification{Labels: slices.Clone(labels), Classes: make([]classTotals, len(labels))}
	if len(labels) <= maxConfusionClasses {
		c.Confusion = make([]int64, len(labels)*len(labels))
	}
	return c
}

// AddClass counts a classifier's row. There is one logit for two classes, else
// one for each. A negative actual is a label unseen in training: the row counts
// as wrong, and has no part in the loss or the ranking. The weight must not be
// negative.
func (t *Tally) AddClass(logits []float32, predicted, actual int, weight float32) {
	t.countRow(weight)
	if !Finite(logits) || !finite(float64(weight)) {
		t.totals.NonFinite++
		return
	}
	c, w := t.totals.Classification, massOf(weight)
	if t.threshold != nil && len(logits) == 1 {
		predicted = t.decide(logits[0])
	}
	guess := &c.Classes[predicted]
	guess.Predicted = guess.Predicted.plus(w)
	if actual < 0 {
		c.UnseenRows++
		return
	}
	truth := &c.Classes[actual]
	truth.Rows++
	truth.Actual = truth.Actual.plus(w)
	if predicted == actual {
		truth.Correct = truth.Correct.plus(w)
	}
	if c.Confusion != nil {
		c.Confusion[actual*len(c.Labels)+predicted]++
	}
	c.Loss.AddProduct(float64(weight), crossEntropy(logits, actual))
	c.LossWeight.Add(float64(weight))
	if len(logits) == 1 {
		c.Ranking.add(logits[0], actual == 1, w)
	}
}

// Finite reports whether no output is NaN or infinite.
func Finite(outputs []float32) bool {
	return !slices.ContainsFunc(outputs, func(x float32) bool { return !finite(float64(x)) })
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func crossEntropy(logits []float32, actual int) float64 {
	if len(logits) == 1 {
		z := float64(logits[0])
		if actual == 1 {
			z = -z
		}
		return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
	}
	top := float64(slices.Max(logits))
	var sum float64
	for _, z := range logits {
		sum += math.Exp(float64(z) - top)
	}
	return top - float64(logits[actual]) + math.Log(sum)
}

func (c *classification) merge(d *classification) {
	for i, from := range d.Classes {
		c.Classes[i] = c.Classes[i].plus(from)
	}
	for i, n := range d.Confusion {
		c.Confusion[i] += n
	}
	c.UnseenRows += d.UnseenRows
	c.Loss.Merge(&d.Loss)
	c.LossWeight.Merge(&d.LossWeight)
	c.Ranking.merge(&d.Ranking)
}

func (c *classification) fill(r *Report) {
	var correct, all mass
	for i, class := range c.Classes {
		correct, all = correct.plus(class.Correct), all.plus(class.Predicted)
		r.Classes = append(r.Classes, class.figures(c.Labels[i]))
	}
	r.Accuracy = figure(correct.float() / all.float())
	r.Loss = figure(quotient(c.Loss.Rat(), c.LossWeight.Rat()))
	auc, averagePrecision := c.Ranking.areas()
	r.AUC, r.PRAUC = figure(auc), figure(averagePrecision)
	r.Confusion = slices.Collect(slices.Chunk(slices.Clone(c.Confusion), len(c.Labels)))
	r.UnseenLabelRows = c.UnseenRows
}

func (c classTotals) plus(d classTotals) classTotals {
	return classTotals{c.Rows + d.Rows, c.Actual.plus(d.Actual), c.Predicted.plus(d.Predicted), c.Correct.plus(d.Correct)}
}

func (c classTotals) figures(label string) Class {
	f := Class{Label: label, Support: c.Rows}
	if correct := c.Correct.float(); correct > 0 {
		f.Precision = correct / c.Predicted.float()
		f.Recall = correct / c.Actual.float()
		f.F1 = 2 * correct / c.Predicted.plus(c.Actual).float()
	}
	return f
}
