package lake

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	// maxRows is the most that a data file with deletes may have.
	maxRows        = 1 << 31
	maxVectorBytes = 512 << 20

	chunkRows = 1 << 16
)

// Marks and bounds of a deletion vector, which is a Roaring bitmap of 64 bits in its portable form.
const (
	vectorMagic       = 1681511377
	cookieWithoutRuns = 12346
	cookieWithRuns    = 12347
	mostInArray       = 4096
	leastWithOffsets  = 4
)

var (
	errFarRow = fmt.Errorf("it deletes a row past the limit of %d in a file", maxRows)
	errVector = errors.New("it is damaged")
)

// positions is a set of rows: a bitmap for each chunk that has any.
type positions map[int64]*chunk

type chunk [chunkRows / 64]uint64

func (k *chunk) add(row int) { k[row/64] |= 1 << (row % 64) }

func (p positions) chunkAt(index int64) *chunk {
	if p[index] == nil {
		p[index] = new(chunk)
	}
	return p[index]
}

func (p positions) add(row int64) (ok bool) {
	if ok = 0 <= row && row < maxRows; ok {
		p.chunkAt(row / chunkRows).add(int(row % chunkRows))
	}
	return ok
}

func (p positions) has(row int64) bool {
	c := p[row/chunkRows]
	return c != nil && c[row%chunkRows/64]>>(row%64)&1 != 0
}

func (p positions) count() (n int64) {
	for _, c := range p {
		for _, word := range c {
			n += int64(bits.OnesCount64(word))
		}
	}
	return n
}

// addVector adds a file's one vector to an empty set.
func (p positions) addVector(ctx context.Context, d Delete) (err error) {
	data, name := d.Inline, "the deletion vector in the log"
	if d.Path != "" {
		name = fmt.Sprintf("the deletion vector at byte %d of %s", d.Offset, d.Path)
		data, err = readVector(ctx, d)
	}
	if err == nil {
		err = p.decode(data)
	}
	if err == nil && p.count() != d.Count {
		err = fmt.Errorf("it has %d rows, and the log counts %d", p.count(), d.Count)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// readVector reads what lies between a length and a checksum. Delta and Iceberg frame it alike.
func readVector(ctx context.Context, d Delete) ([]byte, error) {
	file, err := storage.Open(ctx, d.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := io.NewSectionReader(file, d.Offset, file.Size())
	var size, sum uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if int64(size) > min(file.Size(), maxVectorBytes) {
		return nil, errVector
	}
	data := make([]byte, size)
	_, err = io.ReadFull(r, data)
	if err = errors.Join(err, binary.Read(r, binary.BigEndian, &sum)); err == nil && sum != crc32.ChecksumIEEE(data) {
		err = errVector
	}
	return data, err
}

// A cursor reads little-endian numbers, and zeros once its data has run short.
type cursor struct {
	*bytes.Reader
	short bool
}

func read[T any](c *cursor, n int) []T {
	values := make([]T, n)
	c.short = c.short || n > 0 && binary.Read(c, binary.LittleEndian, values) != nil
	return values
}

func (p positions) decode(data []byte) error {
	c := &cursor{Reader: bytes.NewReader(data)}
	if read[uint32](c, 1)[0] != vectorMagic {
		return errVector
	}
	for left := read[uint64](c, 1)[0]; left > 0 && !c.short; left-- {
		if err := p.decodeBitmap(c, int64(read[uint32](c, 1)[0])); err != nil {
			return err
		}
	}
	if c.short {
		return errVector
	}
	return nil
}

// decodeBitmap reads the rows that share their upper 32 bits.
func (p positions) decodeBitmap(c *cursor, upper int64) error {
	cookie := read[uint32](c, 1)[0]
	var count int
	var runs []byte
	switch {
	case cookie == cookieWithoutRuns:
		count = int(min(read[uint32](c, 1)[0], chunkRows))
	case cookie&0xffff == cookieWithRuns:
		count = int(cookie>>16) + 1
		runs = read[byte](c, (count+7)/8)
	default:
		return errVector
	}
	headers := read[struct{ Key, Last uint16 }](c, count)
	if runs == nil || count >= leastWithOffsets {
		read[uint32](c, count)
	}
	for i := 0; i < count && !c.short; i++ {
		index := upper<<16 | int64(headers[i].Key)
		if index >= maxRows/chunkRows {
			return errFarRow
		}
		p.chunkAt(index).decode(c, int(headers[i].Last)+1, runs != nil && runs[i/8]>>(i%8)&1 != 0)
	}
	return nil
}

func (k *chunk) decode(c *cursor, rows int, inRuns bool) {
	switch {
	case inRuns:
		end := 0 // runs that overlap cost no more time
		for _, run := range read[struct{ Start, More uint16 }](c, int(read[uint16](c, 1)[0])) {
			for end = max(end, int(run.Start)); end <= min(int(run.Start)+int(run.More), chunkRows-1); end++ {
				k.add(end)
			}
		}
	case rows > mostInArray:
		copy(k[:], read[uint64](c, len(k)))
	default:
		for _, row := range read[uint16](c, rows) {
			k.add(int(row))
		}
	}
}
