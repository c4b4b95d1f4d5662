package tfrecordio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/table"
)

// A record is its length, that length's checksum, its data, and their checksum.
const (
	headerBytes    = 12
	checksumBytes  = 4
	maxRecordBytes = 128 << 20
)

// records reads the records of a piece.
type records struct {
	path        string
	file        *stream.Reader
	r           *bufio.Reader
	start, next int64 // the offsets of this record and the next
	end         int64
	data        bytes.Buffer
}

func openRecords(ctx context.Context, piece table.Piece) (*records, error) {
	file, err := stream.OpenAt(ctx, piece.Path, piece.Start)
	if err != nil {
		return nil, err
	}
	if err := gather.CheckUnchanged(piece, file.Size()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &records{path: piece.Path, file: file, r: bufio.NewReaderSize(file, 64<<10), next: piece.Start, end: piece.End}, nil
}

// length starts the next record, or returns io.EOF. A damaged length ends the
// file, since nothing then says where the next record is.
func (r *records) length() (int64, error) {
	if r.end > 0 && r.next >= r.end {
		return 0, io.EOF
	}
	header, err := r.r.Peek(headerBytes)
	if len(header) == 0 {
		return 0, err
	}
	if err != nil {
		return 0, r.explain(err)
	}
	length := binary.LittleEndian.Uint64(header)
	if !stream.IsTFRecord(header) || length > math.MaxInt64/2 {
		return 0, fmt.Errorf("%s is damaged, or is no TFRecord file: no record starts at byte %d", r.path, r.next)
	}
	r.start, r.next = r.next, r.next+headerBytes+int64(length)+checksumBytes
	return int64(length), r.skip(headerBytes)
}

func (r *records) skip(n int64) error {
	_, err := r.r.Discard(int(n))
	return r.explain(err)
}

// read returns the next record, valid until the next call, or why it is no use.
func (r *records) read() (data []byte, fault string, err error) {
	length, err := r.length()
	if err != nil {
		return nil, "", err
	}
	if length > maxRecordBytes {
		return nil, fmt.Sprintf("the record is longer than the limit of %d MiB", maxRecordBytes>>20), r.skip(length + checksumBytes)
	}
	r.data.Reset()
	if _, err := io.CopyN(&r.data, r.r, length+checksumBytes); err != nil {
		return nil, "", r.explain(err)
	}
	if data = r.data.Bytes(); binary.LittleEndian.Uint32(data[length:]) != stream.MaskedCRC(data[:length]) {
		return nil, "the record is damaged: its checksum is wrong", nil
	}
	return data[:length], "", nil
}

func (r *records) explain(err error) error {
	if errors.Is(err, io.EOF) {
		return stream.Truncated(r.path)
	}
	return err
}

// eachExample calls use for each record, until limit bytes have been read.
// fault says why a record is no example.
func eachExample(ctx context.Context, piece table.Piece, limit int64, use func(e *example, fault string) error) error {
	r, err := openRecords(ctx, piece)
	if err != nil {
		return err
	}
	defer r.file.Close()
	var e example
	for r.next < limit {
		data, fault, err := r.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if fault == "" {
			fault = e.parse(data)
		}
		if err := use(&e, fault); err != nil {
			return err
		}
	}
	return nil
}

func cut(ctx context.Context, split table.Split, size int64) ([]table.Piece, error) {
	r, err := openRecords(ctx, split.Pieces[0])
	if err != nil {
		return nil, err
	}
	defer r.file.Close()
	if r.file.Compression != "" {
		return split.Pieces, nil
	}
	cutter := gather.NewCutter(split.Pieces[0], size)
	for row := int64(0); ; row++ {
		length, err := r.length()
		if errors.Is(err, io.EOF) {
			return cutter.Pieces(), nil
		}
		if err != nil {
			return nil, err
		}
		if cutter.Boundary(r.start, row, 0) && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := r.skip(length + checksumBytes); err != nil {
			return nil, err
		}
	}
}
