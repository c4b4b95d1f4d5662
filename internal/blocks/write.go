package blocks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/io/storage"
)

// spillBytes bounds what one Spiller holds in memory.
const spillBytes = 32 << 20

// Piece is the part of a spill file that belongs to one block.
type Piece struct {
	Bucket         int
	Name           string
	Offset, Length int64
}

// Spiller is the first half of the shuffle: it writes the examples of one input
// split to spill files, grouped by the block that they belong to.
type Spiller struct {
	dir     string
	buckets [][]byte
	held    int
	pieces  []Piece
}

// NewSpiller spreads examples over so many blocks in dir.
func NewSpiller(dir string, blocks int) *Spiller {
	return &Spiller{dir: dir, buckets: make([][]byte, blocks)}
}

// Add copies e.
func (s *Spiller) Add(ctx context.Context, e Example) error {
	bucket := bucketOf(e.Key, len(s.buckets))
	s.buckets[bucket] = appendExample(s.buckets[bucket], e)
	if s.held += rowHeader + len(e.Features); s.held >= spillBytes {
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
	data := slices.Concat(s.buckets...)
	name := contentName("spill", data)
	var offset int64
	for bucket, rows := range s.buckets {
		if len(rows) > 0 {
			s.pieces = append(s.pieces, Piece{bucket, name, offset, int64(len(rows))})
			offset += int64(len(rows))
			s.buckets[bucket] = rows[:0]
		}
	}
	s.held = 0
	return storage.WriteFile(ctx, storage.Join(s.dir, name), data, storage.Scratch())
}

// Pack is the second half of the shuffle: it sorts the pieces of one bucket into a block.
func Pack(ctx context.Context, dir string, pieces []Piece, featureBytes int) (Block, error) {
	var total int64
	for _, p := range pieces {
		total += p.Length
	}
	rows := make([]byte, total)
	rest := rows
	for _, p := range pieces {
		if err := readPiece(ctx, dir, p, rest[:p.Length]); err != nil {
			return Block{}, err
		}
		rest = rest[p.Length:]
	}
	size := rowHeader + featureBytes
	rows = sortRows(rows, size)
	block := Block{Name: contentName("block", rows), Rows: total / int64(size)}
	return block, storage.WriteFile(ctx, storage.Join(dir, block.Name), rows, storage.Scratch())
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

func sortRows(rows []byte, size int) []byte {
	type place struct {
		key    uint64
		offset int
	}
	places := make([]place, len(rows)/size)
	for i := range places {
		places[i] = place{binary.LittleEndian.Uint64(rows[i*size:]), i * size}
	}
	slices.SortFunc(places, func(a, b place) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return bytes.Compare(rows[a.offset:][:size], rows[b.offset:][:size])
	})
	sorted := make([]byte, 0, len(rows))
	for _, p := range places {
		sorted = append(sorted, rows[p.offset:][:size]...)
	}
	return sorted
}
