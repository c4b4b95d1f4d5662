package blocks

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A runner starts many bundles at once, and a block for each would be a run's
// peak of memory. So a process packs only one for each core.
var packing = make(chan struct{}, runtime.GOMAXPROCS(0))

// Pack is the second half of the shuffle: it sorts the pieces of one bucket into its blocks.
func (s Shuffle) Pack(ctx context.Context, pieces []Piece) (set Set, err error) {
	packing <- struct{}{}
	defer func() { <-packing }()
	from, byBlock := s.Dir, [][]Piece{pieces}
	if s.buckets() < s.Blocks && len(pieces) > 0 {
		if from, err = os.MkdirTemp("", "gradbeam-shuffle-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(from)
		if byBlock, err = s.spillAgain(ctx, from, pieces); err != nil {
			return nil, fmt.Errorf("shuffling through %s (TMPDIR names that folder): %w", from, err)
		}
	}
	for _, pieces := range byBlock {
		if len(pieces) == 0 {
			continue
		}
		block, err := s.packBlock(ctx, from, pieces)
		if err != nil {
			return nil, err
		}
		set = append(set, block)
	}
	return set, nil
}

// spillAgain spreads a bucket's examples over its blocks, in a local folder.
func (s Shuffle) spillAgain(ctx context.Context, dir string, pieces []Piece) ([][]Piece, error) {
	first, end := s.firstBlock(pieces[0].Bucket), s.firstBlock(pieces[0].Bucket+1)
	spiller := newSpiller(dir, end-first, func(key uint64) int { return bucketOf(key, s.Blocks) - first })
	var adding sync.Mutex
	err := eachPiece(ctx, pieces, func(ctx context.Context, i int) error {
		data := make([]byte, pieces[i].Length)
		if err := readPiece(ctx, s.Dir, pieces[i], data); err != nil {
			return err
		}
		adding.Lock()
		defer adding.Unlock()
		rows := cutRows(data, s.FeatureBytes, s.Tails)
		for row := range rows.count() {
			if err := spiller.Add(ctx, readExample(rows.at(row))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	spilt, err := spiller.Close(ctx)
	byBlock := make([][]Piece, end-first)
	for _, p := range spilt {
		byBlock[p.Bucket] = append(byBlock[p.Bucket], p)
	}
	return byBlock, err
}

func (s Shuffle) packBlock(ctx context.Context, from string, pieces []Piece) (Block, error) {
	starts := []int64{0}
	for i, p := range pieces {
		starts = append(starts, starts[i]+p.Length)
	}
	data := make([]byte, starts[len(pieces)])
	err := eachPiece(ctx, pieces, func(ctx context.Context, i int) error {
		return readPiece(ctx, from, pieces[i], data[starts[i]:starts[i+1]])
	})
	if err != nil {
		return Block{}, err
	}
	rows := cutRows(data, s.FeatureBytes, s.Tails)
	data = rows.sorted()
	block := Block{Name: contentName("block", data), Rows: int64(rows.count()), Tails: s.Tails}
	return block, storage.WriteFile(scratch.Context(ctx), storage.Join(s.Dir, block.Name), data)
}

// eachPiece overlaps the waits for the store.
func eachPiece(ctx context.Context, pieces []Piece, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range pieces {
		group.Go(func() error {
			liveness.Step()
			return do(ctx, i)
		})
	}
	return group.Wait()
}

func readPiece(ctx context.Context, dir string, p Piece, into []byte) error {
	path := storage.Join(dir, p.Name)
	file, err := storage.Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if n, err := file.ReadAt(into, p.Offset); n < len(into) {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}
