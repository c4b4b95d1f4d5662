package table

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A staged file is a series of encoded batches, each after its length.
const (
	stagedFormat = "(staged)"
	lengthBytes  = 8
)

// Stage writes batches, with their origins, places and rejects, to a scratch
// file, and returns a split from which [ReadSplit] gives them back unchanged.
// It lets a pipeline read a collection many times without the runner holding
// it. Only the same version of this package can read the file.
func Stage(ctx context.Context, path string, batches ...Batch) (Split, error) {
	w, err := storage.Create(ctx, path, storage.Scratch())
	if err != nil {
		return Split{}, err
	}
	defer w.Abort()
	piece := Piece{Path: path}
	var data []byte
	for _, b := range batches {
		if data, err = appendStaged(data[:0], b); err != nil {
			return Split{}, err
		}
		if _, err := w.Write(data); err != nil {
			return Split{}, err
		}
		piece.Size += int64(len(data))
	}
	return Split{Source: Source{Path: path, Format: stagedFormat}, Pieces: []Piece{piece}}, w.Commit()
}

func appendStaged(data []byte, b Batch) ([]byte, error) {
	start := len(data)
	data, err := b.AppendBinary(append(data, make([]byte, lengthBytes)...))
	if err != nil {
		return nil, err
	}
	binary.LittleEndian.PutUint64(data[start:], uint64(len(data)-start-lengthBytes))
	return data, nil
}

func readStaged(ctx context.Context, piece Piece, emit func(Batch) error) error {
	file, err := storage.Open(ctx, piece.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	r := bufio.NewReader(file)
	var data []byte
	for left := piece.Size; left > 0; left -= int64(lengthBytes + len(data)) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		var b Batch
		if data, err = readCounted(r, data, left); err == nil {
			err = b.UnmarshalBinary(data)
		}
		if err != nil {
			return fmt.Errorf("reading the scratch file %s: %w", piece.Path, err)
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// readCounted reads a length, and then that many bytes into buf.
func readCounted(r io.Reader, buf []byte, limit int64) ([]byte, error) {
	var n uint64
	if err := binary.Read(r, binary.LittleEndian, &n); err != nil {
		return nil, err
	}
	if n > uint64(limit) {
		return nil, io.ErrUnexpectedEOF
	}
	buf = slices.Grow(buf[:0], int(n))[:n]
	_, err := io.ReadFull(r, buf)
	return buf, err
}
