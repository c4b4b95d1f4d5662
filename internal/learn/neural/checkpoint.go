package neural

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/learn/neural/stepsync"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// span is a range of the flat parameter vector, such as a shard's.
type span struct{ Offset, Size int }

func (sp span) of(flat []float32) []float32 { return flat[sp.Offset:][:sp.Size] }

func (sp span) holds(at int) bool { return sp.Offset <= at && at < sp.Offset+sp.Size }

// overlap has no positive size if the two lie apart.
func (sp span) overlap(other span) span {
	from := max(sp.Offset, other.Offset)
	return span{from, min(sp.Offset+sp.Size, other.Offset+other.Size) - from}
}

// cutShards cuts the parameters whatever the number of workers.
func cutShards(params []nn.Param, whole bool) []span {
	const leastSize, mostShards = 1 << 17, 64
	return cutSpans(params, max(leastSize, trainedSize(params)/mostShards), whole)
}

func trainedSize(params []nn.Param) (size int) {
	for _, p := range params {
		if p.Kind != nn.Frozen {
			size += p.Size()
		}
	}
	return size
}

// cutSpans cuts the parameters on row boundaries, into spans of about that size.
// Frozen ones are in no span, unless one whole span has to reach across them.
func cutSpans(params []nn.Param, size int, whole bool) []span {
	params = slices.DeleteFunc(slices.Clone(params), func(p nn.Param) bool { return p.Kind == nn.Frozen || p.Size() == 0 })
	total := trainedSize(params)
	var spans []span
	for _, p := range params {
		row := p.Size()
		if len(p.Shape) > 1 {
			row /= p.Shape[0]
		}
		for at := p.Offset; at < p.Offset+p.Size(); at, total = at+row, total-row {
			if len(spans) > 0 {
				last := &spans[len(spans)-1]
				// A short tail joins the span before it.
				if whole || last.Offset+last.Size == at && (last.Size < size || total < size/2) {
					last.Size = at + row - last.Offset
					continue
				}
			}
			spans = append(spans, span{at, row})
		}
	}
	return spans
}

// spansOf gives the shards that follow c. A run keeps those that it began with.
func (t *training) spansOf(c runfolder.Checkpoint) []span {
	if c.Round == 0 {
		return t.spans
	}
	spans := make([]span, len(c.Shards))
	for i, file := range c.Shards {
		spans[i] = span{file.Offset, file.Size}
	}
	return spans
}

func (t *training) weightBytes() int64 { return 4 * int64(len(t.initial.Weights())) }

// checkpointBytes is the size of some shards' weights and inner optimiser state.
func (t *training) checkpointBytes(spans ...span) (bytes int64) {
	for _, sp := range spans {
		bytes += 4 * int64(sp.Size) * int64(1+t.optimizer.Slots())
	}
	return bytes
}

func (t *training) Load(ctx context.Context, c runfolder.Checkpoint, i int) (runfolder.Shard, error) {
	sp, initial := t.spansOf(c)[i], t.initial.Weights()
	slots := t.optimizer.Slots()
	if c.Round == 0 {
		head, err := t.fittedHead(ctx)
		if err != nil {
			return runfolder.Shard{}, err
		}
		weights := slices.Clone(sp.of(initial))
		copyCommon(stepsync.Piece{Offset: sp.Offset, Weights: weights}, stepsync.Piece{Offset: len(initial) - len(head), Weights: head})
		t.firstRows(sp, weights)
		return runfolder.Shard{Weights: weights, Optimizer: make([]float32, slots*sp.Size)}, nil
	}
	shard, err := t.Folder.ReadShard(ctx, c.Round, c.Shards[i])
	if err == nil && (sp.Offset < 0 || sp.Offset+sp.Size > len(initial) || len(shard.Optimizer) != slots*sp.Size) {
		err = t.misfit(c.Round)
	}
	return shard, err
}

func (t *training) misfit(round int) error {
	return fmt.Errorf("the checkpoint of round %d does not fit the model in %s", round, t.Folder.StartPath())
}

// writeShard stores a shard of the round after from.
func (t *training) writeShard(ctx context.Context, from runfolder.Checkpoint, sp span, shard runfolder.Shard) (runfolder.ShardFile, error) {
	if !metrics.Finite(shard.Weights) {
		return runfolder.ShardFile{}, t.Diverged(from, "some weights are no longer numbers")
	}
	return t.Folder.WriteShard(ctx, from.Round+1, sp.Offset, shard)
}

// loadedCheckpoint is a checkpoint in memory. Files are named by their content,
// so equal files mean equal shards.
type loadedCheckpoint struct {
	files  []runfolder.ShardFile
	shards []runfolder.Shard
}

// shared reads c once for all workers of the process, who must not change it.
func (t *training) shared(ctx context.Context, c runfolder.Checkpoint) ([]runfolder.Shard, error) {
	t.loading.Lock()
	defer t.loading.Unlock()
	if t.loaded.shards != nil && slices.Equal(t.loaded.files, c.Shards) {
		return t.loaded.shards, nil
	}
	t.loaded = loadedCheckpoint{}
	shards := make([]runfolder.Shard, len(t.spansOf(c)))
	err := t.eachShard(len(shards), func(i int) (err error) {
		shards[i], err = t.Load(ctx, c, i)
		return err
	})
	if err == nil {
		t.loaded = loadedCheckpoint{c.Shards, shards}
	}
	return shards, err
}

// eachShard overlaps the waits for the store.
func (t *training) eachShard(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	if storage.IsLocal(t.Folder.Dir) {
		group.SetLimit(min(nn.Threads(), 8)) // each holds several copies of its shard
	}
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
