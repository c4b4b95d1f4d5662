package neural

import (
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// watchEpoch validates the weights at the end of a share that is not the round's
// last, and keeps a copy of the best in w.local.peak.
func (w worker) watchEpoch(ctx context.Context, sh learn.Share, loss float64, r *learn.Report) error {
	if !w.schedule.ValidatesEpoch(sh.Epoch + 1) {
		return nil
	}
	defer w.task.Timer.Lap(trace.Validate)
	tally, err := w.validate(ctx)
	if err != nil {
		return err
	}
	figures, err := w.training.Figures(w.task.From, tally)
	if err != nil {
		return err
	}
	r.Epochs = append(r.Epochs, runfolder.Epoch{Epoch: float64(sh.Epoch + 1), Loss: loss, Validation: figures})
	rival := w.task.From.Best
	if r.Peak != nil {
		rival = r.Peak.Best
	}
	if w.training.Improves(figures, rival) {
		at := w.schedule.End(w.task.From.Round+1, sh)
		r.Peak = &learn.Peak{Best: runfolder.Best{Position: at, Figures: figures}, Tally: tally}
		w.local.peak = append(w.local.peak[:0], w.local.weights...)
	}
	return nil
}

// storePeak writes the peak's weights beside the round's own.
func (w worker) storePeak(ctx context.Context, p *learn.Peak) error {
	spans := w.training.spansOf(w.task.From)
	p.Shards = make([]runfolder.ShardFile, len(spans))
	return w.training.eachShard(len(spans), func(i int) (err error) {
		p.Shards[i], err = w.training.writeShard(ctx, w.task.From, spans[i], runfolder.Shard{Weights: slices.Clip(spans[i].of(w.local.peak))})
		return err
	})
}
