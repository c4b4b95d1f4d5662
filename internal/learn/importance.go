package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// Importance gives each column's share in what moves a model's scores: how far they
// move when its cell is swapped for another row's. It is nil if that would cost too much.
func (r *Run) Importance(ctx context.Context, scorer model.Scorer) ([]runfolder.Importance, error) {
	const leastRows, mostRows, mostFLOPs, byteFLOPs = 32, 1024, 1e10, 40
	spec, set := scorer.Spec(), r.Index.Validation
	if set.Rows() < mostRows/4 {
		set = r.Index.Training
	}
	columns := int64(len(spec.Columns))
	rows := min(set.Rows(), mostRows, mostFLOPs/(columns*(scorer.FLOPs()+exampleFLOPs+byteFLOPs*int64(spec.MeanRecordSize()))))
	if columns < 2 || rows < min(leastRows, set.Rows()) || spec.Label.Task == features.Cluster {
		return nil, nil
	}
	var moves []float64
	err := r.Scanner(set).Scan(ctx, 0, rows, int(rows), func(_ int64, b *blocks.Batch) (err error) {
		moves, err = movesBySwapping(scorer, b.Features)
		return err
	})
	total := 0.0
	for _, move := range moves {
		total += move
	}
	if err != nil || !(total > 0 && total < math.MaxFloat64) {
		return nil, err
	}
	shares := make([]runfolder.Importance, len(moves))
	for i, move := range moves {
		shares[i] = runfolder.Importance{Column: spec.Columns[i].Name, Share: math.Round(move/total*1e4) / 1e4}
	}
	slices.SortStableFunc(shares, func(a, b runfolder.Importance) int { return cmp.Compare(b.Share, a.Share) })
	return shares, nil
}

func movesBySwapping(scorer model.Scorer, records [][]byte) ([]float64, error) {
	var before [][]float32
	if err := scorer.Score(records, func(_ int, scores []float32) { before = append(before, slices.Clone(scores)) }); err != nil {
		return nil, err
	}
	moves, swapped := make([]float64, len(scorer.Spec().Columns)), make([][]byte, len(records))
	for column := range moves {
		from, to := scorer.Spec().Span(column)
		for i, record := range records {
			swapped[i] = append(swapped[i][:0], record...)
			if scorer.Spec().Columns[column].Sparse != nil {
				clear(swapped[i][from:to])
			} else {
				copy(swapped[i][from:to], records[(i+1)%len(records)][from:to]) // the rows are in no order
			}
		}
		err := scorer.Score(swapped, func(i int, scores []float32) {
			for k, score := range scores {
				moves[column] += math.Abs(float64(score - before[i][k]))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return moves, nil
}
