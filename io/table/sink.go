package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A Sink names output. A path that ends in a format's name, such as
// scores.csv, is one file in input order, with its rejects in
// scores.rejects.jsonl. CSV and JSON Lines may add .gz or .zst. Any other path is a folder of part files, with rejects
// in _rejects/ and, written last, the [Summary] in _SUCCESS.
type Sink struct {
	Path   string
	Format string // "" goes by the extension, or else is csv
	// Verbatim leaves alone, in a single CSV file, text that a spreadsheet
	// would run as a formula. part files are always verbatim.
	Verbatim    bool
	RejectLimit RejectLimit
	// PartitionBy names columns whose values go into key=value folders, and not into the parts.
	PartitionBy []string
}

// A WriteOption changes the sink of a format's Write transform.
type WriteOption func(*Sink)

// Verbatim sets [Sink.Verbatim].
func Verbatim() WriteOption { return func(s *Sink) { s.Verbatim = true } }

// MaxRejects sets [Sink.RejectLimit]. Without it any number is allowed.
func MaxRejects(limit RejectLimit) WriteOption { return func(s *Sink) { s.RejectLimit = limit } }

// PartitionBy sets [Sink.PartitionBy].
func PartitionBy(columns ...string) WriteOption { return func(s *Sink) { s.PartitionBy = columns } }

// A Summary counts what was written.
type Summary struct {
	Rows         int64    `json:"rows"`
	Rejects      int64    `json:"rejects"`
	Neutralised  int64    `json:"neutralised,omitempty"`   // cells that looked like formulas
	FirstRejects []Reject `json:"first_rejects,omitempty"` // a few, in input order
}

const shownRejects = 5

func (s *Summary) add(t Summary) {
	s.Rows += t.Rows
	s.Rejects += t.Rejects
	s.Neutralised += t.Neutralised
	first := sortedRejects(slices.Concat(s.FirstRejects, t.FirstRejects))
	s.FirstRejects = first[:min(len(first), shownRejects)]
}

func sortedRejects(rejects []Reject) []Reject {
	return slices.SortedStableFunc(slices.Values(rejects), func(a, b Reject) int { return a.Origin.Compare(b.Origin) })
}

const (
	successName = "_SUCCESS"
	rejectsName = "_rejects"
	joiningName = "_joining" // in the scratch folder, while a single file is being written
)

// ownPart matches the names that we give to parts, and no other program's.
var ownPart = regexp.MustCompile(`^part-((\d{5,}-)?\d{5,}-\d{10,}-)?[0-9a-f]{16}(-\d+)?\.[a-z]+$`)

// A target is a sink with its format and its files worked out.
type target struct {
	output
	format   Format
	single   bool
	stem     string // of a single file: its path without its endings
	compress compressor
	dir      string // holds the parts and _SUCCESS; for a single file, a hidden folder beside it
}

func (s Sink) target() (t target, err error) {
	if s.Path == "" {
		return t, errors.New("the output has no path")
	}
	t = target{output: output{s}, dir: storage.Join(s.Path), compress: compressNothing}
	name := cmp.Or(s.Format, "csv")
	stem, ext := cutEnding(s.Path)
	if compress := compressors[ext]; compress != nil {
		stem, ext = cutEnding(stem)
		if !hasLines(formats[ext]) {
			return t, fmt.Errorf("%s: only a .%s file can be compressed whole", s.Path, strings.Join(formatNames(hasLines), " or ."))
		}
		t.compress = compress
	}
	if canWrite(formats[ext]) {
		if s.Format != "" && s.Format != ext {
			return t, fmt.Errorf("%s is not a name for %s output; change the name or the format", s.Path, s.Format)
		}
		if len(s.PartitionBy) > 0 {
			return t, fmt.Errorf("`PartitionBy` is for a folder of parts, and %s names one file", s.Path)
		}
		name, t.single, t.stem = ext, true, stem
		t.dir = storage.Join(storage.Dir(s.Path), "."+storage.Base(s.Path)+".parts")
	}
	t.format, err = lookup(name, canWrite)
	return t, err
}

func (t target) success() string { return storage.Join(t.dir, successName) }

// IsFile reports whether the output is one file, not a folder.
func (s Sink) IsFile() bool {
	t, _ := s.target() // a bad sink is nothing
	return t.single
}

// Validate reports a fault in the sink's path or format, without looking at any file.
func (s Sink) Validate() error {
	_, err := s.target()
	return err
}

// RejectsPath returns the file or folder that holds the rejects, if there are
// any.
func (s Sink) RejectsPath() string {
	if t, _ := s.target(); t.single {
		return t.stem + ".rejects.jsonl"
	}
	return storage.Join(s.Path, rejectsName)
}

// A compressor wraps a file of lines. Closing the result leaves w open.
type compressor func(w io.Writer) (io.WriteCloser, error)

// compressors are by the ending of the file's name.
var compressors = map[string]compressor{
	"gz":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	"zst": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }

func compressNothing(w io.Writer) (io.WriteCloser, error) { return uncompressed{w}, nil }

// cutEnding gives "scores" and "csv" for scores.CSV.
func cutEnding(name string) (stem, ending string) {
	ext := path.Ext(name)
	return strings.TrimSuffix(name, ext), strings.ToLower(strings.TrimPrefix(ext, "."))
}
