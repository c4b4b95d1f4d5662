package clustering

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model/clusters"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/kernels"
)

const chunkRows = clusters.ChunkRows

// points is one worker's share, or a sample. Shares are cut between chunks, so every chunk is the same for any team.
type points struct {
	from        int64
	rows, width int
	// x is filled up with zeros to whole chunks.
	x, weights, squares []float32
	// assigned has each row's cluster, or -1.
	assigned []int32
	arena    *learn.Arena

	team *learn.Team
	// goOn is called after each pass, and fails once the worker should stop.
	goOn func() error
}

func (p *points) row(i int) []float32 { return p.x[i*p.width:][:p.width] }

func chunksOf(rows int) int { return (rows + chunkRows - 1) / chunkRows }

func (t *training) shareOf(ctx context.Context, task learn.Task, team *learn.Team) (p *points, err error) {
	defer task.Timer.Lap(trace.Read)
	all := t.Index.Training.Rows()
	from, to := team.Share(int64(chunksOf(int(all))))
	from, to = min(from*chunkRows, all), min(to*chunkRows, all)
	kept, _ := t.shares.LoadAndDelete(task.Worker)
	if p, _ = kept.(*points); p == nil || p.from != from || p.rows != int(to-from) {
		if p, err = t.load(ctx, from, to); err != nil {
			return nil, err
		}
	}
	// A copy of its own, in case the engine runs this worker twice at once.
	own := *p
	own.team, own.assigned = team, make([]int32, p.rows)
	t.shares.Store(task.Worker, p)
	return &own, nil
}

func (t *training) load(ctx context.Context, from, to int64) (*points, error) {
	const partRows = 32 * chunkRows
	p := &points{from: from, rows: int(to - from), width: t.width}
	room := chunksOf(p.rows) * chunkRows
	var err error
	if p.arena, err = learn.NewArena(4*int64(room)*int64(p.width+2), 3); err != nil {
		return nil, err
	}
	p.x, p.weights, p.squares = learn.Take[float32](p.arena, room*p.width), learn.Take[float32](p.arena, room), learn.Take[float32](p.arena, room)
	var group errgroup.Group
	group.SetLimit(kernels.Threads())
	for start := from; start < to; start += partRows {
		group.Go(func() error {
			feeder := t.Start.Spec().NewFeeder(job.Augment{})
			return t.Scanner(t.Index.Training).Scan(ctx, start, min(start+partRows, to), chunkRows, func(first int64, b *blocks.Batch) error {
				at := int(first - from)
				clusters.Points(p.x[at*p.width:], feeder, b.Features)
				for i, weight := range b.Weights {
					p.weights[at+i], p.squares[at+i] = weight, float32(kernels.Dot(p.row(at+i), p.row(at+i)))
				}
				return nil
			})
		})
	}
	return p, group.Wait()
}

// first gives the first rows of a sample, as points of their own.
func (p *points) first(rows int) *points {
	part := *p
	part.rows = min(rows, p.rows)
	part.assigned = make([]int32, part.rows)
	return &part
}

// A tally is one thread's sums in a pass, and its memory.
type tally struct {
	sums []int64
	clusters.Workspace
	buffer []float32
}

// pass calls visit for so many chunks, on all threads, and gives what they added up, summed over the team.
func (p *points) pass(chunks, sums int, visit func(chunk int, t *tally)) ([]int64, error) {
	tallies := make([]tally, max(min(kernels.Threads(), chunks), 1))
	var next atomic.Int64
	kernels.Parallel(len(tallies), func(i int) {
		tallies[i].sums = make([]int64, sums)
		for chunk := int(next.Add(1) - 1); chunk < chunks; chunk = int(next.Add(1) - 1) {
			visit(chunk, &tallies[i])
		}
	})
	runtime.KeepAlive(p.arena)
	total := tallies[0].sums
	for _, t := range tallies[1:] {
		for i, n := range t.sums {
			total[i] += n
		}
	}
	if err := p.goOn(); err != nil {
		return nil, err
	}
	return total, p.team.Sum(total)
}
