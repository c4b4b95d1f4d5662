package neural

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// An exchange is a sync mode that goes through the engine: what workers send to
// a shard, and what the shard does with the sum.
//
// Products are rounded with float32(...) before they are added, since Go fuses
// them otherwise on some CPUs and builds.
type exchange interface {
	// contribute gives a worker's update for a shard, which was before as the round began. Its
	// numbers are scaled by its portion of the round's examples, so that their plain sum is the mean.
	contribute(w worker, sp span, before runfolder.Shard, portion float32) learn.Update
	// apply changes shard, which holds the state after step steps.
	apply(shard *runfolder.Shard, sp span, sum learn.Update, step int64)
}

// exchange is that of the round after from.
func (t *training) exchange(from runfolder.Checkpoint) exchange {
	schedule := t.schedule(from).throughEngine()
	if schedule.train.Sync == job.SyncStep {
		return gradients{t.initial.Params(), t.optimizer, schedule}
	}
	return t.changes(schedule, from.Round+1)
}

func (t *training) changes(schedule schedule, round int) changes {
	set := schedule.train
	c := changes{params: t.initial.Params(), optimizer: t.optimizer, workers: schedule.Workers, gain: schedule.rateGain(), rate: 1}
	if set.Compression == job.CompressBF16 {
		c.encoding = learn.BF16
	}
	if set.HasOuter() {
		c.rate, c.momentum = set.Outer.Rate, *set.Outer.Momentum*schedule.momentumShare(round)
	}
	return c
}

func (t *training) Apply(ctx context.Context, from runfolder.Checkpoint, i int, shard runfolder.Shard, sum learn.Update, timer *trace.Timer) (file runfolder.ShardFile, err error) {
	sp := t.spansOf(from)[i]
	if sum.Whole {
		if shard, err = t.assemble(ctx, from.Round+1, i, sp, sum); err != nil {
			return file, err
		}
		timer.Count(trace.BytesReceived, t.checkpointBytes(sp))
	} else {
		timer.Count(trace.BytesRead, t.checkpointBytes(sp))
		t.exchange(from).apply(&shard, sp, sum, from.Step)
	}
	timer.Lap(trace.Exchange)
	timer.Count(trace.BytesWritten, t.checkpointBytes(sp))
	defer timer.Lap(trace.Checkpoint)
	return t.writeShard(ctx, from, sp, shard)
}
