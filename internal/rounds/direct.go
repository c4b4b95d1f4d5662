package rounds

import (
	"context"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/compress"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/mesh"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/stepsync"
	"github.com/gradbeam/gradbeam/internal/trace"
	"github.com/gradbeam/gradbeam/nn"
)

var codecs = map[string]compress.Codec{job.CompressBF16: compress.BF16{}, job.CompressThreshold: compress.Threshold{}}

// trainDirectly takes the round's steps together with the other workers, on the
// slices that sync: step would give each. The updates get this worker's slice of the model.
func (w worker) trainDirectly(ctx context.Context, m *mesh.Mesh, updates []update, r *report) error {
	from := w.Ticket.From
	shards, err := w.load(ctx, from)
	if err != nil {
		return err
	}
	spans, end := w.spansOf(from), w.schedule.After(from.Round+1).Step
	replica := stepsync.Start(m, w.stepConfig(end), w.weights, w.gradient, func(p stepsync.Piece) {
		for i, sp := range spans {
			copyCommon(p, pieceOf(sp, shards[i]))
		}
	})
	w.timer.Lap(trace.Checkpoint)
	for step := from.Step; step < end; step++ {
		if err := w.stepDirectly(ctx, replica, step, r); err != nil {
			return err
		}
	}
	owned, err := replica.Finish()
	if err != nil {
		return err
	}
	for i, sp := range spans {
		for _, p := range owned {
			updates[i].addOwned(sp, p)
		}
		w.timer.Count(trace.BytesSent, int64(len(updates[i].Owned)))
	}
	sent, received := m.Traffic()
	w.timer.Count(trace.BytesSent, sent)
	w.timer.Count(trace.BytesReceived, received)
	w.timer.Lap(trace.Exchange)
	return nil
}

func (w worker) stepConfig(end int64) stepsync.Config {
	t, first := w.train(), w.Ticket.From.Step
	c := stepsync.Config{
		Params: w.start.Network.Params(), Optimizer: t.InnerOptimizer(), Rate: w.schedule.rate, FirstStep: first, Steps: int(end - first),
		Server: t.Sync == job.SyncServer, Staleness: t.StalenessBound(), Codec: codecs[t.Compression],
	}
	if c.Codec == nil {
		c.Codec = compress.Exact{}
	}
	return c
}

func (w worker) stepDirectly(ctx context.Context, replica *stepsync.Replica, step int64, r *report) error {
	batch := w.schedule.batch(step)
	own := batch.sliceFor(w.Worker, w.schedule.Workers)
	var examples nn.Examples
	var err error
	if own.size() > 0 {
		// The answers to the last step travel meanwhile.
		if examples, err = w.read(ctx, own, w.schedule.examples); err != nil {
			return err
		}
	}
	if err := replica.Await(); err != nil {
		return err
	}
	var together []int
	for worker := 0; w.train().SyncBatchNorm && worker < w.schedule.Workers; worker++ {
		if batch.sliceFor(worker, w.schedule.Workers).size() > 0 {
			together = append(together, worker)
		}
	}
	sharing := replica.Begin(float32(float64(own.size())/float64(batch.size())), together)
	w.timer.Lap(trace.Exchange)
	if own.size() > 0 {
		loss, err := w.trainer.SharedGradient(examples, w.gradient, w.timed(sharing))
		if err == nil {
			err = w.count(ctx, r, loss, step)
		}
		if err != nil {
			return err
		}
	}
	replica.End()
	w.timer.Lap(trace.Exchange)
	return nil
}

// timed keeps the exchanges inside a pass from counting as compute.
func (w worker) timed(s nn.Sharing) nn.Sharing {
	exchanging := func() func() {
		w.timer.Lap(trace.Compute)
		return func() { w.timer.Lap(trace.Exchange) }
	}
	timed := s
	timed.Ready = func(offset int) {
		defer exchanging()()
		s.Ready(offset)
	}
	if s.Fetch != nil {
		timed.Fetch = func(starts []int) error {
			defer exchanging()()
			return s.Fetch(starts)
		}
	}
	if s.Sum != nil {
		timed.Sum = func(values []float64) error {
			defer exchanging()()
			return s.Sum(values)
		}
	}
	return timed
}

// place is where a run of an update's Owned values belongs in the flat vector.
type place struct{ Offset, Size int }

func pieceOf(sp span, shard runfolder.Shard) stepsync.Piece {
	return stepsync.Piece{Offset: sp.offset, Weights: shard.Weights, State: shard.Optimizer}
}

// vectorsOf gives the weights of p and then each vector of its state, all cut to a place within it.
func vectorsOf(p stepsync.Piece, at place) [][]float32 {
	vectors := [][]float32{p.Weights[at.Offset-p.Offset:][:at.Size]}
	for start := at.Offset - p.Offset; start < len(p.State); start += len(p.Weights) {
		vectors = append(vectors, p.State[start:][:at.Size])
	}
	return vectors
}

// overlap has no positive size if sp and p lie apart.
func overlap(sp span, p stepsync.Piece) place {
	from := max(sp.offset, p.Offset)
	return place{from, min(sp.offset+sp.size, p.Offset+len(p.Weights)) - from}
}

func copyCommon(to, from stepsync.Piece) {
	if at := overlap(span{to.Offset, len(to.Weights)}, from); at.Size > 0 {
		sources := vectorsOf(from, at)
		for i, vector := range vectorsOf(to, at) {
			copy(vector, sources[i])
		}
	}
}

// addOwned adds what p has of the shard.
func (u *update) addOwned(shard span, p stepsync.Piece) {
	if at := overlap(shard, p); at.Size > 0 {
		u.Places = append(u.Places, at)
		for _, vector := range vectorsOf(p, at) {
			u.Owned = compress.Exact{}.Append(u.Owned, vector)
		}
	}
}

// assemble lays the owners' slices side by side.
func assemble(total update, sp span, slots int) (runfolder.Shard, error) {
	shard := runfolder.Shard{Weights: make([]float32, sp.size), Optimizer: make([]float32, slots*sp.size)}
	values, covered := compress.Floats(total.Owned), 0
	for _, at := range total.Places {
		for _, vector := range vectorsOf(pieceOf(sp, shard), at) {
			values = values[copy(vector, values):]
		}
		covered += at.Size
	}
	if covered != sp.size || len(total.Values) > 0 {
		return shard, fmt.Errorf("round %d: some workers were run again without the others; the same command resumes from the last checkpoint", total.Ticket.From.Round+1)
	}
	return shard, nil
}
