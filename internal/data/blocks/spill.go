package blocks

import (
	"context"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A Shuffle says how the examples of one set get into their blocks. It has two
// halves: a [Spiller] for each input split, and [Shuffle.Pack] for each bucket.
type Shuffle struct {
	Dir          string
	Blocks       int
	FeatureBytes int
	// Tails is set if examples have more features after those bytes.
	Tails bool
	// Bytes is about the size of the set.
	Bytes int64
}

// buckets is into how many pieces a spill is cut. On a local disk each block has its own. On
// another store a piece costs a request, so a bucket has several blocks, and the requests grow only as the data does.
func (s Shuffle) buckets() int {
	const leastBuckets, bucketBytes = 4, 2 << 30
	if storage.IsLocal(s.Dir) {
		return s.Blocks
	}
	return min(s.Blocks, max(leastBuckets, int(s.Bytes/bucketBytes)))
}

func (s Shuffle) firstBlock(bucket int) int { return (bucket*s.Blocks + s.buckets() - 1) / s.buckets() }

// Piece is the part of a spill file that belongs to one bucket.
type Piece struct {
	Bucket         int
	Name           string
	Offset, Length int64
}

// Spiller is the first half of the shuffle: it writes the examples of one input
// split to spill files, grouped by bucket.
type Spiller struct {
	dir      string
	buckets  [][]byte
	bucketOf func(key uint64) int
	// held is the bytes in buckets, which are written out when it reaches limit.
	held, limit int
	pieces      []Piece
}

// NewSpiller gives one for an input split.
func (s Shuffle) NewSpiller() *Spiller {
	buckets := s.buckets()
	return newSpiller(s.Dir, buckets, func(key uint64) int { return bucketOf(key, s.Blocks) * buckets / s.Blocks })
}

func newSpiller(dir string, buckets int, bucketOf func(key uint64) int) *Spiller {
	// More buckets need larger spills, or their pieces would be too small to be worth a read.
	const least, most, piece = 8 << 20, 64 << 20, 64 << 10
	return &Spiller{dir: dir, buckets: make([][]byte, buckets), bucketOf: bucketOf, limit: min(max(buckets*piece, least), most)}
}

// Add copies e.
func (s *Spiller) Add(ctx context.Context, e Example) error {
	bucket := s.bucketOf(e.Key)
	rows, size := s.buckets[bucket], rowHeader+len(e.Features)
	if len(rows)+size > cap(rows) {
		// Few large steps, up to a little over a bucket's share: append would copy five times as much.
		share := s.limit / len(s.buckets)
		rows = slices.Grow(rows, max(size, min(3*len(rows), share*9/8-len(rows))))
	}
	s.buckets[bucket] = appendExample(rows, e)
	if s.held += size; s.held >= s.limit {
		return s.spill(ctx)
	}
	return nil
}

// Close writes what is left and lists every piece.
func (s *Spiller) Close(ctx context.Context) ([]Piece, error) {
	if s.held == 0 {
		return s.pieces, nil
	}
	err := s.spill(ctx)
	return s.pieces, err
}

func (s *Spiller) spill(ctx context.Context) error {
	name := contentName("spill", s.buckets...)
	file, err := storage.Create(scratch.Context(ctx), storage.Join(s.dir, name))
	if err != nil {
		return err
	}
	defer file.Abort()
	var offset int64
	for bucket, rows := range s.buckets {
		if len(rows) == 0 {
			continue
		}
		if _, err := file.Write(rows); err != nil {
			return err
		}
		s.pieces = append(s.pieces, Piece{bucket, name, offset, int64(len(rows))})
		offset += int64(len(rows))
		s.buckets[bucket] = rows[:0]
	}
	s.held = 0
	return file.Commit()
}
