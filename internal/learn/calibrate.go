package learn

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// A miss is how far a held-out row's label lies above a predicted quantile.
type miss struct{ by, weight float32 }

// Calibrate moves each of a model's quantiles so that its share of the held-out rows lies below it, since a model
// draws its intervals too tight around the rows that it has seen. It gives the model, and best's figures with those of the moved quantiles.
func (r *Run) Calibrate(ctx context.Context, scorer model.Scorer, best runfolder.Best) (model.Scorer, map[string]float64, error) {
	const leastRows, mostRows, batchRows = 20, 200_000, 512
	spec, set := scorer.Spec(), r.Index.Validation
	shifter, shifts := scorer.(model.Shifter)
	hasQuantiles := slices.ContainsFunc(spec.Targets(), func(l *features.Label) bool { return l.Quantiles != nil })
	if !shifts || !hasQuantiles || spec.IsKept() || set.Rows() < leastRows {
		return scorer, best.Figures, nil
	}
	terms, misses := spec.Loss().Terms, make([][]miss, spec.Scores())
	var truths []float32
	err := r.Scanner(set).Scan(ctx, 0, min(set.Rows(), mostRows), batchRows, func(_ int64, b *blocks.Batch) error {
		return scorer.Score(b.Features, func(i int, scores []float32) {
			truths = spec.AppendTruths(truths[:0], b.Features[i], b.Targets[i])
			for _, t := range terms {
				if by := truths[t.Target] - scores[t.Score]; t.Quantile > 0 && !math.IsNaN(float64(by)) {
					misses[t.Score] = append(misses[t.Score], miss{by, b.Weights[i]})
				}
			}
		})
	})
	if err != nil {
		return nil, nil, err
	}
	by := make([]float32, len(misses))
	for _, t := range terms {
		if t.Quantile > 0 && len(misses[t.Score]) >= leastRows {
			by[t.Score] = quantileOf(misses[t.Score], t.Quantile)
		}
	}
	if scorer, err = shifter.Shifted(by); err != nil {
		return nil, nil, err
	}
	p := predictor.New(scorer)
	tally := p.NewTally()
	err = r.Scanner(set).Scan(ctx, 0, min(set.Rows(), mostRows), batchRows, func(_ int64, b *blocks.Batch) error {
		return p.Score(tally, b.Features, b.Targets, b.Weights)
	})
	if err != nil {
		return nil, nil, err
	}
	moved, err := r.Figures(runfolder.Checkpoint{Position: best.Position}, tally)
	figures := maps.Clone(best.Figures) // the others stand, since the model may have learnt these rows since
	for name, figure := range moved {
		if _, had := figures[name]; had && slices.Contains([]string{"pinball", "coverage", "width"}, name[strings.LastIndex(name, ".")+1:]) {
			figures[name] = figure
		}
	}
	return scorer, figures, err
}

// quantileOf counts the next row as one more, which is as likely to fall into any gap between the misses.
func quantileOf(misses []miss, level float64) float32 {
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Or(cmp.Compare(a.by, b.by), cmp.Compare(a.weight, b.weight)) })
	var total, seen float64
	for _, m := range misses {
		total += float64(m.weight)
	}
	usual := total / float64(len(misses))
	for _, m := range misses {
		if seen += float64(m.weight); seen+usual/2 >= level*(total+usual) {
			return m.by
		}
	}
	return misses[len(misses)-1].by
}
