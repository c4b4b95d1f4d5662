// Package lines reads and cuts files in which each line is a record.
package lines

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/table"
)

// MaxBytes is the length of the longest line.
const MaxBytes = 16 << 20

const bufferBytes = 256 << 10

// TooLong is the reason to reject a line that is past the limit.
var TooLong = fmt.Sprintf("the line is longer than the limit of %d MiB", MaxBytes>>20)

// A Filter says whether a line is no record. number counts from 1.
type Filter func(text []byte, number int64) bool

// Blank is the filter of most formats.
func Blank(text []byte, _ int64) bool { return len(bytes.Trim(text, " \t\r\x1a")) == 0 }

// A Scanner gives a piece's records. Lines end in LF, CRLF or CR.
type Scanner struct {
	Text   []byte // valid until the next call of Next
	Long   bool   // the line is past the limit, and Text is only its start
	Number int64

	file        *stream.Reader
	r           *bufio.Reader
	skip        Filter
	splittable  bool
	start, next int64 // the offsets of this line and the next
	end         int64
	joined      []byte
	err         error
}

// Open starts at a piece's first line. Text is UTF-8, or UTF-16 with a BOM.
func Open(ctx context.Context, piece table.Piece, skip Filter) (*Scanner, error) {
	file, err := stream.OpenAt(ctx, piece.Path, piece.Start)
	if err != nil {
		return nil, err
	}
	if err := gather.CheckUnchanged(piece, file.Size()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s := &Scanner{Number: piece.Line, file: file, skip: skip, next: piece.Start, end: piece.End, splittable: file.Compression == ""}
	text := bufio.NewReader(file)
	head, err := text.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, file.Close())
	}
	if piece.Start == 0 && isUTF16(head) {
		text, s.splittable = bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop))), false
	}
	s.r = bufio.NewReaderSize(lineFeeder{text}, int(min(bufferBytes, 4*file.Size())))
	return s, nil
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// Decode gives the start of a file as UTF-8 with no BOM and no lone CR.
func Decode(head []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // a head may end inside a letter
	feedLines(text)
	return text
}

// Next moves to the next record. When it returns false, Close may say why.
func (s *Scanner) Next() bool {
	for s.err == nil && (s.end == 0 || s.next < s.end) {
		if s.readLine(); s.next == s.start || s.err != nil && !errors.Is(s.err, io.EOF) {
			return false
		}
		s.Number++
		// Files that were joined end to end have a BOM at each seam.
		s.Text = bytes.TrimPrefix(s.Text, []byte("\xef\xbb\xbf"))
		s.Text = bytes.TrimSuffix(bytes.TrimSuffix(s.Text, []byte("\n")), []byte("\r"))
		if s.Long = len(s.Text) > MaxBytes; s.Long || !s.skip(s.Text, s.Number) {
			return true
		}
	}
	return false
}

func (s *Scanner) readLine() {
	s.start, s.joined = s.next, s.joined[:0]
	for {
		s.Text, s.err = s.r.ReadSlice('\n')
		s.next += int64(len(s.Text))
		full := errors.Is(s.err, bufio.ErrBufferFull)
		if !full && len(s.joined) == 0 {
			return
		}
		if len(s.joined) <= MaxBytes+8 {
			s.joined = append(s.joined, s.Text...)
		}
		if s.Text = s.joined; !full {
			return
		}
	}
}

// Close closes the file, and returns the error that ended the scan.
func (s *Scanner) Close() error {
	if err := s.file.Close(); s.err == nil || errors.Is(s.err, io.EOF) {
		return err
	}
	return s.err
}

// Each calls use for each record of a piece, and stops at its first error.
func Each(ctx context.Context, piece table.Piece, skip Filter, use func(*Scanner) error) error {
	s, err := Open(ctx, piece, skip)
	if err != nil {
		return err
	}
	for err == nil && s.Next() {
		err = use(s)
	}
	return errors.Join(err, s.Close())
}

// Cut divides a file. It reads the whole, to count the records before each piece.
func Cut(ctx context.Context, file table.Piece, size int64, skip Filter) ([]table.Piece, error) {
	s, err := Open(ctx, file, skip)
	if err != nil {
		return nil, err
	}
	if !s.splittable {
		return []table.Piece{file}, s.Close()
	}
	cutter := gather.NewCutter(file, size)
	for row := int64(0); s.Next(); row++ {
		if cutter.Boundary(s.start, row, s.Number-1) && ctx.Err() != nil {
			break
		}
	}
	return cutter.Pieces(), errors.Join(s.Close(), context.Cause(ctx))
}

// Sample calls use for the whole records in a window. A window inside a file
// that can be read only from its start holds none.
func Sample(ctx context.Context, w gather.Window, skip Filter, use func(text []byte)) error {
	s, err := Open(ctx, w.File, skip)
	if err != nil {
		return err
	}
	if w.Offset > 0 {
		if err := s.Close(); err != nil || !s.splittable {
			return err
		}
		w.File.Start = w.Offset
		if s, err = Open(ctx, w.File, skip); err != nil {
			return err
		}
		s.readLine() // the end of one
	}
	for s.next-w.Offset < w.Bytes && ctx.Err() == nil && s.Next() {
		if !s.Long {
			use(s.Text)
		}
	}
	return errors.Join(s.Close(), context.Cause(ctx))
}
