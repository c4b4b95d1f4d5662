package orcio

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	// A chunk's header counts its bytes in 23 bits.
	maxChunkBytes     = 1 << 23
	defaultChunkBytes = 256 << 10

	// Each stream is read through a buffer of its own.
	allBufferBytes                    = 16 << 20
	leastBufferBytes, mostBufferBytes = 8 << 10, 1 << 20
)

// A codec unpacks a chunk into room, which it may replace, up to a limit. The zero codec is for plain files.
type codec struct {
	unpack func(room, packed []byte, limit int) ([]byte, error)
	limit  int
}

func codecOf(kind, chunkBytes int64) codec {
	if chunkBytes == 0 {
		chunkBytes = defaultChunkBytes
	}
	const none, zlib, snappy, lzo, lz4, zstandard, brotli = 0, 1, 2, 3, 4, 5, 6
	c := codec{limit: int(min(chunkBytes, maxChunkBytes))}
	switch kind {
	case none:
	case zlib:
		c.unpack = inflate
	case snappy:
		c.unpack = unpackSnappy
	case lz4:
		c.unpack = unpackLZ4
	case zstandard:
		c.unpack = func(room, packed []byte, _ int) ([]byte, error) { return zstdDecoder().DecodeAll(packed, room[:0]) }
	case lzo, brotli:
		fail("it needs the compression %s; write it with zlib, Snappy, LZ4 or zstd", map[int64]string{lzo: "LZO", brotli: "Brotli"}[kind])
	default:
		fail("it needs the compression number %d", kind)
	}
	return c
}

var (
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxChunkBytes)) // the options are sound
		return d
	})
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func inflate(room, packed []byte, limit int) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return nil, err
	}
	plain := bytes.NewBuffer(room[:0])
	_, err := plain.ReadFrom(io.LimitReader(r, int64(limit)+1))
	return plain.Bytes(), err
}

func unpackSnappy(room, packed []byte, limit int) ([]byte, error) {
	if n, err := s2.DecodedLen(packed); err != nil || n > limit {
		return nil, errDamaged
	}
	return s2.Decode(room[:cap(room)], packed)
}

func unpackLZ4(room, packed []byte, limit int) ([]byte, error) {
	const bestRatio = 255
	limit = min(limit, bestRatio*len(packed))
	room = slices.Grow(room[:0], limit)[:limit]
	n, err := lz4.UncompressBlock(packed, room)
	return room[:n], err
}

// A stream gives the plain bytes of a range of a file, a chunk at a time.
type stream struct {
	codec
	source        io.Reader
	left          int64 // of the source
	packed, plain []byte
	unread        []byte
}

func (f *file) stream(offset, length, bufferBytes int64) *stream {
	if offset < 0 || offset+length > f.stored.Size() {
		fail("a stream lies outside the file")
	}
	source := bufio.NewReaderSize(io.NewSectionReader(f.stored, offset, length), int(min(length, bufferBytes)))
	return &stream{codec: f.codec, source: source, left: length}
}

func (c codec) held(data []byte) *stream {
	return &stream{codec: c, source: bytes.NewReader(data), left: int64(len(data))}
}

var errShort = errors.New("a stream ends before its values do")

// take reads stored bytes, which last until the next call.
func (s *stream) take(n int) []byte {
	if s.left -= int64(n); s.left < 0 {
		panic(errShort)
	}
	s.packed = slices.Grow(s.packed[:0], n)[:n]
	if _, err := io.ReadFull(s.source, s.packed); err != nil {
		panic(err)
	}
	return s.packed
}

func (s *stream) nextChunk() {
	if s.unpack == nil {
		s.unread = s.take(int(min(max(s.left, 1), 64<<10)))
		return
	}
	h := s.take(3)
	header := int(h[0]) | int(h[1])<<8 | int(h[2])<<16
	if s.unread = s.take(header >> 1); header&1 != 0 { // it was not worth packing
		return
	}
	var err error
	if s.plain, err = s.unpack(s.plain, s.unread, s.limit); err != nil || len(s.plain) > s.limit {
		fail("a compressed chunk is damaged")
	}
	s.unread = s.plain
}

func (s *stream) byte() byte {
	for len(s.unread) == 0 {
		s.nextChunk()
	}
	b := s.unread[0]
	s.unread = s.unread[1:]
	return b
}

func (s *stream) fill(p []byte) {
	for len(p) > 0 {
		if len(s.unread) == 0 {
			s.nextChunk()
		}
		n := copy(p, s.unread)
		p, s.unread = p[n:], s.unread[n:]
	}
}

func (s *stream) uvarint() (v uint64) {
	for shift := 0; shift < 70; shift += 7 {
		b := s.byte()
		if v |= uint64(b&0x7f) << shift; b < 0x80 {
			return v
		}
	}
	panic(errDamaged)
}

// all reads a footer.
func (s *stream) all() (data []byte) {
	for s.left > 0 {
		s.nextChunk()
		if data = append(data, s.unread...); len(data) > maxFooterBytes {
			fail("a footer is larger than the limit of %d MiB", maxFooterBytes>>20)
		}
	}
	return data
}
