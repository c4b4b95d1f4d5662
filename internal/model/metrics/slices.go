package metrics

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// DecideAt has the tally predict the second of two classes from this probability up. Nil leaves that to the model.
func (t *Tally) DecideAt(threshold *float64) { t.threshold = threshold }

// decide compares the probability as predict writes it.
func (t *Tally) decide(logit float32) int {
	threshold := 0.5
	if t.threshold != nil {
		threshold = *t.threshold
	}
	if float32(sigmoid(float64(logit))) >= float32(threshold) {
		return 1
	}
	return 0
}

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// AddSlice merges in the tally of some rows that have one value in a column. It gives the count of values so far.
func (t *Tally) AddSlice(value string, rows *Tally) int {
	t.Merge(rows)
	t.slice(strings.Clone(value)).Merge(rows)
	return len(t.totals.Slices)
}

func (t *Tally) slice(value string) *Tally {
	if t.totals.Slices == nil {
		t.totals.Slices = map[string]*Tally{}
	}
	if t.totals.Slices[value] == nil {
		t.totals.Slices[value] = new(Tally)
	}
	return t.totals.Slices[value]
}

// byValue puts numbers in their order, before words.
func byValue(a, b string) int {
	number := func(text string) float64 {
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return x
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}
