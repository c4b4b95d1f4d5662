package metrics

import (
	"math"
	"math/big"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// regression holds weighted sums. They are exact, so the label's variance loses
// nothing to cancellation however large its mean.
type regression struct {
	Weight, SquaredError, AbsoluteError, Label, SquaredLabel sketch.Sum

	// Pairs is by their hashes: a fair sample that is the same however the rows are ordered and merged.
	Pairs sketch.Sample[Pair]
}

// NewRegression returns an empty tally for a regression.
func NewRegression() *Tally {
	return &Tally{totals: totals{Regression: new(regression)}}
}

// AddValue counts a regression's row. The weight must not be negative.
func (t *Tally) AddValue(predicted, actual float64, weight float32) {
	t.countRow(weight)
	w, miss := float64(weight), math.Abs(predicted-actual)
	if !finite(w*miss*miss) || !finite(w*actual*actual) {
		t.totals.NonFinite++
		return
	}
	r := t.totals.Regression
	r.Pairs.Limit(mostPairs)
	r.Pairs.Add(mix.Hash(math.Float64bits(predicted), math.Float64bits(actual)), Pair{predicted, actual})
	r.Weight.Add(w)
	r.SquaredError.AddProduct(w*miss, miss)
	r.AbsoluteError.AddProduct(w, miss)
	high, low := sketch.TwoProduct(w, actual)
	for _, part := range [...]float64{high, low} {
		r.Label.Add(part)
		r.SquaredLabel.AddProduct(part, actual)
	}
}

func (r *regression) merge(q *regression) {
	r.Weight.Merge(&q.Weight)
	r.SquaredError.Merge(&q.SquaredError)
	r.AbsoluteError.Merge(&q.AbsoluteError)
	r.Label.Merge(&q.Label)
	r.SquaredLabel.Merge(&q.SquaredLabel)
	r.Pairs.Merge(&q.Pairs)
}

func (r *regression) fill(report *Report) {
	report.RMSE = figure(math.Sqrt(quotient(r.SquaredError.Rat(), r.Weight.Rat())))
	report.MAE = figure(quotient(r.AbsoluteError.Rat(), r.Weight.Rat()))

	// r2 = 1 - Σw·Σwe² / (Σw·Σwy² - (Σwy)²)
	weight, label := r.Weight.Rat(), r.Label.Rat()
	unexplained := new(big.Rat).Mul(weight, r.SquaredError.Rat())
	spread := new(big.Rat).Mul(weight, r.SquaredLabel.Rat())
	spread.Sub(spread, label.Mul(label, label))
	report.R2 = figure(1 - quotient(unexplained, spread))
}

const mostPairs = 600

// A Pair is a regression's prediction for a row, and its label.
type Pair struct {
	Predicted float64 `json:"predicted"`
	Actual    float64 `json:"actual"`
}

// Pairs gives a sample of a regression's rows.
func (t *Tally) Pairs() (pairs []Pair) {
	if t = t.lone(); t.totals.Regression == nil {
		return nil
	}
	for _, item := range t.totals.Regression.Pairs.Items() {
		pairs = append(pairs, item.Value)
	}
	return pairs
}
