package ensemble

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/kernels"
)

const (
	// slabRows is few enough for 16-bit row numbers, and for a packed histogram not to overflow.
	slabRows = 1 << 15
	// A row begins with its gradient and hessian, so that one cache line has all that a histogram needs.
	gradientBytes = 4
	// fieldGroup is how many fields are counted in one loop. Rows are filled up to a multiple.
	fieldGroup = 4
)

// A table is some of the examples, as bins.
type table struct {
	bins   []binning
	stride int // bytes in a row
	from   int64
	rows   int
	slabs  []slab
	arena  *learn.Arena
}

// A slab is slabRows rows of a table, or its last ones.
type slab struct {
	first   int64 // its position among all examples
	cells   []byte
	targets []float32
	weights []float32 // nil if all are 1
}

func (s *slab) weight(row int) float32 {
	if s.weights == nil {
		return 1
	}
	return s.weights[row]
}

// newTable makes room for some examples, and for so many more bytes of each.
func (t *training) newTable(ctx context.Context, from, to int64, moreBytes int) (*table, error) {
	const piecesOfSlab = 10 // one is for what a partition reads too far
	bins, err := t.bins(ctx)
	if err != nil {
		return nil, err
	}
	tb := &table{bins: bins, from: from, rows: int(to - from), stride: gradientBytes + (len(bins)+fieldGroup-1)/fieldGroup*fieldGroup}
	weighted := t.start.Spec().Weight != nil || slices.ContainsFunc(t.classWeights, func(w float32) bool { return w != 1 })
	rowBytes := tb.stride + 4 + 4*bit(weighted) + moreBytes
	if tb.arena, err = learn.NewArena((to-from)*int64(rowBytes), piecesOfSlab*(1+(to-from)/slabRows)); err != nil {
		return nil, err
	}
	for first := from; first < to; first += slabRows {
		rows := int(min(slabRows, to-first))
		s := slab{first: first, cells: learn.Take[byte](tb.arena, rows*tb.stride), targets: learn.Take[float32](tb.arena, rows)}
		if weighted {
			s.weights = learn.Take[float32](tb.arena, rows)
		}
		tb.slabs = append(tb.slabs, s)
	}
	return tb, nil
}

// fill reads a table's examples. also, if it is set, sees the records of each slab from a row on.
func (t *training) fill(ctx context.Context, task learn.Task, tb *table, also func(slab, row int, records [][]byte)) error {
	const batchRows = 512
	defer task.Timer.Lap(trace.Read)
	var group errgroup.Group
	group.SetLimit(kernels.Threads())
	for i := range tb.slabs {
		group.Go(func() error {
			s, x, ranks := &tb.slabs[i], make([]float32, batchRows), make([]int32, batchRows)
			return t.Scanner(t.Index.Training).Scan(ctx, s.first, s.first+int64(len(s.targets)), batchRows, func(first int64, b *blocks.Batch) error {
				row, x := int(first-s.first), x[:len(b.Targets)]
				for f, field := range t.fields {
					field.Read(x, b.Features)
					tb.bins[f].put(s.cells[row*tb.stride+gradientBytes+f:], tb.stride, x, ranks)
				}
				copy(s.targets[row:], b.Targets)
				for k := 0; s.weights != nil && k < len(x); k++ {
					s.weights[row+k] = b.Weights[k] * t.classWeight(b.Targets[k])
				}
				if also != nil {
					also(i, row, b.Features)
				}
				return nil
			})
		})
		if task.Reporter == nil { // a refit is no worker's task
			continue
		}
		if err := task.Progress(ctx, learn.Report{}); err != nil {
			return cmp.Or(group.Wait(), err)
		}
	}
	return group.Wait()
}

func (t *training) classWeight(target float32) float32 {
	if len(t.classWeights) == 0 {
		return 1
	}
	return t.classWeights[int(target)]
}
