package avroio

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// A codec decompresses a block. What it returns is valid until its next call.
type codec func(stored []byte) ([]byte, error)

var errTooLarge = fmt.Errorf("it holds more than the limit of %d MiB", maxBlockBytes>>20)

// newCodec returns nil for one that is unknown.
func newCodec(name string) codec {
	var plain bytes.Buffer
	drain := func(r io.Reader) ([]byte, error) {
		plain.Reset()
		n, err := plain.ReadFrom(io.LimitReader(r, maxBlockBytes+1))
		if n > maxBlockBytes {
			return nil, errTooLarge
		}
		return plain.Bytes(), err
	}
	switch name {
	case "", "null":
		return func(stored []byte) ([]byte, error) { return stored, nil }
	case "snappy":
		return decodeSnappy
	case "deflate":
		r := flate.NewReader(nil) // one for all blocks, since some writers make a block of each row
		return func(stored []byte) ([]byte, error) {
			if err := r.(flate.Resetter).Reset(bytes.NewReader(stored), nil); err != nil {
				return nil, err
			}
			return drain(r)
		}
	case "bzip2":
		return func(stored []byte) ([]byte, error) { return drain(bzip2.NewReader(bytes.NewReader(stored))) }
	case "zstandard":
		// With one goroutine the decoder starts none, and needs no Close.
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBlockBytes)) // the options are sound
		return func(stored []byte) ([]byte, error) {
			if err := r.Reset(bytes.NewReader(stored)); err != nil {
				return nil, err
			}
			return drain(r)
		}
	}
	return nil
}

// decodeSnappy reads a block and the checksum that follows it.
func decodeSnappy(stored []byte) ([]byte, error) {
	end := max(len(stored)-4, 0)
	const bestRatio = 22 // Three bytes copy 64 at most.
	switch n, err := snappy.DecodedLen(stored[:end]); {
	case err != nil:
		return nil, err
	case n > bestRatio*end:
		return nil, fmt.Errorf("it claims to hold %d bytes in %d", n, end)
	case n > maxBlockBytes:
		return nil, errTooLarge
	}
	plain, err := snappy.Decode(nil, stored[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("its checksum is wrong")
	}
	return plain, err
}
