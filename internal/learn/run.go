package learn

import (
	"cmp"
	"math"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// A Run is what stays the same through the rounds of one attempt.
type Run struct {
	Folder runfolder.Folder
	Record runfolder.Run
	// Index lists the blocks, if the data is Encoded.
	Index   runfolder.Index
	Encoded bool
	// Start is the untrained model, which must not be changed.
	Start model.Scorer
	// Lean is set if Start lacks the names of its ids. Such a run can be trained, and its model must not be saved.
	Lean bool
	// Weights counts the numbers that a round merges. A learner that has many sets it.
	Weights int
}

// Schedule gives the one that goes on from c.
func (r *Run) Schedule(c runfolder.Checkpoint) Schedule {
	s := NewSchedule(r.Record, c, r.Start.FLOPs(), r.Weights)
	if s.Segment != c.Segment {
		s.Lanes = s.Workers > 1 && len(r.Index.Training) > 1
	}
	return s
}

// Epoch opens the training examples in the order of that epoch.
func (r *Run) Epoch(epoch int64) *blocks.Reader {
	seed := mix.Hash(uint64(r.Record.Job.Train.Seed), mix.String("epoch"), uint64(epoch))
	return blocks.NewReader(r.Folder.BlocksDir(), r.Index.Training, r.Start.Spec().RecordSize(), seed)
}

// Advance is [Trainer.Advance] for a learner that follows the schedule. It judges
// the checkpoint that the workers validated, and moves past their round.
func (r *Run) Advance(from runfolder.Checkpoint, reports []Report, shards []runfolder.ShardFile) (result Result, err error) {
	c, total, tracer := from, sumReports(reports), r.Folder.Tracer()
	if c.Unvalidated {
		if result.Validation, err = r.judge(&c, total.Validation); err != nil {
			return result, err
		}
		if c.Best.Position == c.Position {
			result.Trace = append(result.Trace, tracer.Best(c.Round, total.Validation))
		}
	}
	if len(shards) > 0 {
		c = r.Schedule(from).advance(c, shards, total.Merges)
		if p := total.Peak; p != nil && r.Improves(p.Figures, c.Best) {
			c.Best = p.Best
			result.Trace = append(result.Trace, tracer.Best(c.Round, p.Tally))
		}
		result.Line = &runfolder.Line{
			Round: c.Round, Epoch: math.Round(r.Record.Epoch(c.Position)*1e4) / 1e4,
			Loss: total.LossSum / float64(total.Examples), Examples: total.Examples, Within: total.Epochs,
		}
	}
	result.Checkpoint = c
	return result, nil
}

func sumReports(reports []Report) Report {
	total := Report{Validation: new(metrics.Tally)}
	for _, r := range reports {
		total.Examples += r.Examples
		total.LossSum += r.LossSum
		total.Merges = r.Merges
		total.Epochs, total.Peak = append(total.Epochs, r.Epochs...), cmp.Or(total.Peak, r.Peak)
		if r.Validation != nil {
			total.Validation.Merge(r.Validation)
		}
	}
	return total
}
