package ensemble

import (
	"context"
	"errors"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/kernels"
)

// A watch has the held-out rows' scores, so that each tree is put to them once.
type watch struct {
	scores []float32
	trees  int // that have been added
}

// validate scores the held-out rows if it is time to, and has all workers stop once patience has run out.
// That depends on the count of trees alone, so the rounds leave no mark.
func (b *boosting) validate(ctx context.Context, task learn.Task, s *share, grown []trees.Tree, loss float64, r *learn.Report) error {
	j := b.Record.Job
	if b.Index.Validation.Rows() == 0 || s.passes%b.settings.watchEvery != 0 && s.passes != int64(j.Model.Trees) {
		return nil
	}
	stop := make([]int64, 1)
	if s.team.Worker == 0 {
		tally, err := b.tally(ctx, s, grown)
		if err != nil {
			return err
		}
		figures, err := b.Figures(task.From, tally)
		if err != nil {
			return err
		}
		r.Epochs = append(r.Epochs, runfolder.Epoch{Epoch: float64(s.passes), Loss: loss, Validation: figures})
		best := task.From.Best
		if r.Peak != nil {
			best = r.Peak.Best
		}
		unchanged := b.stopsApart() && figures["loss"] == best.Figures["loss"]
		if best.Figures == nil || b.Improves(figures, best) && !unchanged {
			best = runfolder.Best{Position: b.At(task.From, s.passes), Figures: figures}
			r.Peak = &learn.Peak{Best: best, Tally: tally}
		}
		patience := int64(*j.Train.Patience)
		stop[0] = int64(bit(patience > 0 && s.passes-best.Step >= patience))
		task.Timer.Lap(trace.Validate)
	}
	err := s.team.Sum(stop)
	r.Stopped = stop[0] > 0
	return err
}

func (b *boosting) tally(ctx context.Context, s *share, grown []trees.Tree) (*metrics.Tally, error) {
	const batchRows = 512
	if b.stopsApart() {
		return b.tallyApart(ctx, s, grown)
	}
	rows, threads := b.Index.Validation.Rows(), int64(kernels.Threads())
	if s.watch == nil {
		s.watch = &watch{scores: slices.Repeat(b.start.Base, int(rows))}
	}
	all := slices.Concat(b.start.Trees, grown)
	added, p := b.ensemble(all[s.watch.trees:]), predictor.New(b.start)
	s.watch.trees = len(all)
	tallies, errs := make([]*metrics.Tally, threads), make([]error, threads)
	kernels.Parallel(len(tallies), func(i int) {
		tallies[i] = p.NewTally()
		count := p.Counter(tallies[i])
		from, to := rows*int64(i)/threads, rows*int64(i+1)/threads
		errs[i] = b.Scanner(b.Index.Validation).Scan(ctx, from, to, batchRows, func(first int64, batch *blocks.Batch) error {
			scores := s.watch.scores[int(first)*b.outputs:][:len(batch.Targets)*b.outputs]
			added.Add(scores, trees.Records(b.fields, batch.Features))
			for row, target := range batch.Targets {
				count(scores[row*b.outputs:][:b.outputs], batch.Features[row], target, batch.Weights[row])
			}
			return nil
		})
	})
	for _, tally := range tallies[1:] {
		tallies[0].Merge(tally)
	}
	return tallies[0], errors.Join(errs...)
}
