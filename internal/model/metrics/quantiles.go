package metrics

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// intervals holds what a regression's quantiles add to its sums.
type intervals struct {
	Levels         []float64
	Below          []mass
	All, Covered   mass
	Pinball, Width sketch.Sum
}

// A Quantile says what share of the labels were at or below a predicted quantile.
type Quantile struct {
	Level float64  `json:"level"`
	Below *float64 `json:"below,omitempty"`
}

// WithQuantiles readies a regression's tally for these, and returns it.
func (t *Tally) WithQuantiles(levels []float64) *Tally {
	if len(levels) > 0 {
		t.totals.Intervals = &intervals{Levels: slices.Clone(levels), Below: make([]mass, len(levels))}
	}
	return t
}

// AddQuantiles adds a row's predicted quantiles, which rise and are finite, to what AddValue has counted.
func (t *Tally) AddQuantiles(predicted []float64, actual float64, weight float32) {
	v, w, pinball := t.totals.Intervals, massOf(weight), 0.0
	for i, x := range predicted {
		if actual <= x {
			v.Below[i] = v.Below[i].plus(w)
		}
		pinball += max(v.Levels[i]*(actual-x), (v.Levels[i]-1)*(actual-x))
	}
	low, high := predicted[0], predicted[len(predicted)-1]
	if v.All = v.All.plus(w); low <= actual && actual <= high {
		v.Covered = v.Covered.plus(w)
	}
	v.Pinball.AddProduct(float64(weight), pinball/float64(len(predicted)))
	v.Width.AddProduct(float64(weight), high-low)
}

func (v *intervals) merge(u *intervals) {
	if v.Below == nil {
		v.Levels, v.Below = slices.Clone(u.Levels), make([]mass, len(u.Below))
	}
	for i, below := range u.Below {
		v.Below[i] = v.Below[i].plus(below)
	}
	v.All, v.Covered = v.All.plus(u.All), v.Covered.plus(u.Covered)
	v.Pinball.Merge(&u.Pinball)
	v.Width.Merge(&u.Width)
}

func (v *intervals) fill(r *Report) {
	all := v.All.float()
	for i, level := range v.Levels {
		r.Quantiles = append(r.Quantiles, Quantile{level, figure(v.Below[i].float() / all)})
	}
	if r.Pinball = figure(v.Pinball.Float64() / all); len(v.Levels) > 1 {
		r.Coverage, r.Width = figure(v.Covered.float()/all), figure(v.Width.Float64()/all)
	}
}
