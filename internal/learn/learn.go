// Package learn is the seam between the rounds of training and what they compute.
//
// The rounds order the work, carry updates from workers to shards, commit
// checkpoints and recover. A [Learner] says what the state is, what a worker makes
// of its examples, and what their sum does to the state. Each learner is a folder here, and a
// line in the table of package learners.
//
// A learner that goes through the examples in epochs, and keeps the state that does
// best on held-out rows, finds those parts ready in [Schedule] and [Run]. One that
// makes whole passes over them finds [Passes] and [Team].
package learn

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// A Learner is a method of learning. Its results depend on its arguments alone,
// since any step may be run again, or by several processes.
type Learner interface {
	// Features says how columns become features and, if it is not nil, the model whose features they must match.
	Features(ctx context.Context, j job.Job) (options features.Options, like *features.Spec, err error)
	// Resolve fills in the settings that the user left open, or refuses those that do not suit the data.
	Resolve(ctx context.Context, j job.Job, spec *features.Spec) (job.Job, error)
	// Start gives the untrained model of a resolved job.
	Start(ctx context.Context, j job.Job, spec *features.Spec) (model.Scorer, error)
	// Open readies a run for one process.
	Open(*Run) (Trainer, error)
}

// A Completer is a learner that has to settle some of a job's data settings before any row is read.
type Completer interface {
	Complete(job.Job) (job.Job, error)
}

// A Spreader is a learner that does not always gain from a worker in every slot.
type Spreader interface {
	// Spread chooses for a job that names no workers. alone is that job as it resolves for one.
	Spread(asked, alone job.Job, start model.Scorer, slots int) Spread
}

// A Spread is how a job uses an engine's slots.
type Spread struct {
	Workers int
	// Sync is empty for the job's own mode.
	Sync string
	// Reason is a clause that tells the user why.
	Reason string
}

// A Trainer takes a run from checkpoint to checkpoint. All the workers and shards
// of a process share one, so it is safe for concurrent use.
type Trainer interface {
	// Next says what follows a checkpoint.
	Next(from runfolder.Checkpoint) Round
	// Work does one worker's part, and gives an update for each of the round's shards.
	Work(context.Context, Task) ([]Update, Report, error)
	// Load gives a shard of a checkpoint, in memory of its own.
	Load(ctx context.Context, from runfolder.Checkpoint, i int) (runfolder.Shard, error)
	// Apply stores a shard of the next checkpoint, given the one that was loaded and the sum over all workers.
	Apply(ctx context.Context, from runfolder.Checkpoint, i int, shard runfolder.Shard, sum Update, timer *trace.Timer) (runfolder.ShardFile, error)
	// Advance gives what is to be committed, from the workers' reports and the shards that were stored.
	Advance(from runfolder.Checkpoint, reports []Report, shards []runfolder.ShardFile) (Result, error)
	// Model gives the model of a stored state.
	Model(context.Context, runfolder.Best) (model.Scorer, error)
	// Describe tells the user what will be trained.
	Describe() Summary
}

// A Round says what the workers do after a checkpoint.
type Round struct {
	// Left counts this round and those after it. It is 0 once the run has ended.
	Left int
	// Last is the number of the run's last checkpoint, unless it stops early.
	Last    int
	Workers int
	// Shards is how many the next checkpoint has, or 0 if the workers only validate.
	Shards int
	// Direct asks for connections among the workers.
	Direct bool
}

// A Task is one worker's part in a round.
type Task struct {
	From   runfolder.Checkpoint
	Round  Round
	Worker int
	// Peers is nil unless the round is direct and its workers could meet.
	Peers    *mesh.Mesh
	Reporter *runfolder.Reporter
	Timer    *trace.Timer
}

// A Report is what a worker measured.
type Report struct {
	Examples int64
	LossSum  float64
	// Validation scores the checkpoint that the worker began from. It is nil if it had no rows to score.
	Validation *metrics.Tally
	// Epochs and Peak come from a lone worker whose round has several epochs.
	Epochs []runfolder.Epoch
	Peak   *Peak
	// Merges counts those that the workers made among themselves.
	Merges int
	// Passes and Stopped are for a trainer built on [Passes]: how many are done, and whether that is enough.
	Passes  int64
	Stopped bool
}

// A Peak is the best state that a lone worker passed between the ends of a round.
// A small model can be at its best, and past it, long before the first round ends.
type Peak struct {
	runfolder.Best
	Tally *metrics.Tally
}

// A Result is what a round leaves in the run folder.
type Result struct {
	Checkpoint runfolder.Checkpoint
	// Validation has the figures of the checkpoint before, if that was scored.
	Validation map[string]float64
	// Line is nil if the workers only validated.
	Line  *runfolder.Line
	Trace []trace.Record
}

// A Summary describes a run before it trains.
type Summary struct {
	// Model and Method are a few words each.
	Model, Method string
	// Parameters is 0 if their number is not known beforehand.
	Parameters, Trainable int
	// ModelBytes and CheckpointBytes are estimates.
	ModelBytes, CheckpointBytes int64
}
