package metrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// anomalies holds a fair sample of the rows' scores and, if it is known which are anomalies, how the scores rank those.
type anomalies struct {
	Scores  sketch.Sample[float64]
	Ranking ranking
}

// NewAnomalies returns an empty tally for a model that scores how unusual a row is.
func NewAnomalies() *Tally { return &Tally{totals: totals{Anomalies: new(anomalies)}} }

// AddScore counts a row's score.
func (t *Tally) AddScore(score, weight float32) {
	const mostScores = 8192
	t.countRow(weight)
	a := t.totals.Anomalies
	a.Scores.Limit(mostScores)
	a.Scores.Add(mix.Hash(uint64(math.Float32bits(score))), float64(score))
}

// AddAnomaly adds to a row that AddScore has counted whether it is one.
func (t *Tally) AddAnomaly(score float32, is bool, weight float32) {
	t.totals.Anomalies.Ranking.add(float32(math.Log(max(float64(score), 1e-9))), is, massOf(weight))
}

func (a *anomalies) merge(b *anomalies) {
	a.Scores.Merge(&b.Scores)
	a.Ranking.merge(&b.Ranking)
}

func (a *anomalies) fill(r *Report) {
	items := slices.SortedFunc(slices.Values(a.Scores.Items()), func(x, y sketch.Item[float64]) int { return cmp.Compare(x.Value, y.Value) })
	var total, seen int64
	for _, item := range items {
		total += item.Count
	}
	for _, item := range items {
		if seen += item.Count; 2*seen >= total {
			r.MedianScore = cmp.Or(r.MedianScore, figure(item.Value))
		}
		if 100*seen >= 99*total {
			r.P99Score = cmp.Or(r.P99Score, figure(item.Value))
		}
	}
	auc, averagePrecision := a.Ranking.areas()
	r.AUC, r.PRAUC = figure(auc), figure(averagePrecision)
}
