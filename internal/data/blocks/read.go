package blocks

import (
	"context"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Batch is consecutive examples of an epoch. Reader.Read reuses its memory.
type Batch struct {
	Features [][]byte
	Targets  []float32
	Weights  []float32
	// Seeds are functions of the epoch's seed and the example, for dropout and augmentation.
	Seeds []uint64

	rows []byte
}

// Reader reads one epoch of a Set. The seed fixes the epoch's order: blocks are
// shuffled, and so are the rows within each.
type Reader struct {
	dir          string
	featureBytes int
	seed         uint64
	mapped       bool
	order        Set
	// ends[i] is the position in the epoch at which order[i] ends.
	ends []int64

	open    int
	rows    rows
	release func()
	within  permutation
}

// NewReader reads the blocks of set in dir. Close it when done.
func NewReader(dir string, set Set, featureBytes int, seed uint64) *Reader {
	r := &Reader{dir: dir, featureBytes: featureBytes, seed: seed, open: -1, release: func() {}}
	shuffle := newPermutation(int64(len(set)), seed)
	var end int64
	for i := range set {
		block := set[shuffle.at(int64(i))]
		end += block.Rows
		r.order, r.ends = append(r.order, block), append(r.ends, end)
	}
	tails := len(set) > 1 && set[0].Tails
	r.mapped = storage.IsLocal(dir) && (tails || Bytes(end, featureBytes) > mostHeldBytes())
	return r
}

// Read fills b with the examples at positions from to to-1. The caller will go
// on up to limit, which tells the reader what to fetch ahead.
func (r *Reader) Read(ctx context.Context, b *Batch, from, to, limit int64) error {
	b.Features, b.Targets, b.Weights, b.Seeds = b.Features[:0], b.Targets[:0], b.Weights[:0], b.Seeds[:0]
	b.rows = slices.Grow(b.rows[:0], int(Bytes(to-from, r.featureBytes)))
	for position := from; position < to; position++ {
		if r.open < 0 || position >= r.ends[r.open] || position < r.start() {
			if err := r.seek(ctx, position, limit); err != nil {
				return err
			}
		}
		key := b.append(r.rows.at(int(r.within.at(position - r.start()))))
		b.Seeds = append(b.Seeds, mix.Hash(r.seed, key))
	}
	return nil
}

func (r *Reader) start() int64 { return r.ends[r.open] - r.order[r.open].Rows }

func (r *Reader) seek(ctx context.Context, position, limit int64) error {
	r.Close()
	i, _ := slices.BinarySearch(r.ends, position+1)
	path := storage.Join(r.dir, r.order[i].Name)
	var data []byte
	var err error
	release := func() {}
	if r.mapped {
		data, release, err = mapBlock(ctx, path)
	} else {
		data, err = shared().get(ctx, path)
	}
	if err != nil {
		return err
	}
	rows := cutRows(data, r.featureBytes, r.order[i].Tails)
	if int64(rows.count()) != r.order[i].Rows {
		release()
		return fmt.Errorf("%s %w", path, ErrDamaged)
	}
	r.open, r.rows, r.release = i, rows, release
	r.within = newPermutation(r.order[i].Rows, mix.Hash(r.seed, uint64(i)))
	if r.ends[i] < limit && !storage.IsLocal(r.dir) {
		next := storage.Join(r.dir, r.order[i+1].Name)
		// A failure shows when the block is really needed.
		go func() { _, _ = shared().get(ctx, next) }()
	}
	return nil
}

// Close lets go of the open block.
func (r *Reader) Close() {
	r.release()
	r.open, r.rows, r.release = -1, rows{}, func() {}
}
