package blocks

import (
	"context"
	"fmt"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A Scanner reads a Set in the order of its keys, which is a shuffle that does not depend on the size of blocks.
type Scanner struct {
	Dir          string
	Set          Set
	FeatureBytes int
}

// Scan visits the examples from position from to to-1, in batches of size but for the last. A batch has no seeds.
func (s Scanner) Scan(ctx context.Context, from, to int64, size int, visit func(first int64, b *Batch) error) error {
	var b Batch
	rowSize, start := rowHeader+s.FeatureBytes, int64(0)
	b.rows = make([]byte, 0, int(max(min(int64(size), to-from), 0))*rowSize)
	for _, block := range s.Set {
		end := min(start+block.Rows, to)
		if from < end {
			rows, release, err := s.open(ctx, block)
			if err != nil {
				return err
			}
			for ; from < end && err == nil; from++ {
				b.append(rows.at(int(from - start)))
				if n := len(b.Targets); n == size || from+1 == to {
					err = visit(from+1-int64(n), &b)
					b.rows, b.Features, b.Targets, b.Weights = b.rows[:0], b.Features[:0], b.Targets[:0], b.Weights[:0]
				}
			}
			if release(); err != nil {
				return err
			}
		}
		start += block.Rows
	}
	return ctx.Err()
}

func (s Scanner) open(ctx context.Context, block Block) (_ rows, release func(), err error) {
	var data []byte
	path := storage.Join(s.Dir, block.Name)
	if storage.IsLocal(s.Dir) {
		data, release, err = mapBlock(ctx, path)
	} else {
		release = func() {}
		data, err = shared().get(ctx, path)
	}
	rows := cutRows(data, s.FeatureBytes, block.Tails)
	if err == nil && int64(rows.count()) != block.Rows {
		release()
		err = fmt.Errorf("%s %w", path, ErrDamaged)
	}
	return rows, release, err
}

// append copies a row, and gives its key.
func (b *Batch) append(row []byte) uint64 {
	b.rows = append(b.rows, row...)
	e := readExample(b.rows[len(b.rows)-len(row):])
	b.Features, b.Targets, b.Weights = append(b.Features, e.Features), append(b.Targets, e.Target), append(b.Weights, e.Weight)
	return e.Key
}
