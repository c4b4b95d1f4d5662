// Package ledger alone knows the record, kept in an output folder, of which
// input files were scored, by which model, and into which parts.
//
// The ledger is the truth about the folder: a part that it does not list is left
// over from a run that died, and goes. So a run commits by replacing one file.
package ledger

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A Ledger describes an output folder. The zero value is an empty folder's.
type Ledger struct {
	Format  string   `json:"format"`
	Columns []Column `json:"columns"`
	// PartitionBy names those of Columns that are in the folders' names, and not in the parts.
	PartitionBy []string `json:"partition_by,omitempty"`
	Runs        []Run    `json:"runs"` // the last, and those whose scores remain
	Parts       []Part   `json:"-"`
}

// A Column is one that every part has.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A Run is a command that changed the folder.
type Run struct {
	Number  int       `json:"run"`
	Time    time.Time `json:"time"`
	Data    Path      `json:"data"`
	Model   Path      `json:"model"`
	ModelID string    `json:"model_id"`
	// Root is the data's folder, with links followed.
	Root Path `json:"root,omitempty"`
	// Table and Snapshot are the id and the version of a table that has a log.
	Table    string `json:"table,omitempty"`
	Snapshot string `json:"snapshot,omitempty"`
	// NoImages spares the next run on such a table a look at its rows.
	NoImages bool `json:"no_images,omitempty"`
	// Where is the filter. FiltersRows says that it did not only pick whole files.
	Where       string `json:"where,omitempty"`
	FiltersRows bool   `json:"filters_rows,omitempty"`
	// Inputs are the columns that filled a foreign model's input by position.
	Inputs []string `json:"inputs,omitempty"`
	// Settings is a hash of all else that decides the scores, such as a threshold.
	Settings string `json:"settings"`
	// These are hashes of the files that were read along with each file, if any
	// were: of their paths, sizes and times, and of their content.
	Beside        string `json:"beside,omitempty"`
	BesideContent string `json:"beside_content,omitempty"`
}

// readBeside reports whether r read the same files along with the data as other does.
func (r *Run) readBeside(other Run) bool {
	if r.BesideContent == "" {
		return r.Beside == other.Beside
	}
	return r.BesideContent == other.BesideContent
}

// A Part names a file of rows and a file of rejects. Either is absent if empty.
type Part struct {
	Name  string `json:"part"`
	Run   int    `json:"run"`
	Files Files  `json:"files"` // in the order of their rows
}

// A File is one version of an input file, with what it gave to one part.
type File struct {
	Path     Path      `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	// Stamp is the store's mark of the version. It and Checksum are absent from the first ledgers.
	Stamp    int64            `json:"stamp,omitempty,string"`
	Checksum storage.Checksum `json:"checksum,omitempty,string"`
	// Partition is the hash by which a table that has a log knows the file's partition.
	Partition uint64 `json:"partition,omitempty,string"`
	// Rank is the file's place in its run's listing, by which rejects name it.
	Rank    int64 `json:"rank"`
	Rows    int64 `json:"rows"`
	Rejects int64 `json:"rejects,omitempty"`
}

// A Path is an absolute path. JSON holds only UTF-8, so any other path is
// written as a quoted Go string.
type Path string

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) {
		return []byte(p), nil
	}
	return strconv.AppendQuote(nil, string(p)), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) (err error) {
	path := string(text)
	if strings.HasPrefix(path, `"`) {
		path, err = strconv.Unquote(path)
	}
	*p = Path(path)
	return err
}

// NextRun returns the number of the run that follows l's.
func (l *Ledger) NextRun() int {
	if len(l.Runs) == 0 {
		return 1
	}
	return l.Runs[len(l.Runs)-1].Number + 1
}

// LastOf gives this model's last run, or the zero run.
func (l *Ledger) LastOf(modelID string) Run {
	for _, run := range slices.Backward(l.Runs) {
		if run.ModelID == modelID {
			return run
		}
	}
	return Run{}
}

// Record notes the run that made l's parts what they are, and forgets runs of
// which nothing remains.
func (l *Ledger) Record(run Run) {
	remains := map[int]bool{}
	for _, p := range l.Parts {
		remains[p.Run] = true
	}
	l.Runs = append(slices.DeleteFunc(slices.Clone(l.Runs), func(r Run) bool { return !remains[r.Number] }), run)
}

// receipt describes p to the table package, without its files.
func (p Part) receipt() tables.Part {
	receipt := tables.Part{Name: p.Name}
	for f := range p.Files.All() {
		receipt.Summary.Rows += f.Rows
		receipt.Summary.Rejects += f.Rejects
	}
	return receipt
}

// Receipts describes all of l's parts to the table package.
func (l *Ledger) Receipts() []tables.Part {
	receipts := make([]tables.Part, len(l.Parts))
	for i, p := range l.Parts {
		receipts[i] = p.receipt()
	}
	return receipts
}

// A scoredFile is a file with the run that scored it.
type scoredFile struct {
	File
	run *Run
}

// A numbering counts the input files as the parts name them.
type numbering struct {
	count int
	last  Path
	// A file's parts follow each other, unless they lie in partitions. Only then is known set.
	known map[Path]int
}

func (l *Ledger) newNumbering() *numbering {
	if slices.ContainsFunc(l.Parts, func(p Part) bool { return strings.Contains(p.Name, "/") }) {
		return &numbering{known: map[Path]int{}}
	}
	return new(numbering)
}

func (n *numbering) of(path Path) (at int, isNew bool) {
	if at, seen := n.known[path]; seen {
		return at, false
	}
	if isNew = path != n.last; isNew {
		n.count, n.last = n.count+1, path
	}
	if n.known != nil {
		n.known[path] = n.count - 1
	}
	return n.count - 1, isNew
}

// files gives each input file once, with its position among them.
func (l *Ledger) files() iter.Seq2[int, scoredFile] {
	return func(yield func(int, scoredFile) bool) {
		numbers := l.newNumbering()
		for _, p := range l.Parts {
			run := &l.Runs[slices.IndexFunc(l.Runs, func(r Run) bool { return r.Number == p.Run })]
			for f := range p.Files.All() {
				if at, isNew := numbers.of(f.Path); isNew && !yield(at, scoredFile{f, run}) {
					return
				}
			}
		}
	}
}

// CountFiles returns the number of input files whose scores the folder holds.
func (l *Ledger) CountFiles() (files int) {
	for range l.files() {
		files++
	}
	return files
}
