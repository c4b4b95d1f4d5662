package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A Sink names output. A path that ends in a format's name, such as
// scores.csv, is one file in input order, with its rejects in
// scores.rejects.jsonl. Any other path is a folder of part files, with rejects
// in _rejects/ and, written last, the [Summary] in _SUCCESS.
type Sink struct {
	Path   string
	Format string // "" goes by the extension, or else is csv
	// Verbatim leaves alone, in a single CSV file, text that a spreadsheet
	// would run as a formula. Part files are always verbatim.
	Verbatim    bool
	RejectLimit RejectLimit
}

// A WriteOption changes the sink of a format's Write transform.
type WriteOption func(*Sink)

// Verbatim sets [Sink.Verbatim].
func Verbatim() WriteOption { return func(s *Sink) { s.Verbatim = true } }

// MaxRejects sets [Sink.RejectLimit]. Without it any number is allowed.
func MaxRejects(limit RejectLimit) WriteOption { return func(s *Sink) { s.RejectLimit = limit } }

// NewSink returns a sink with options applied.
func NewSink(path, format string, opts ...WriteOption) Sink {
	s := Sink{Path: path, Format: format}
	for _, opt := range opts {
		opt(&s)
	}
	return s
}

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
var ownPart = regexp.MustCompile(`^part-(\d{5,}-\d{10,}-)?[0-9a-f]{16}(-\d+)?\.[a-z]+$`)

// A target is a sink with its format and its files worked out.
type target struct {
	Sink
	format Format
	single bool
	dir    string // holds the parts and _SUCCESS; for a single file, a hidden folder beside it
}

func (s Sink) target() (t target, err error) {
	if s.Path == "" {
		return t, errors.New("the output has no path")
	}
	t = target{Sink: s, dir: storage.Join(s.Path)}
	name := cmp.Or(s.Format, "csv")
	if ext := strings.ToLower(strings.TrimPrefix(path.Ext(s.Path), ".")); canWrite(formats[ext]) {
		if s.Format != "" && s.Format != ext {
			return t, fmt.Errorf("%s is not a name for %s output; change the name or the format", s.Path, s.Format)
		}
		name, t.single = ext, true
		t.dir = storage.Join(storage.Dir(s.Path), "."+storage.Base(s.Path)+".parts")
	}
	t.format, err = lookup(name, canWrite)
	return t, err
}

func (t target) success() string { return storage.Join(t.dir, successName) }

// RejectsPath returns the file or folder that holds the rejects, if there are
// any.
func (s Sink) RejectsPath() string {
	if t, _ := s.target(); t.single { // a bad sink has no rejects anywhere
		return strings.TrimSuffix(s.Path, path.Ext(s.Path)) + ".rejects.jsonl"
	}
	return storage.Join(s.Path, rejectsName)
}

// Prepare checks, before a job, that the sink can be written, and withdraws a
// folder's _SUCCESS. It refuses a folder that holds another program's parts.
func (s Sink) Prepare(ctx context.Context) error {
	t, err := s.target()
	if err != nil {
		return err
	}
	if t.single {
		err = t.prepareFile(ctx)
	} else {
		err = t.checkFolder(ctx)
	}
	if err != nil {
		return err
	}
	probe, err := storage.Create(ctx, t.success())
	if err != nil {
		return err
	}
	probe.Abort()
	if err := storage.Remove(ctx, t.success()); err != nil {
		return err
	}
	return removeEmptyFolder(ctx, t.dir)
}

func (t target) prepareFile(ctx context.Context) error {
	if _, err := storage.Stat(ctx, t.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; choose another name for the output", err)
	}
	return t.removeScratch(ctx)
}

func (t target) checkFolder(ctx context.Context) error {
	if _, err := storage.Stat(ctx, t.dir); err == nil {
		return fmt.Errorf("%s is a file; name a folder, or a file that ends in .%s", t.Path, strings.Join(formatNames(canWrite), " or ."))
	}
	files, err := storage.List(ctx, t.dir)
	for _, f := range files {
		if name := storage.Base(f.Path); storage.Dir(f.Path) == t.dir && strings.HasPrefix(name, "part-") && !ownPart.MatchString(name) {
			return fmt.Errorf("%s holds another program's output (%s); choose another folder", t.Path, name)
		}
	}
	return err
}

// Discard removes what a failed or cancelled job wrote. A single file from an
// earlier job stays as it was. A folder loses all of gradbeam's parts.
func (s Sink) Discard(ctx context.Context) error {
	t, err := s.target()
	if err != nil {
		return err
	}
	if t.single {
		return t.removeScratch(ctx)
	}
	if err := storage.Remove(ctx, t.success()); err != nil {
		return err
	}
	if err := t.removeStrays(ctx, nil); err != nil {
		return err
	}
	return removeEmptyFolder(ctx, t.dir)
}

// Result returns the summary of a job that succeeded. For a single file it
// also removes the hidden folder that held the summary, so call it once.
func (s Sink) Result(ctx context.Context) (summary Summary, err error) {
	t, err := s.target()
	if err != nil {
		return Summary{}, err
	}
	if summary, err = t.readSummary(ctx); err != nil || !t.single {
		return summary, err
	}
	return summary, t.removeScratch(ctx)
}

func (t target) readSummary(ctx context.Context) (summary Summary, err error) {
	data, err := storage.ReadFile(ctx, t.success())
	if err == nil {
		err = json.Unmarshal(data, &summary)
	}
	if err != nil {
		return Summary{}, fmt.Errorf("the job did not finish writing %s: %w", t.Path, err)
	}
	return summary, nil
}

// removeStrays removes our parts and temporary files, but for those in keep.
func (t target) removeStrays(ctx context.Context, keep map[string]bool) error {
	files, err := storage.List(ctx, t.dir)
	if err != nil {
		return err
	}
	rejects := storage.Join(t.dir, rejectsName)
	for _, f := range files {
		dir := storage.Dir(f.Path)
		ours := ownPart.MatchString(storage.Base(f.Path)) || storage.IsTemporary(f.Path)
		if ours && (dir == t.dir || dir == rejects) && !keep[f.Path] {
			if err := storage.Remove(ctx, f.Path); err != nil {
				return err
			}
		}
	}
	return removeEmptyFolder(ctx, rejects)
}

// removeScratch removes a single file's hidden folder. Temporary files beside
// it may be another job's, so they go only if ours died while writing one.
func (t target) removeScratch(ctx context.Context) error {
	if _, err := storage.Stat(ctx, storage.Join(t.dir, joiningName)); err == nil {
		files, err := storage.Match(ctx, storage.Join(storage.Dir(t.Path), ".gradbeam-*"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, f := range files {
			if !storage.IsTemporary(f.Path) {
				continue
			}
			if err := storage.Remove(ctx, f.Path); err != nil {
				return err
			}
		}
	}
	return storage.RemoveAll(ctx, t.dir)
}

func removeEmptyFolder(ctx context.Context, dir string) error {
	if _, err := storage.Stat(ctx, dir); !errors.Is(err, storage.ErrFolder) || storage.Dir(dir) == dir {
		return nil
	}
	return storage.Remove(ctx, dir)
}
