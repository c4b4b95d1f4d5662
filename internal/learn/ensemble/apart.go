package ensemble

import (
	"context"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/nn"
)

// One target may be learnt in a tenth of the trees that another needs. So each label, tag
// and quantile keeps its trees up to its own least held-out loss, as a model for it alone would.

// An apart follows the held-out rows for each of those. It depends only on the trees, so it is never stored.
type apart struct {
	passes int
	// scores are under all trees so far, and best under those that are kept.
	scores, best []float32
	parts        []part
}

type part struct {
	nn.Term
	least float64
	kept  int // passes
}

// outputs lists the places of a part's scores.
func (p part) outputs() (outputs []int) {
	for i := range p.Size * max(p.Classes, 1) {
		outputs = append(outputs, p.Score+i)
	}
	return outputs
}

func (b *boosting) stopsApart() bool {
	return !b.start.Spec().IsPlain() && b.Record.Job.Train.Metric == "loss" && b.Index.Validation.Rows() > 0
}

func (b *boosting) newApart() *apart {
	rows := int(b.Index.Validation.Rows())
	a := &apart{scores: slices.Repeat(b.start.Base, rows), best: make([]float32, rows*b.outputs)}
	for _, t := range b.start.Spec().Loss().Terms {
		if t.Kind == nn.CrossEntropy {
			a.parts = append(a.parts, part{Term: t, least: math.Inf(1)})
			continue
		}
		for i := range t.Size {
			one := nn.Term{Kind: t.Kind, Score: t.Score + i, Target: t.Target + i, Size: 1, Quantile: t.Quantile}
			a.parts = append(a.parts, part{Term: one, least: math.Inf(1)})
		}
	}
	return a
}

// catchUp puts to the held-out rows the trees that a has not seen, as many at a time as lie between two validations.
func (b *boosting) catchUp(ctx context.Context, a *apart, grown []trees.Tree) error {
	every := int(b.settings.watchEvery)
	for a.passes < len(grown)/b.outputs {
		next := min((a.passes/every+1)*every, len(grown)/b.outputs)
		added := grown[a.passes*b.outputs : next*b.outputs]
		if a.passes == 0 {
			added = slices.Concat(b.start.Trees, added)
		}
		losses, err := b.partLosses(ctx, a, b.ensemble(added))
		if err != nil {
			return err
		}
		a.passes = next
		for i := range a.parts {
			if p := &a.parts[i]; losses[i] < p.least {
				p.least, p.kept = losses[i], next
				for _, output := range p.outputs() {
					for at := output; at < len(a.best); at += b.outputs {
						a.best[at] = a.scores[at]
					}
				}
			}
		}
	}
	return nil
}

func (b *boosting) scanHeldOut(ctx context.Context, scores []float32, visit func(scores []float32, batch *blocks.Batch)) error {
	const batchRows = 512
	return b.Scanner(b.Index.Validation).Scan(ctx, 0, b.Index.Validation.Rows(), batchRows, func(first int64, batch *blocks.Batch) error {
		visit(scores[int(first)*b.outputs:][:len(batch.Targets)*b.outputs], batch)
		return nil
	})
}

func (b *boosting) partLosses(ctx context.Context, a *apart, added *trees.Ensemble) ([]float64, error) {
	losses := make([]float64, len(a.parts))
	var truths []float32
	return losses, b.scanHeldOut(ctx, a.scores, func(scores []float32, batch *blocks.Batch) {
		added.Add(scores, trees.Records(b.fields, batch.Features))
		for row, record := range batch.Features {
			truths = b.start.Spec().AppendLossTargets(truths[:0], record, 0)
			for i, p := range a.parts {
				loss := nn.Loss{Terms: []nn.Term{p.Term}}.Of(scores[row*b.outputs:], truths, nil, 0)
				losses[i] += float64(float64(batch.Weights[row]) * loss)
			}
		}
	})
}

// tallyApart measures the trees that would be kept.
func (b *boosting) tallyApart(ctx context.Context, s *share, grown []trees.Tree) (*metrics.Tally, error) {
	if s.apart == nil {
		s.apart = b.newApart()
	}
	if err := b.catchUp(ctx, s.apart, grown); err != nil {
		return nil, err
	}
	p := predictor.New(b.start)
	tally := p.NewTally()
	count := p.Counter(tally)
	return tally, b.scanHeldOut(ctx, s.apart.best, func(scores []float32, batch *blocks.Batch) {
		for row, record := range batch.Features {
			count(scores[row*b.outputs:][:b.outputs], record, 0, batch.Weights[row])
		}
	})
}

// modelApart leaves out the trees of each part that come after its best.
func (b *boosting) modelApart(ctx context.Context, grown []trees.Tree) (model.Scorer, error) {
	a, parts := b.newApart(), make([]part, b.outputs)
	if err := b.catchUp(ctx, a, grown); err != nil {
		return nil, err
	}
	for _, p := range a.parts {
		for _, output := range p.outputs() {
			parts[output] = p
		}
	}
	// Quantiles get no second fit, since they are calibrated on rows that they must not have seen.
	prune := func(all []trees.Tree) (others, quantiles []trees.Tree) {
		for i, tree := range all {
			switch p := parts[tree.Output]; {
			case i/b.outputs >= p.kept:
			case p.Kind == nn.Pinball:
				quantiles = append(quantiles, tree)
			default:
				others = append(others, tree)
			}
		}
		return others, quantiles
	}
	kept, quantiles := prune(grown)
	if all := b.refitRun(); all != nil {
		second, err := b.refit(ctx, all, int64(a.passes))
		if err != nil {
			return nil, err
		}
		second, _ = prune(second)
		kept = average(kept, second)
	}
	return trees.New(b.ensemble(slices.Concat(b.start.Trees, kept, quantiles)), trees.Plain, b.start.Spec())
}
