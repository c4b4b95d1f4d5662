package neural

import (
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

// Under sync: periodic, a round holds many merges. Each is what the combiner and the shards do
// after a round of sync: rounds, to the same bits, but every worker does it for a slice that it owns.

// A merger is a worker that merges with its peers.
type merger struct {
	worker
	team *learn.Team
	// slices are dealt out to the workers in turn. owned has this worker's as the last merge left them.
	slices []span
	owned  map[span]*runfolder.Shard
	// merged is the weights after the last merge. momentum is the shards', and is whole only at the round's ends.
	merged, momentum []float32
	scratch          []float32
}

// trainPeriodically takes the round's steps, and stores its shards.
func (w worker) trainPeriodically(ctx context.Context, updates []learn.Update, r *learn.Report) error {
	m, merges := w.newMerger(), w.schedule.Merges(w.task.From.Round+1)
	for i := range merges {
		if i > 0 {
			m.task.From = m.schedule.PastMerge(m.task.From)
			m.schedule = m.training.schedule(m.task.From)
		}
		if err := m.stepAndMerge(ctx, r, i == merges-1); err != nil {
			return err
		}
	}
	r.Merges = merges
	return m.storeShare(ctx, updates)
}

func (w worker) newMerger() *merger {
	weights, params := w.local.weights, w.training.initial.Params()
	m := &merger{
		worker: w, team: learn.Join(w.task), owned: map[span]*runfolder.Shard{},
		merged: slices.Clone(weights), momentum: make([]float32, len(weights)),
	}
	for i, sp := range w.training.spansOf(w.task.From) {
		copy(sp.of(m.momentum), w.before[i].Momentum)
	}
	m.slices = cutSpans(params, w.training.Weights/m.team.Workers+1, false)
	m.scratch = make([]float32, slices.MaxFunc(m.slices, func(a, b span) int { return a.Size - b.Size }).Size)
	for i := m.team.Worker; i < len(m.slices); i += m.team.Workers {
		sp := m.slices[i]
		m.owned[sp] = new(m.shardAt(sp))
	}
	return m
}

// shardAt copies the worker's state there.
func (m *merger) shardAt(sp span) runfolder.Shard {
	vectors := m.local.vectors(sp)
	return runfolder.Shard{Weights: slices.Clone(vectors[0]), Optimizer: slices.Concat(vectors[1:]...), Momentum: slices.Clone(sp.of(m.momentum))}
}

func (m *merger) stepAndMerge(ctx context.Context, r *learn.Report, last bool) error {
	from, before := m.task.From, r.Examples
	for _, share := range m.schedule.Shares(from.Round+1, m.task.Worker) {
		if err := m.takeSteps(ctx, share, r); err != nil {
			return err
		}
	}
	defer m.task.Timer.Lap(trace.Exchange)
	c, portion := m.training.changes(m.schedule, from.Round+1), m.portion(r.Examples-before)
	c.scratch = m.scratch
	for turn := range slices.Chunk(m.slices, m.team.Workers) {
		if err := m.applyOwned(c, turn, portion); err != nil {
			return err
		}
		if err := m.shareOwned(c, turn, last); err != nil {
			return err
		}
	}
	copy(m.merged, m.local.weights)
	return nil
}

// applyOwned sends each owner the change in its slice, and applies the total to this worker's own.
func (m *merger) applyOwned(c changes, turn []span, portion float32) error {
	changed, err := m.team.Swap(m.team.Workers, len(turn), func(owner int) []byte {
		if portion == 0 {
			return nil
		}
		return c.contribute(m.worker, turn[owner], runfolder.Shard{Weights: turn[owner].of(m.merged)}, portion).Message()
	})
	defer recycle(changed)
	if err != nil || m.team.Worker >= len(turn) {
		return err
	}
	updates := make([]learn.Update, len(changed))
	for i, message := range changed {
		if updates[i], err = learn.UpdateIn(message); err != nil {
			return err
		}
	}
	sp := turn[m.team.Worker]
	c.apply(m.owned[sp], sp, learn.Total(updates), 0)
	return nil
}

// shareOwned gives all workers what the owners have made of their slices.
func (m *merger) shareOwned(c changes, turn []span, last bool) error {
	var own [][]float32
	if m.team.Worker < len(turn) {
		sp := turn[m.team.Worker]
		m.local.put(sp, *m.owned[sp])
		copy(sp.of(m.momentum), m.owned[sp].Momentum)
		own = m.shared(c, sp, last)
	}
	answers, err := m.team.Swap(len(turn), m.team.Workers, func(int) []byte { return messageOf(own) })
	defer recycle(answers)
	for owner := 0; err == nil && owner < len(turn); owner++ {
		clear(m.local.vectors(turn[owner])[1])
		rest := answers[owner]
		for _, vector := range m.shared(c, turn[owner], last) {
			if rest, err = (compress.Exact{}).Read(vector, rest); err != nil {
				break
			}
		}
	}
	return err
}

// shared lists what a merge changes in a slice. Dense parameters' inner momentum is left out, as it starts afresh.
func (m *merger) shared(c changes, sp span, last bool) (list [][]float32) {
	for _, p := range c.pieces(sp) {
		for slot, vector := range m.local.vectors(sp) {
			if slot != 1 || p.width > 0 {
				list = append(list, p.of(vector))
			}
		}
	}
	if last {
		list = append(list, sp.of(m.momentum))
	}
	return list
}

func messageOf(vectors [][]float32) []byte {
	size := 0
	for _, vector := range vectors {
		size += 4 * len(vector)
	}
	message := mesh.Buffer(size)
	for _, vector := range vectors {
		message = compress.Exact{}.Append(message, vector)
	}
	return message
}

func recycle(messages [][]byte) {
	for _, message := range messages {
		mesh.Recycle(message)
	}
}

// storeShare writes some of the checkpoint's shards. Every worker has them all.
func (m *merger) storeShare(ctx context.Context, updates []learn.Update) (err error) {
	defer m.task.Timer.Lap(trace.Checkpoint)
	spans := m.training.spansOf(m.task.From)
	for i := m.team.Worker; err == nil && i < len(spans); i += m.team.Workers {
		if err = m.training.Folder.CheckClaim(ctx); err == nil {
			updates[i].Stored, err = m.training.writeShard(ctx, m.task.From, spans[i], m.shardAt(spans[i]))
			m.task.Timer.Count(trace.BytesWritten, m.training.checkpointBytes(spans[i]))
		}
	}
	return err
}
