package gather

import (
	"fmt"
	"iter"

	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Cutter divides a file at the record boundaries that it is told of.
type Cutter struct {
	size   int64
	open   table.Piece
	pieces []table.Piece
}

// NewCutter makes pieces of about size bytes.
func NewCutter(file table.Piece, size int64) *Cutter { return &Cutter{size: size, open: file} }

// Boundary says that reading can start at offset, after that many records and
// lines. It reports whether a piece ended there.
func (c *Cutter) Boundary(offset, rows, lines int64) bool {
	if rows == c.open.Row || offset-c.open.Start < c.size {
		return false
	}
	c.open.End = offset
	c.pieces = append(c.pieces, c.open)
	c.open.Start, c.open.Row, c.open.Line = offset, rows, lines
	return true
}

// Pieces returns the pieces, of which the last reaches the file's end.
func (c *Cutter) Pieces() []table.Piece {
	c.open.End = c.open.Size
	return append(c.pieces, c.open)
}

// CutRows divides a file whose rows are all of one size into pieces of about size bytes. Their ranges count rows.
func CutRows(file table.Piece, rows, rowBytes, size int64) (pieces []table.Piece) {
	for start, step := int64(0), max(size/rowBytes, 1); start < rows; start += step {
		file.Row, file.Start, file.End = start, start, min(start+step, rows)
		pieces = append(pieces, file)
	}
	return pieces
}

// CutBlocks divides a file between its n blocks, such as row groups, into pieces of about size bytes. Their ranges count blocks.
func CutBlocks(file table.Piece, n int, block func(i int) (rows, bytes int64), size int64) (pieces []table.Piece) {
	var passed, held int64
	for i := range n {
		if held >= size && passed > file.Row {
			pieces = append(pieces, file)
			file.Start, file.Row, held = int64(i), passed, 0
		}
		rows, bytes := block(i)
		file.End, passed, held = int64(i+1), passed+rows, held+bytes
	}
	return append(pieces, file)
}

// CheckUnchanged fails if a file that was cut has another size now.
func CheckUnchanged(piece table.Piece, size int64) error {
	if piece.End > 0 && size != piece.Size {
		return fmt.Errorf("%s changed while it was being read; run again once it is complete", piece.Path)
	}
	return nil
}

// NonEmpty leaves out the files of no bytes, which Spark and Hive write for
// tasks that had no rows.
func NonEmpty(src table.Source, files iter.Seq[table.Piece]) (iter.Seq[table.Piece], error) {
	kept := seq.Filter(files, func(f table.Piece) bool { return f.Size > 0 })
	if seq.First(kept).Size == 0 {
		return nil, fmt.Errorf("%s is empty", src.Path)
	}
	return kept, nil
}
