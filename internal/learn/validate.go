package learn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// validators is how many of the workers share the validation rows. Each has to
// compile a plan and send a tally, which a few rows are not worth.
func (r *Run) validators(workers int) int {
	work := float64(r.Index.Validation.Rows()) * (float64(r.Start.FLOPs()) + exampleFLOPs)
	return int(min(max(work/leastValidationFLOPs, 1), float64(workers)))
}

// Validate scores a worker's slice of the validation rows, which it reads into batch.
// The tally is nil if the worker has no slice.
func (r *Run) Validate(ctx context.Context, task Task, scorer model.Scorer, batch *blocks.Batch) (*metrics.Tally, error) {
	if task.Worker >= r.validators(task.Round.Workers) {
		return nil, nil
	}
	p := predictor.New(scorer)
	tally := p.NewTally()
	return tally, r.EachHeldOut(ctx, task, batch, func(b *blocks.Batch) error { return p.Score(tally, b.Features, b.Targets, b.Weights) })
}

// EachHeldOut reads a worker's slice of the validation rows, a batch at a time.
func (r *Run) EachHeldOut(ctx context.Context, task Task, batch *blocks.Batch, visit func(*blocks.Batch) error) error {
	const mostRows, mostBytes = 4096, 4 << 20
	validators := r.validators(task.Round.Workers)
	if task.Worker >= validators {
		return nil
	}
	defer task.Timer.Lap(trace.Validate)
	spec, rowsAtOnce := r.Start.Spec(), int64(mostRows)
	for rowsAtOnce > 16 && blocks.Bytes(rowsAtOnce, spec.MeanRecordSize()) > mostBytes {
		rowsAtOnce /= 2
	}
	reader := blocks.NewReader(r.Folder.BlocksDir(), r.Index.Validation, spec.RecordSize(), 0)
	defer reader.Close()
	from, to := slice(r.Index.Validation.Rows(), task.Worker, validators)
	for at := from; at < to; at += rowsAtOnce {
		if err := reader.Read(ctx, batch, at, min(at+rowsAtOnce, to), to); err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
		if err := task.Reporter.Report(ctx, runfolder.Progress{Round: task.From.Round + 1}); err != nil {
			return err
		}
	}
	return nil
}

// judge notes c's validation figures: whether they are the best, or patience has run out.
func (r *Run) judge(c *runfolder.Checkpoint, tally *metrics.Tally) (map[string]float64, error) {
	figures, err := r.Figures(*c, tally)
	if err != nil {
		return nil, err
	}
	label := r.Start.Spec().Label
	c.Unvalidated, c.Baseline = false, tally.Baseline(label.Shares, label.Mean)
	if r.Improves(figures, c.Best) {
		c.Best = runfolder.Best{Position: c.Position, Figures: figures}
	}
	waited := c.Examples - max(c.Best.Examples, c.Segment.Start.Examples)
	if patience := int64(*r.Record.Job.Train.Patience); patience > 0 && waited >= patience*r.Record.Counts.Training {
		c.Stopped = true
	}
	return figures, nil
}

// Figures names the figures of weights that were reached from a checkpoint.
func (r *Run) Figures(from runfolder.Checkpoint, tally *metrics.Tally) (map[string]float64, error) {
	scores := tally.Report()
	if scores.NonFinite > 0 {
		return nil, r.Diverged(from, "the model's outputs are no longer numbers")
	}
	figures := map[string]float64{}
	for _, name := range scores.Names() {
		if figure, ok := scores.Figure(name); ok {
			figures[name] = figure
		}
	}
	return figures, nil
}

// Improves reports whether later weights with these figures take the place of the best.
func (r *Run) Improves(figures map[string]float64, best runfolder.Best) bool {
	return best.Round == 0 || !worse(figures, best.Figures, r.Record.Job.Train.Metric)
}

// worse compares by metric, and by the loss where that ties or is undefined.
func worse(a, b map[string]float64, metric string) bool {
	order := cmp.Compare(a[metric], b[metric])
	if metrics.HigherIsBetter(metric) {
		order = -order
	}
	return cmp.Or(order, cmp.Compare(a["loss"], b["loss"])) > 0
}

// Diverged is the error for a round after from whose numbers ran away.
func (r *Run) Diverged(from runfolder.Checkpoint, how string) error {
	remedy := fmt.Sprintf("Lower train.learning_rate (now %v)", r.Record.Job.Train.LearningRate)
	if r.Record.Job.Train.Optimizer != "" {
		remedy += " or set train.clip_norm"
	}
	if from.Round > 0 {
		remedy += fmt.Sprintf(", and overwrite this run; its checkpoints up to round %d are kept", from.Round)
	}
	return fault.Diverged.Wrap(fmt.Errorf("training diverged in round %d: %s.\n%s", from.Round+1, how, remedy))
}
