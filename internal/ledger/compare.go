package ledger

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Request is what a run asks of a folder.
type Request struct {
	Run   Run
	Files storage.Listing // all that the data names now
	// Root is the folder in which the data was looked for, or "" for a single file.
	Root string
	// Rescore replaces the scores of all of Files. Prune drops those of files
	// that have gone from below Root.
	Rescore, Prune bool
}

// Changes say what a run must do to the scores that a folder holds.
// The zero value is for an empty folder.
type Changes struct {
	Current  int   // files that need no scoring
	Outdated int   // of the current files, those that another model or other settings scored
	Gone     Tally // files that no longer exist, and whose scores stay
	Lost     Tally // files that the data no longer names, and whose parts were deleted

	files  storage.Listing
	listed []fate // by position in files
	// unlisted holds the stale files that the data does not name.
	unlisted map[Path]bool
}

// A fate is what becomes of a file's earlier scores.
type fate uint8

const (
	unscored fate = iota
	current
	stale
)

// A Tally counts files, and names the first.
type Tally struct {
	Count int
	First Path
}

func (t *Tally) add(path Path) {
	if t.Count++; t.Count == 1 || path < t.First {
		t.First = path
	}
}

// IsCurrent reports whether the file at this position in the request needs no scoring.
func (c Changes) IsCurrent(i int) bool { return i < len(c.listed) && c.listed[i] == current }

// DropsAny reports whether any earlier scores must go.
func (c Changes) DropsAny() bool { return len(c.unlisted) > 0 || slices.Contains(c.listed, stale) }

func (c Changes) drops(path Path) bool {
	if i, found := c.files.Find(string(path)); found {
		return c.listed[i] == stale
	}
	return c.unlisted[path]
}

// Compare works out the changes that a request makes to the sink's folder.
func (l *Ledger) Compare(ctx context.Context, sink table.Sink, r Request) (Changes, error) {
	if len(l.Parts) == 0 {
		return Changes{}, nil
	}
	c := Changes{files: r.Files, listed: make([]fate, r.Files.Len()), unlisted: map[Path]bool{}}
	if err := c.findLost(ctx, l, sink); err != nil {
		return c, err
	}
	runs := map[int]Run{}
	for _, run := range l.Runs {
		runs[run.Number] = run
	}
	others := false
	for number, f := range l.files() {
		run := runs[number]
		switch i, found := r.Files.Find(string(f.Path)); {
		case !found:
			others = true
		case c.listed[i] != unscored:
		case r.Rescore || !f.Is(r.Files.At(i)) || run.Beside != r.Run.Beside:
			c.listed[i] = stale
		default:
			c.listed[i] = current
			c.Current++
			if run.ModelID != r.Run.ModelID || run.Settings != r.Run.Settings {
				c.Outdated++
			}
		}
	}
	if !others {
		return c, nil
	}
	if err := c.findMoved(ctx, l); err != nil {
		return c, err
	}
	return c, c.findGone(ctx, l, r)
}

// findLost marks as stale the files of which a part was deleted.
func (c *Changes) findLost(ctx context.Context, l *Ledger, sink table.Sink) error {
	lost, err := sink.LostParts(ctx, l.Receipts())
	names := map[string]bool{}
	for _, p := range lost {
		names[p.Name] = true
	}
	for _, p := range l.Parts {
		if !names[p.Name] {
			continue
		}
		for f := range p.Files.All() {
			if i, found := c.files.Find(string(f.Path)); found {
				c.listed[i] = stale
			} else if !c.unlisted[f.Path] {
				c.unlisted[f.Path] = true
				c.Lost.add(f.Path)
			}
		}
	}
	return err
}

// staysUnlisted reports whether the data does not name a file, and its scores stay so far.
func (c *Changes) staysUnlisted(path Path) bool {
	_, found := c.files.Find(string(path))
	return !found && !c.unlisted[path]
}

// hashes is a set that takes 8 bytes for each member, once sorted.
type hashes []uint64

func (h hashes) has(hash uint64) bool {
	_, found := slices.BinarySearch(h, hash)
	return found
}

func likeness(path string, size int64, modified time.Time) uint64 {
	return mix.Hash(mix.String(storage.Base(path)), uint64(size), uint64(modified.UnixNano()))
}

// findMoved marks as stale the files that are back under another path, as when
// the data's folder is renamed. Their rows would otherwise be there twice.
func (c *Changes) findMoved(ctx context.Context, l *Ledger) error {
	var arrived hashes
	for i, f := range c.files.All() {
		if !c.IsCurrent(i) {
			arrived = append(arrived, likeness(f.Path, f.Size, f.ModTime))
		}
	}
	slices.Sort(arrived)
	for _, f := range l.files() {
		if !arrived.has(likeness(string(f.Path), f.Size, f.Modified)) || !c.staysUnlisted(f.Path) {
			continue
		}
		if _, err := storage.Stat(ctx, string(f.Path)); errors.Is(err, fs.ErrNotExist) {
			c.unlisted[f.Path] = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// findGone looks only below the root: other days' data is none of this run's business.
func (c *Changes) findGone(ctx context.Context, l *Ledger, r Request) error {
	var present hashes
	walked := false
	prefix := strings.TrimSuffix(storage.Join(r.Root, "x"), "x")
	for _, f := range l.files() {
		if r.Root == "" || !strings.HasPrefix(string(f.Path), prefix) || !c.staysUnlisted(f.Path) {
			continue
		}
		if !walked {
			if err := storage.Walk(ctx, r.Root, func(f storage.File) { present = append(present, mix.String(f.Path)) }); err != nil {
				return err
			}
			slices.Sort(present)
			walked = true
		}
		switch {
		case present.has(mix.String(string(f.Path))):
		case r.Prune:
			c.unlisted[f.Path] = true
		default:
			c.Gone.add(f.Path)
		}
	}
	return nil
}

// Keeps reports whether any of l's scores outlast the changes.
func (l *Ledger) Keeps(c Changes) bool {
	for _, f := range l.files() {
		if !c.drops(f.Path) {
			return true
		}
	}
	return false
}

// Drop takes the stale files out of l. A part that they share with others is
// copied without them. Nothing is deleted, so the ledger in the folder holds
// until l is written.
func (l *Ledger) Drop(ctx context.Context, sink table.Sink, c Changes) (rows int64, err error) {
	if !c.DropsAny() {
		return 0, nil
	}
	var parts []Part
	for _, p := range l.Parts {
		var rest []File
		receipt, kept := p.receipt(), map[int64]bool{}
		for f := range p.Files.All() {
			receipt.Files = append(receipt.Files, table.FileRows{File: f.Rank, Rows: f.Rows, Rejects: f.Rejects})
			if c.drops(f.Path) {
				rows += f.Rows
			} else {
				rest, kept[f.Rank] = append(rest, f), true
			}
		}
		if len(rest) == 0 {
			continue
		}
		if len(rest) < len(receipt.Files) {
			copied, err := sink.FilterPart(ctx, receipt, func(file int64) bool { return kept[file] })
			if err != nil {
				return 0, err
			}
			p.Name, p.Files = copied.Name, Pack(rest)
		}
		parts = append(parts, p)
	}
	l.Parts = parts
	return rows, nil
}
