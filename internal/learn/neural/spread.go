package neural

import (
	"fmt"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/network"
)

const (
	// leastWorkerFLOPs is about half a minute of one core. Less would be lost in the cost of the rounds.
	leastWorkerFLOPs = 2e12
	// leastWorkerSteps is what each worker has to take for their model to be as good as a lone worker's.
	leastWorkerSteps = 1000
	// mostSharedRows is the most numbers in embeddings that each worker holds a copy of.
	mostSharedRows = 1 << 25
	// mostPeriodicWeights take about as long to merge directly as an engine takes for a round.
	mostPeriodicWeights = 1 << 25
)

// Spread implements [learn.Spreader].
func (Learner) Spread(asked, alone job.Job, start model.Scorer, slots int) (s learn.Spread) {
	examples := float64(alone.Train.Epochs) * float64(start.Spec().Rows)
	byWork := int(examples * learn.TrainingFLOPs(start.FLOPs()) / leastWorkerFLOPs)
	bySteps := int(examples / float64(alone.Train.BatchSize) / leastWorkerSteps)
	s.Workers = max(min(slots, byWork, bySteps, job.MaxPeers), 1)
	switch {
	case s.Workers == slots:
		s.Reason = "there is work enough for all"
	case s.Workers == 1 && asked.Train.Sync != "":
		s.Workers, s.Reason = 2, fmt.Sprintf("the job is small, and sync: %s is for two or more", asked.Train.Sync)
	case byWork <= bySteps:
		s.Reason = "more would spend longer waiting for each other than they save"
	default:
		s.Reason = "more would each take too few steps to learn as well"
	}
	rows, untrained := 0, start.(*network.Scorer).Network()
	for i, in := range start.Spec().Inputs() {
		if p := untrained.TableOf(i); p >= 0 && len(in.Shape) == 0 {
			rows += in.Levels * untrained.Params()[p].Shape[1]
		}
	}
	switch {
	case s.Workers == 1 || asked.Train.Sync != "":
	case rows > mostSharedRows && alone.Model.From == "" && asked.Train.Outer == (job.Outer{}):
		s.Sync, s.Reason = job.SyncServer, s.Reason+"; the embeddings are large, so each holds a slice of them"
	case s.Workers >= manyWorkers && asked.Train.Rounds == 0 && trainedSize(untrained.Params()) <= mostPeriodicWeights:
		s.Sync, s.Reason = job.SyncPeriodic, s.Reason+"; so many have to merge often, so they do that directly"
	}
	return s
}
