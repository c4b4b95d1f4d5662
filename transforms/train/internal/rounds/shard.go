package rounds

import (
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"

	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

func init() {
	beam.RegisterDoFn(&shardFn{})
}

// result is what a shard tells the next plan. Only shard 0's has the Plan and the Reports.
type result struct {
	Shard   int
	File    runfolder.ShardFile
	Plan    plan
	Reports []report
	Trace   trace.Record
}

// shardFn holds a parameter shard for one round. With the first group's sum it loads its
// parameters into Beam state. With the last it steps them, and writes its part of the checkpoint.
// Each access to state is an RPC with the whole value, so the parameters are written and read once.
type shardFn struct {
	Folder     runfolder.Folder
	Parameters state.Value[parameters]
	// Total is the sum over the groups that have come.
	Total state.Value[update]
}

func newShardFn(folder runfolder.Folder) *shardFn {
	return &shardFn{folder, state.MakeValueState[parameters]("parameters"), state.MakeValueState[update]("total")}
}

// parameters is a [runfolder.Shard] as bytes, which Beam moves faster than numbers.
type parameters struct {
	Weights, Optimizer, Momentum, Data []byte
}

func (p *parameters) Buffers() []*[]byte {
	return []*[]byte{&p.Weights, &p.Optimizer, &p.Momentum, &p.Data}
}

func (p *parameters) shard() runfolder.Shard {
	return runfolder.Shard{
		Weights: compress.Floats(p.Weights), Optimizer: compress.Floats(p.Optimizer), Momentum: compress.Floats(p.Momentum), Data: p.Data,
	}
}

func (fn *shardFn) ProcessElement(ctx context.Context, sp state.Provider, _ int64, in update, emit func(int64, result)) error {
	var total update
	var held parameters
	var begun bool
	var err error
	if in.Group.Of > 1 {
		if total, begun, err = fn.Total.Read(sp); err != nil {
			return err
		}
	}
	total.add(in)
	last := in.Group.Of == 1 || total.Workers == in.Plan.Round.Workers
	switch {
	case !begun:
		if held, err = fn.load(ctx, in); err == nil && !last {
			err = fn.Parameters.Write(sp, held)
		}
	case last:
		held, _, err = fn.Parameters.Read(sp)
		err = errors.Join(err, fn.Parameters.Clear(sp), fn.Total.Clear(sp))
	}
	if err != nil {
		return err
	}
	if !last {
		return fn.Total.Write(sp, total)
	}
	r, err := fn.apply(ctx, held, total)
	if err == nil {
		emit(0, r)
	}
	return err
}

// changesShard is false in a round that only validates, and for a shard that its worker has stored.
func (u *update) changesShard() bool { return u.Plan.Round.Shards > 0 && u.Content.Stored.Name == "" }

// load reads the parameters that an update is for, if it needs them.
func (fn *shardFn) load(ctx context.Context, u update) (parameters, error) {
	if !u.changesShard() || u.Content.Whole {
		return parameters{}, nil
	}
	s, err := loadSetup(ctx, fn.Folder)
	if err != nil {
		return parameters{}, err
	}
	shard, err := s.trainer.Load(ctx, u.Plan.From, u.Shard)
	return parameters{compress.Bytes(shard.Weights), compress.Bytes(shard.Optimizer), compress.Bytes(shard.Momentum), shard.Data}, err
}

// apply has the learner store the shard that follows from the sum over all workers.
func (fn *shardFn) apply(ctx context.Context, held parameters, total update) (result, error) {
	p, r := *total.Plan, result{Shard: total.Shard, File: total.Content.Stored, Reports: total.Reports}
	if r.Shard == 0 {
		r.Plan = p
	}
	if !total.changesShard() {
		return r, nil
	}
	timer := fn.Folder.Tracer().Start(trace.Shard, p.From.Round+1, r.Shard)
	timer.Count(trace.BytesReceived, total.Content.Bytes())
	s, err := loadSetup(ctx, fn.Folder)
	if err != nil {
		return r, err
	}
	r.File, err = s.trainer.Apply(ctx, p.From, r.Shard, held.shard(), total.Content, timer)
	r.Trace = timer.Stop()
	return r, err
}
