// Package neural is the learner of neural networks.
//
// Its state is the flat parameter vector with the optimiser's, cut into shards
// (checkpoint.go). A worker takes its steps from the last checkpoint (worker.go)
// and sends each shard its change (changes.go) or its gradient (gradients.go), which the shard applies
// (exchange.go). A lone worker has nothing to be added to, so it writes the shards itself.
//
// Under sync: allreduce and server, the workers share each step among themselves
// (direct.go), and an update names the slice that its worker owned (owned.go).
// Under sync: periodic they merge their changes among themselves, many times in a round (periodic.go).
// Large embeddings begin hollow (hollow.go), and a server's worker holds only the rows in use (window.go).
package neural

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/nn"
)

// Learner implements [learn.Learner].
type Learner struct{}

// training implements [learn.Trainer].
type training struct {
	*learn.Run
	settings  job.Train
	optimizer nn.Optimizer
	// start is the untrained model, and initial its network: the weights of round 0.
	start   *network.Scorer
	initial *nn.Model
	spans   []span
	// tables are the hollow embeddings, and arena has initial's weights if there are any.
	tables []table
	arena  *learn.Arena

	mu   sync.Mutex
	idle []*workspace
	// workspaces counts those that have been made.
	workspaces int

	fitting sync.Mutex
	// fitted is the head of round 0 with train.fit_head, once they are known.
	fitted []float32

	loading sync.Mutex
	// loaded is the checkpoint that this process's workers last shared.
	loaded loadedCheckpoint
}

// Open implements [learn.Learner].
func (Learner) Open(run *learn.Run) (learn.Trainer, error) {
	start, ok := run.Start.(*network.Scorer)
	if !ok {
		return nil, fmt.Errorf("%s holds no network", run.Folder.StartPath())
	}
	predictor.Forget(run.Record.Job.Model.From) // start has all that is needed of it
	settings := run.Record.Job.Train
	t := &training{Run: run, settings: settings, optimizer: optimizerOf(run.Record.Job, start.Spec()), start: start}
	if err := t.grow(); err != nil {
		return nil, err
	}
	// Clipping needs the norm of the whole gradient, so one shard must hold it all.
	t.spans = cutShards(t.initial.Params(), settings.Sync == job.SyncStep && settings.ClipNorm > 0)
	for _, sp := range t.spans {
		run.Weights += sp.Size
	}
	return t, nil
}

func (t *training) schedule(from runfolder.Checkpoint) schedule {
	return schedule{t.Schedule(from), t.settings, t.Record.Job.Model.From != ""}
}

func (t *training) Next(from runfolder.Checkpoint) learn.Round {
	r := t.Schedule(from).Next(from, len(t.spansOf(from)))
	r.Direct = r.Direct || t.settings.Direct() && r.Shards > 0 && r.Workers > 1
	return r
}

// absurdLoss is far past any sound model's, since targets and weights are scaled
// to about 1. Adam's bounded steps can ruin a model without ever reaching NaN.
const absurdLoss = 1e4

func (t *training) Advance(from runfolder.Checkpoint, reports []learn.Report, shards []runfolder.ShardFile) (learn.Result, error) {
	if slices.ContainsFunc(reports, func(r learn.Report) bool { return r.Merges != reports[0].Merges }) {
		return learn.Result{}, errOutOfStep
	}
	result, err := t.Run.Advance(from, reports, shards)
	if err == nil && result.Line != nil && result.Line.Loss > absurdLoss && !t.start.Spec().IsKept() {
		err = t.Diverged(from, fmt.Sprintf("the loss grew to %.3g", result.Line.Loss))
	}
	return result, err
}

func (t *training) Model(ctx context.Context, best runfolder.Best) (model.Scorer, error) {
	t.release()
	weights := make([]float32, len(t.initial.Weights()))
	t.copyInitial(weights)
	err := t.Folder.ReadBest(ctx, best, func(offset int, shard []float32) error {
		if offset < 0 || offset+len(shard) > len(weights) {
			return t.misfit(best.Round)
		}
		copy(weights[offset:], shard)
		return nil
	})
	if err == nil {
		err = t.refitHead(ctx, weights)
	}
	return t.scorerWith(weights), err
}

func (t *training) scorerWith(weights []float32) model.Scorer {
	return network.New(t.initial.WithWeights(weights), t.start.Spec(), t.start.ClassWeights())
}

func (t *training) Describe() learn.Summary {
	set := t.settings
	s := learn.Summary{
		Model:  architecture.Design(t.Record.Job.Model).String(),
		Method: fmt.Sprintf("batch %d, %s at %v (%s)", set.BatchSize, set.Optimizer, set.LearningRate, set.Schedule),
	}
	if set.FitHead != nil && *set.FitHead {
		s.Method = "the head fitted on frozen features, then " + s.Method
	}
	if t.refitRun() != nil {
		s.Method += ", then the head again with the held-out rows"
	}
	if set.FitHead != nil && t.Record.Job.Model.Trainable == "all" {
		s.Model += examine(t.initial).remark()
	}
	for _, p := range t.initial.Params() {
		s.Parameters += p.Size()
		if p.Kind != nn.Frozen {
			s.Trainable += p.Size()
		}
	}
	vectors := 1 + t.optimizer.Slots() + min(1, set.Workers-1)
	s.ModelBytes, s.CheckpointBytes = 4*int64(s.Parameters), 4*int64(vectors*s.Trainable)
	return s
}
