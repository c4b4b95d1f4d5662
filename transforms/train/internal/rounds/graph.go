// Package rounds trains a model in unrolled Beam rounds. Each slot of the graph is
//
//	plan ─► Reshuffle ─► workers ─► combiner ─► stateful shards ─► the next plan
//
// The first step commits the round before and plans its own. Workers start from
// the plan's checkpoint, and emit an update for each shard. A combiner adds the
// updates, and each shard applies the sum and writes its part of the next
// checkpoint. The plan rides with each group's updates and the workers' reports with
// shard 0's, so a slot with nothing left to do only passes one message on.
//
// What the state is, what a worker computes and what a sum does to a shard is the
// business of a [learn.Trainer].
//
// The graph is one chain on purpose: Flink and Spark walk every path through
// theirs, so a branch in each slot would double that work with every slot.
//
// Read plan.go, worker.go, combine.go and shard.go in that order. peers.go
// connects the workers of a round in which they talk directly.
//
// Checkpoints are the truth and all else is a function of them, so any DoFn may
// run twice. Sums are of whole numbers, which makes the result the same
// bits on every runner.
package rounds

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

// Train adds so many round slots. They start when ready, a PCollection<string>
// of one element, is complete and the folder has its blocks. They go on from the
// folder's latest checkpoint and, if the run ends within them, publish the model.
// The result has one element, whether or not the run ended.
func Train(s beam.Scope, folder runfolder.Folder, ready beam.PCollection, slots int, peers job.Peers) beam.PCollection {
	s = s.Scope("rounds.Train")
	results := beam.ParDo(s, &resumeFn{Folder: folder}, ready)
	for slot := range slots {
		results = round(s.Scope(fmt.Sprintf("slot%d", slot)), folder, peers, results)
	}
	return beam.ParDo(s, &publishFn{Folder: folder}, beam.GroupByKey(s, results))
}

// round maps the shard results of one slot, a PCollection<KV<int64, result>>
// with a single key, to those of the next.
func round(s beam.Scope, folder runfolder.Folder, peers job.Peers, results beam.PCollection) beam.PCollection {
	tasks := beam.ParDo(s, &planFn{Folder: folder}, beam.GroupByKey(s, results))
	updates := beam.ParDo(s, &workerFn{Folder: folder, Peers: peers}, beam.Reshuffle(s, tasks))
	sums := beam.ParDo(s, keyByShard, beam.CombinePerKey(s, &sumFn{}, updates))
	return beam.ParDo(s, newShardFn(folder), sums)
}

func init() {
	coder.Register[task]()
	coder.Register[update]()
	coder.Register[parameters]()
	coder.Register[result]()
}
