package learn

import (
	"cmp"
	"context"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// Passes is most of a [Trainer] whose state is one file, and whose steps are whole
// passes over the examples: trees, or the iterations of clustering. Its rounds
// only say when the state is stored, and leave no mark on the model.
type Passes struct {
	*Run
	// PassFLOPs is about the arithmetic that would take as long as a pass over one example.
	PassFLOPs float64
	// Together is set if the workers form a [Team].
	Together bool
	// Watches is set if the first worker validates as it goes. Otherwise a last round does.
	Watches bool
}

// Workers is how many take part. Unless the user has said, a team has no more than its rows are worth.
func (p Passes) Workers() int {
	const leastRows, mostWorkers = 50_000, 256
	workers := p.Record.Job.Train.Workers
	if p.Together && p.Record.Requested.Train.Workers == 0 {
		workers = min(workers, int(1+p.Record.Counts.Training/leastRows))
	}
	return min(workers, mostWorkers)
}

// perRound is how many passes a round has.
func (p Passes) perRound() int64 {
	const leastFLOPs = 3e11 // of a round; less would be lost in its cost
	length, _ := p.Record.Job.Length()
	work := p.PassFLOPs * float64(p.Record.Counts.Training) * float64(length)
	rounds := max(1, min(int(work/leastFLOPs), fewRounds-1), int(work/mostRoundFLOPs)/p.Workers())
	return ceilDiv(int64(length), int64(cmp.Or(p.Record.Job.Train.Rounds, rounds)))
}

// End is how many passes are done after the round that follows from, unless it stops early.
func (p Passes) End(from runfolder.Checkpoint) int64 {
	length, _ := p.Record.Job.Length()
	return min(from.Step+p.perRound(), int64(length))
}

// Next implements [Trainer].
func (p Passes) Next(from runfolder.Checkpoint) Round {
	length, _ := p.Record.Job.Length()
	r := Round{Last: from.Round, Workers: p.Workers()}
	if from.Step < int64(length) && (!from.Stopped || from.Segment.Epochs != length) {
		r.Left = int(ceilDiv(int64(length)-from.Step, p.perRound()))
		r.Last, r.Shards, r.Direct = r.Last+r.Left, 1, p.Together && r.Workers > 1
	}
	if from.Unvalidated || r.Left > 0 && p.validatesLast() {
		r.Left++
	}
	return r
}

func (p Passes) validatesLast() bool { return !p.Watches && p.Record.Counts.Validation > 0 }

// At is the position after so many passes, in the round that follows from.
func (p Passes) At(from runfolder.Checkpoint, passes int64) runfolder.Position {
	return runfolder.Position{Round: from.Round + 1, Step: passes, Examples: passes * p.Record.Counts.Training}
}

// Advance implements [Trainer]. The first worker's report says how far the round came.
func (p Passes) Advance(from runfolder.Checkpoint, reports []Report, shards []runfolder.ShardFile) (Result, error) {
	if len(shards) == 0 {
		return p.Run.Advance(from, reports, nil)
	}
	c, first, total := from, reports[0], sumReports(reports)
	c.Position, c.Shards, c.Stopped = p.At(from, first.Passes), shards, first.Stopped
	c.Segment.Epochs, _ = p.Record.Job.Length()
	line := runfolder.Line{Round: c.Round, Epoch: float64(c.Step), Loss: total.LossSum / float64(max(total.Examples, 1)), Examples: total.Examples}
	result := Result{Line: &line}
	if n := len(first.Epochs); n > 0 && first.Epochs[n-1].Epoch == line.Epoch {
		line.Within, line.Validation = first.Epochs[:n-1], first.Epochs[n-1].Validation
	} else {
		line.Within = first.Epochs
	}
	if peak, label := first.Peak, p.Start.Spec().Label; peak != nil {
		c.Best, c.Baseline = peak.Best, peak.Tally.Baseline(label.Shares, label.Mean)
		result.Trace = append(result.Trace, p.Folder.Tracer().Best(c.Round, peak.Tally))
	}
	c.Unvalidated = p.validatesLast() && (c.Stopped || c.Step == int64(c.Segment.Epochs))
	switch {
	case c.Unvalidated:
		c.Best = runfolder.Best{}
	case c.Best.Figures == nil || !p.Watches:
		c.Best = runfolder.Best{Position: c.Position}
	default:
		c.Best.Round = c.Round // its trees are the first of this round's
	}
	result.Checkpoint = c
	return result, nil
}

// Load implements [Trainer].
func (p Passes) Load(ctx context.Context, from runfolder.Checkpoint, _ int) (runfolder.Shard, error) {
	state, err := p.State(ctx, from.Round)
	return runfolder.Shard{Data: state}, err
}

// Apply implements [Trainer]: it appends the workers' parts to the state.
func (p Passes) Apply(ctx context.Context, from runfolder.Checkpoint, _ int, shard runfolder.Shard, sum Update, timer *trace.Timer) (runfolder.ShardFile, error) {
	for _, part := range sum.Parts {
		shard.Data = append(shard.Data, part.Data...)
	}
	updates, err := p.Store(ctx, from, shard.Data, timer)
	return updates[0].Stored, err
}

// State reads what a round stored. Round 0 has nothing.
func (p Passes) State(ctx context.Context, round int) ([]byte, error) {
	if round == 0 {
		return nil, nil
	}
	c, err := p.Folder.ReadCheckpoint(ctx, round)
	if err != nil {
		return nil, err
	}
	shard, err := p.Folder.ReadShard(ctx, round, c.Shards[0])
	return shard.Data, err
}

// Store writes the state of the round that follows from, and gives the updates that say so.
func (p Passes) Store(ctx context.Context, from runfolder.Checkpoint, state []byte, timer *trace.Timer) (updates []Update, err error) {
	defer timer.Lap(trace.Checkpoint)
	timer.Count(trace.BytesWritten, int64(len(state)))
	updates = make([]Update, 1)
	if err = p.Folder.CheckClaim(ctx); err == nil {
		updates[0].Stored, err = p.Folder.WriteData(ctx, from.Round+1, state)
	}
	return updates, err
}

// ValidateLast is the work of the last round of a trainer that does not watch.
func (p Passes) ValidateLast(ctx context.Context, t Trainer, task Task) (r Report, err error) {
	scorer, err := t.Model(ctx, runfolder.Best{Position: task.From.Position})
	if err == nil {
		r.Validation, err = p.Validate(ctx, task, scorer, new(blocks.Batch))
	}
	return r, err
}

// Progress publishes a worker's report so far. It fails once the worker should stop.
func (t Task) Progress(ctx context.Context, r Report) error {
	t.Timer.Lap(trace.Compute)
	return t.Reporter.Report(ctx, runfolder.Progress{Round: t.From.Round + 1, Examples: r.Examples, LossSum: r.LossSum})
}

// Scanner reads one of the run's sets of blocks.
func (r *Run) Scanner(set blocks.Set) blocks.Scanner {
	return blocks.Scanner{Dir: r.Folder.BlocksDir(), Set: set, FeatureBytes: r.Start.Spec().RecordSize()}
}
