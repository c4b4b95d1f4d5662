// Package blocks stores encoded examples so that training never goes back to
// the source.
//
// A block is a file of rows: an 8-byte shuffle key, the target and
// the weight as little-endian float32, then the features. Rows have one size,
// unless sparse vectors give them tails. Examples are spread
// over the blocks by key and sorted by it within each, which shuffles the whole
// data set and makes a block's bytes independent of how the source was split.
package blocks

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

const rowHeader = 16

// Example is one encoded row.
type Example struct {
	Key      uint64
	Target   float32
	Weight   float32
	Features []byte
}

func appendExample(rows []byte, e Example) []byte {
	rows = binary.LittleEndian.AppendUint64(rows, e.Key)
	rows = binary.LittleEndian.AppendUint32(rows, math.Float32bits(e.Target))
	rows = binary.LittleEndian.AppendUint32(rows, math.Float32bits(e.Weight))
	return append(rows, e.Features...)
}

func readExample(row []byte) Example {
	return Example{
		Key:      binary.LittleEndian.Uint64(row),
		Target:   math.Float32frombits(binary.LittleEndian.Uint32(row[8:])),
		Weight:   math.Float32frombits(binary.LittleEndian.Uint32(row[12:])),
		Features: row[rowHeader:],
	}
}

// Bytes is the storage that so many examples take.
func Bytes(examples int64, featureBytes int) int64 {
	return examples * int64(rowHeader+featureBytes)
}

// Count is the number of blocks for a data set of this many bytes. Unless their
// size is given, in MB, blocks grow with the data, so that the pieces of the
// shuffle stay worth a read each.
func Count(bytes int64, megabytes float64) int {
	const smallest, largest, smallestAskedFor = 8 << 20, 128 << 20, 16 << 10
	size := min(max(int64(math.Sqrt(float64(bytes)*(128<<10))), smallest), largest)
	if megabytes > 0 {
		size = max(int64(megabytes*(1<<20)), smallestAskedFor)
	}
	return int(max(1, (bytes+size-1)/size))
}

// bucketOf maps keys to n buckets, in order.
func bucketOf(key uint64, n int) int {
	bucket, _ := bits.Mul64(key, uint64(n))
	return int(bucket)
}

// Block names a finished block.
type Block struct {
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Tails bool   `json:"tails,omitempty"`
}

// Set is the training or the validation examples: its blocks in key order.
type Set []Block

// Rows counts the examples.
func (s Set) Rows() (n int64) {
	for _, b := range s {
		n += b.Rows
	}
	return n
}

// contentName names a file by its bytes, so a repeated or stale task can only
// write what is there already.
func contentName(kind string, parts ...[]byte) string {
	digest := xxhash.New()
	for _, part := range parts {
		_, _ = digest.Write(part) // never fails
	}
	return fmt.Sprintf("%s-%016x.bin", kind, digest.Sum64())
}
