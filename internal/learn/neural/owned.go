package neural

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/neural/stepsync"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
)

var errOutOfStep = fault.RoundLost.Wrap(errors.New("some workers were run again without the others; the same command resumes from the last checkpoint"))

// ownedPart names a note on the round's board, which has the weights and then the
// optimiser state of each place in turn. An engine would hold many copies of them.
type ownedPart struct {
	Note   string
	Places []span
}

func pieceOf(sp span, shard runfolder.Shard) stepsync.Piece {
	return stepsync.Piece{Offset: sp.Offset, Weights: shard.Weights, State: shard.Optimizer}
}

// vectorsOf gives the weights of p and then each vector of its state, all cut to a place within it.
func vectorsOf(p stepsync.Piece, at span) [][]float32 {
	vectors := [][]float32{p.Weights[at.Offset-p.Offset:][:at.Size]}
	for start := at.Offset - p.Offset; start < len(p.State); start += len(p.Weights) {
		vectors = append(vectors, p.State[start:][:at.Size])
	}
	return vectors
}

func placeOf(p stepsync.Piece) span { return span{p.Offset, len(p.Weights)} }

func copyCommon(to, from stepsync.Piece) {
	if at := placeOf(to).overlap(placeOf(from)); at.Size > 0 {
		sources := vectorsOf(from, at)
		for i, vector := range vectorsOf(to, at) {
			copy(vector, sources[i])
		}
	}
}

// partName holds a checksum, which also keeps apart the parts of two copies of a worker.
func partName(shard int, values []byte) string {
	return fmt.Sprintf("shard%d-%016x", shard, mix.Bytes(values))
}

// handOver gives the update with what the worker owned of shard i.
func (w worker) handOver(ctx context.Context, i int, shard span, owned []stepsync.Piece) (learn.Update, error) {
	var part ownedPart
	var values []byte
	for _, p := range owned {
		if at := shard.overlap(placeOf(p)); at.Size > 0 {
			part.Places = append(part.Places, at)
			values = slices.Grow(values, int(w.training.checkpointBytes(at)))
			for _, vector := range vectorsOf(p, at) {
				values = compress.Exact{}.Append(values, vector)
			}
		}
	}
	if values == nil {
		return learn.Update{Whole: true}, nil
	}
	part.Note = partName(i, values)
	data, err := json.Marshal(part)
	if err != nil {
		return learn.Update{}, err
	}
	w.task.Timer.Count(trace.BytesSent, int64(len(values)))
	update := w.task.Part(data)
	update.Whole = true
	return update, w.training.Folder.Board(w.task.From.Round+1).Replace(ctx, part.Note, values)
}

// assemble lays the owners' parts of a shard side by side.
func (t *training) assemble(ctx context.Context, round, i int, sp span, sum learn.Update) (runfolder.Shard, error) {
	shard := runfolder.Shard{Weights: make([]float32, sp.Size), Optimizer: make([]float32, t.optimizer.Slots()*sp.Size)}
	if len(sum.Sums) > 0 { // from workers that fell back
		return shard, errOutOfStep
	}
	parts, covered := make([]ownedPart, len(sum.Parts)), 0
	for k, part := range sum.Parts {
		if err := json.Unmarshal(part.Data, &parts[k]); err != nil {
			return shard, err
		}
		for _, at := range parts[k].Places {
			covered += at.Size
		}
	}
	if covered != sp.Size {
		return shard, errOutOfStep
	}
	return shard, t.eachShard(len(parts), func(k int) error {
		part := parts[k]
		note, err := t.Folder.Board(round).Read(ctx, part.Note)
		if err != nil {
			return err
		}
		if partName(i, note) != part.Note {
			return fault.RoundLost.Wrap(fmt.Errorf("round %d: a worker's part %s is damaged; the same command resumes from the last checkpoint", round, part.Note))
		}
		values := compress.Floats(note)
		for _, at := range part.Places {
			for _, vector := range vectorsOf(pieceOf(sp, shard), at) {
				values = values[copy(vector, values):]
			}
		}
		return nil
	})
}
