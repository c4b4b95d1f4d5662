package idxio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/gradbeam/gradbeam/io/internal/stream"
)

const maxImageBytes = 64 << 20

// Element types.
const (
	unsignedByte = 0x08
	lastType     = 0x0e
)

// isIDX recognises two zeros, an element type and a number of dimensions.
func isIDX(head []byte) bool {
	return len(head) >= 8 && head[0] == 0 && head[1] == 0 && unsignedByte <= head[2] && head[2] <= lastType && 1 <= head[3] && head[3] <= 4
}

// A file is an open IDX file of unsigned bytes.
type file struct {
	path      string
	stored    *stream.Reader
	items     io.Reader
	count     int64
	shape     []int // of an item; none for labels
	itemBytes int
}

func open(ctx context.Context, path string) (*file, error) {
	stored, err := stream.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, stored: stored, items: stored, itemBytes: 1}
	if err := f.readHeader(); err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	return f, nil
}

func (f *file) readHeader() error {
	head := make([]byte, 8)
	if err := f.fill(head); err != nil {
		return err
	}
	if !isIDX(head) {
		return fmt.Errorf("%s is not an IDX file", f.path)
	}
	if head[2] != unsignedByte {
		return fmt.Errorf("%s holds IDX elements of type %#02x; only unsigned bytes (0x08) are read", f.path, head[2])
	}
	f.count = int64(binary.BigEndian.Uint32(head[4:]))
	for range head[3] - 1 {
		if err := f.fill(head[4:]); err != nil {
			return err
		}
		size := int64(binary.BigEndian.Uint32(head[4:]))
		if size == 0 || size*int64(f.itemBytes) > maxImageBytes {
			return fmt.Errorf("%s: an image must have from 1 byte to the limit of %d MiB", f.path, maxImageBytes>>20)
		}
		f.shape = append(f.shape, int(size))
		f.itemBytes *= int(size)
	}
	if f.stored.Compression == "" && f.stored.Size() < f.offset(f.count) {
		return f.truncated()
	}
	return nil
}

func (f *file) offset(item int64) int64 { return int64(8+4*len(f.shape)) + item*int64(f.itemBytes) }

func (f *file) truncated() error {
	return fmt.Errorf("%s is truncated; copy or download it again", f.path)
}

func (f *file) fill(buf []byte) error {
	_, err := io.ReadFull(f.items, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return f.truncated()
	}
	return err
}

// skipTo moves from the first item to another.
func (f *file) skipTo(item int64) (err error) {
	if f.stored.Compression == "" {
		f.items, err = f.stored.From(f.offset(item))
	} else if _, err = io.CopyN(io.Discard, f.items, item*int64(f.itemBytes)); errors.Is(err, io.EOF) {
		err = f.truncated()
	}
	return err
}

// checkEnd reads past the last item, which also verifies a checksum.
func (f *file) checkEnd() error {
	n, err := io.CopyN(io.Discard, f.items, 1)
	if n > 0 {
		return fmt.Errorf("%s holds more than the %d items that its header counts", f.path, f.count)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
