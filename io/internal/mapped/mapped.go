// Package mapped gives ranges of a file with no copy, where it is local.
//
// Batches that point into a mapping may outlive any reader, so a mapping lasts as
// long as the process. Its pages are handed back as reading moves on, so resident
// memory does not grow with the file.
package mapped

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	leastBytes   = 1 << 20 // a smaller file is read as quickly
	mostMappings = 8192    // well within the kernel's limit
	sweepBytes   = 32 << 20
)

// A File is an open one.
type File struct {
	storage.Reader
	// Data is the whole file, which must not be changed, or nil if it is not mapped.
	Data []byte
	path string
}

// Open opens a file, and maps it if it can.
func Open(ctx context.Context, path string) (*File, error) {
	r, err := storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	f := &File{Reader: r, path: path}
	if storage.IsLocal(path) && r.Size() >= leastBytes {
		if name, err := storage.Abs(path); err == nil {
			f.Data = mapFile(name, r.Size())
		}
	}
	return f, nil
}

// Bytes returns a range, which must not be changed, and outlives the File.
func (f *File) Bytes(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > f.Size()-offset {
		return nil, stream.Truncated(f.path)
	}
	if f.Data != nil {
		return f.Data[offset : offset+n : offset+n], nil
	}
	data := make([]byte, n, (n+7)&^7) // which aligns it to 8 bytes
	got, err := f.ReadAt(data, offset)
	switch {
	case int64(got) == n:
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, stream.Truncated(f.path)
	}
	return nil, err
}

var recent struct {
	sync.Mutex
	bytes       int64
	now, before [][]byte // the mappings used since the last sweep, and the one before
}

// Used says that about n more bytes of the file are being passed on.
func (f *File) Used(n int64) {
	if f.Data == nil {
		return
	}
	recent.Lock()
	defer recent.Unlock()
	if !slices.ContainsFunc(recent.now, func(data []byte) bool { return &data[0] == &f.Data[0] }) {
		recent.now = append(recent.now, f.Data)
	}
	if recent.bytes += n; recent.bytes >= sweepBytes {
		// A file is swept once more, as its last batches were still in use.
		for _, data := range slices.Concat(recent.before, recent.now) {
			dropPages(data)
		}
		recent.bytes, recent.now, recent.before = 0, nil, recent.now
	}
}
