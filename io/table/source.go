package table

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A Source names input. It is plain data, which can sit in a DoFn.
type Source struct {
	Path    string            // a file, folder or glob, on any store
	Format  string            // "" detects it from the content
	Options map[string]string // the format's settings, such as "separator"
	// Columns, if set, names the only columns that are needed, and a columnar
	// format leaves the others unread. If one is absent, all are given.
	Columns []string
	// Fields names fields of struct columns, such as customer.score, to give as further columns.
	// Columns may name them too. Any other name is passed over.
	Fields []string
	// Flatten gives the fields of each struct in its place, unless Columns or Fields names the struct.
	Flatten bool
	// Where, if set, is a condition in SQL's syntax that rows must meet.
	Where string
	// Decimal and Missing say how Where reads cells. Decimal is the decimal mark, "." or ",", or "" to go by the
	// cells. Missing lists the words and numbers that stand for null; if it is empty, the usual words do, such as NA.
	Decimal string
	Missing []string
	// Decimals has the decimal marks of single columns, which go before Decimal.
	Decimals map[string]string
	// Snapshot picks a version of a table that has a log, by its number or by a time. "" is the latest.
	Snapshot string
	Images   Images
}

// Abs returns a source's path in a form that does not depend on the working
// folder. Unlike [storage.Abs] it takes the paths of catalogues such as Hive.
func Abs(path string) (string, error) {
	if _, ok := catalogueOf(path); ok {
		return path, nil
	}
	return storage.Abs(path)
}

// A Split is a unit of reading: a range of one file, or a group of small
// files. It is plain data with a registered coder. Its fields are for formats.
type Split struct {
	Source Source // with Format filled in
	Pieces []Piece
	Schema []byte // the source's columns, as an Arrow IPC stream
	Detail []byte // the format's own
}

// Columns decodes Schema.
func (s Split) Columns() (*arrow.Schema, error) { return decodeSchema(s.Schema) }

// WithColumns returns a split of the same rows with other columns. A catalogue
// uses it to ask a format for the names that a file has.
func (s Split) WithColumns(columns *arrow.Schema) (_ Split, err error) {
	s.Schema, err = encodeSchema(columns)
	return s, err
}

// A Piece is a file, or a range of one.
type Piece struct {
	Path string
	Rank int64 // the file's position in the sorted listing
	Size int64 // of the whole file, as stored
	// Folders names the folders between the source's path and the file.
	Folders []string
	// Above names the key=value folders in which the source's path ends.
	Above []string
	// Done marks a file that will not be read, so that a Plan need not look into it.
	Done bool
	// Start and End bound the range, in the format's own units. Both are 0
	// for a whole file.
	Start, End int64
	// Row and Line count the records and lines before Start.
	Row, Line int64
	// Detail is the format's own, for what differs from file to file.
	Detail string
}

// Origins returns the origins of n consecutive rows of the piece's file.
func (p Piece) Origins(first int64, n int) []Origin {
	origins := make([]Origin, n)
	for i := range origins {
		origins[i] = Origin{File: p.Rank, Row: first + int64(i)}
	}
	return origins
}
