package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
)

var errReplaced = errors.New("the file was replaced or removed while it was being read")

const (
	smallestRange = 256 << 10 // costs little more than a request does
	rangeGrowth   = 8
	maxIdleRanges = 8
)

// A remoteFile is one version of a file, read by ranged requests. Requests are
// slow, so a range stays open for the read that carries on from the last one,
// and ranges grow for as long as reading is sequential.
type remoteFile struct {
	ctx  context.Context
	size int64
	// request opens a range. It returns errReplaced if the version is gone.
	request   func(offset, length int64) (io.ReadCloser, error)
	transient func(error) bool

	mu     sync.Mutex
	idle   []*openRange // oldest first
	closed bool
}

// An openRange is a response that has been read from start up to next.
type openRange struct {
	io.ReadCloser
	start, next, end int64
}

func (f *remoteFile) reader() Reader {
	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(f, 0, f.size), f}
}

// ReadAt is called only for bytes within the file: the SectionReader sees to that.
func (f *remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		err = retry(f.ctx, f.transient, func() error {
			more, err := f.readSome(p[n:], offset+int64(n))
			if n += more; more > 0 {
				return nil // after progress, the count of attempts starts again
			}
			return err
		})
	}
	return n, err
}

func (f *remoteFile) readSome(p []byte, offset int64) (int, error) {
	r, err := f.rangeAt(offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r, p[:min(int64(len(p)), r.end-r.next)])
	if err != nil {
		_ = r.Close()
		return n, err
	}
	r.next += int64(n)
	f.keep(r)
	return n, nil
}

// rangeAt returns a range whose next byte is at offset.
func (f *remoteFile) rangeAt(offset, length int64) (*openRange, error) {
	r, err := f.takeIdle(offset)
	if err != nil || r != nil && r.next < r.end {
		return r, err
	}
	if r != nil {
		_ = r.Close()
		length = max(length, rangeGrowth*(r.end-r.start))
	}
	length = min(max(length, smallestRange), f.size-offset)
	body, err := f.request(offset, length)
	if err != nil {
		return nil, err
	}
	return &openRange{body, offset, offset, offset + length}, nil
}

func (f *remoteFile) takeIdle(offset int64) (*openRange, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, fs.ErrClosed
	}
	i := slices.IndexFunc(f.idle, func(r *openRange) bool { return r.next == offset })
	if i < 0 {
		return nil, nil
	}
	r := f.idle[i]
	f.idle = slices.Delete(f.idle, i, i+1)
	return r, nil
}

func (f *remoteFile) keep(r *openRange) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, r)
	if f.closed || len(f.idle) > maxIdleRanges {
		_ = f.idle[0].Close()
		f.idle = slices.Delete(f.idle, 0, 1)
	}
}

func (f *remoteFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.idle {
		_ = r.Close()
	}
	f.idle, f.closed = nil, true
	return nil
}
