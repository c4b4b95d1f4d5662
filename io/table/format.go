package table

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/io/storage"
)

// EncodingKey is the option of text formats that names the encoding of files with no byte-order mark.
const EncodingKey = "encoding"

// A Format reads or writes one kind of file. This package does what formats
// have in common: listing, grouping small files, matching columns by name,
// partition columns and committing output.
type Format struct {
	// Name is what users call the format, and the extension of its output.
	Name string
	// Options lists the keys that the format takes in [Source.Options].
	Options []string

	// Scheme, if set, makes the format a catalogue: it takes every path that
	// starts with SCHEME:// or SCHEME+TRANSPORT://. Its Plan is given no files, and
	// lists those that it finds in Files, and in Listed or Snapshot.
	Scheme string
	// Log, if set, makes the format a catalogue of the tables that keep their log in a folder
	// of this name. For a path into one, its Plan is given one piece: the table's folder,
	// with the rest of the path as its Detail. The plan has a Snapshot.
	Log string
	// Detect reports whether a file that begins with head, once decompressed,
	// has this format. For a format that takes [EncodingKey], head is decoded.
	Detect func(head []byte) bool
	// Fallback marks a format that is tried only when no other is detected.
	Fallback bool
	// Plan looks at as few of the files as it can, and says how to read them.
	// It may range over them many times, and should not collect them: there can be millions.
	Plan func(ctx context.Context, src Source, files iter.Seq[Piece]) (Plan, error)
	// Cut, if set, divides a split of one large file into pieces of about
	// size bytes.
	Cut func(ctx context.Context, split Split, size int64) ([]Piece, error)
	// Read emits the split's rows and rejects in order, with their origins.
	// The columns may be in any order.
	Read func(ctx context.Context, split Split, emit func(Batch) error) error

	// NewEncoder, if set, starts a file. With neutralise, text that a
	// spreadsheet would run as a formula is made harmless.
	NewEncoder func(w io.Writer, schema *arrow.Schema, neutralise bool) (Encoder, error)

	// Lines says that what is written has a line for each row. Such files are
	// joined and filtered as bytes, and can be compressed whole.
	Lines bool
	// Header says that those lines are comma-separated text of no type, below one that names the columns.
	Header bool
	// Typed says that what is written states each column's type, so that CSV's cells should be given theirs.
	Typed bool
	// RowPerFile says that each file is one row, which is read at one go.
	RowPerFile bool
}

// A Plan is what a format has found out about a source.
type Plan struct {
	Schema *arrow.Schema
	Files  iter.Seq[Piece] // those that hold rows: at least one, and the same each time
	Notes  []string        // what was detected, for people
	Detail []byte          // passed on as [Split.Detail]
	// DetailOf, if set, gives the detail for a split of these files, in place of Detail.
	DetailOf func([]Piece) []byte
	// Lacking gives, for each column that some file lacks, the first such file that is not done.
	Lacking map[string]string
	// Beside lists the files, such as one of labels, that are read along with Files.
	Beside []storage.File
	// Listed is for a catalogue: what its store says of each of Files.
	Listed []storage.File
	// KeyTypes is for a catalogue: the declared types of the keys in its files' Folders.
	KeyTypes map[string]arrow.DataType
	// Snapshot is for a table that has a log. Files may then be empty.
	Snapshot *Snapshot
	// FiltersRows says that [Source.Where] may leave out some rows of a snapshot's files.
	FiltersRows bool
	// Source, if set, is read in place of the one that was given. A catalogue passes a table to another with it.
	Source *Source
}

// An Encoder writes one file.
type Encoder interface {
	// Encode writes rows, and returns how many cells it neutralised.
	Encode(arrow.RecordBatch) (neutralised int64, err error)
	// Close ends the file. It leaves the underlying writer open.
	Close() error
}

var formats = map[string]Format{}

// Register makes a format known. Call it from an init function, so that
// workers know the format too.
func Register(f Format) {
	if _, taken := formats[f.Name]; taken {
		panic("table: format " + f.Name + " is registered twice")
	}
	formats[f.Name] = f
}

// FormatNamed returns a registered format that can read, for a catalogue to
// pass its files to.
func FormatNamed(name string) (Format, error) { return lookup(name, canRead) }

func catalogueOf(path string) (Format, bool) {
	scheme, _, ok := strings.Cut(path, "://")
	scheme, _, _ = strings.Cut(scheme, "+")
	for _, f := range formats {
		if ok && f.Scheme != "" && strings.EqualFold(f.Scheme, scheme) {
			return f, true
		}
	}
	return Format{}, false
}

func canRead(f Format) bool  { return f.Read != nil }
func hasLines(f Format) bool { return f.Lines }
func canWrite(f Format) bool { return f.NewEncoder != nil }

func formatNames(able func(Format) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(formats)), func(name string) bool { return !able(formats[name]) })
}

func lookup(name string, able func(Format) bool) (Format, error) {
	if f := formats[name]; able(f) {
		return f, nil
	}
	known := formatNames(able)
	if len(known) == 0 {
		return Format{}, fmt.Errorf("format %q is not registered; import io/formats", name)
	}
	return Format{}, fmt.Errorf("unknown format %q%s; use one of %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
}
