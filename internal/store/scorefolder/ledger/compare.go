package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/internal/store/tables"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Request is what a run asks of a folder.
type Request struct {
	Run   Run
	Files storage.Listing // all that the data names now
	// Snapshot is set if those are the live files of a table that has a log.
	Snapshot *table.Snapshot
	// Readable marks, by position, those of Files that hold rows.
	Readable []bool
	// Root is the folder in which the data was looked for, or that of a single file.
	Root   string
	Single bool
	// RowPerFile is set if each file is one row, which its path names.
	RowPerFile bool
	// Rescore replaces the scores of all of Files. Prune drops those of files
	// that have gone from below Root.
	Rescore, Prune bool
	// Copies says what a copy of a scored file is: [SameCopies], [AddCopies], or "" for an error.
	Copies string
}

// Changes say what a run must do to the scores that a folder holds.
// The zero value is for a single file, which has no ledger.
type Changes struct {
	Current   int   // files that need no scoring
	Outdated  int   // of the current files, those that another model or other settings scored
	Gone      Tally // files that no longer exist, and whose scores stay
	Rewritten Tally // files that others have replaced, and whose scores go
	Lost      Tally // files that the data no longer names, and whose parts were deleted

	request Request
	root    root
	listed  []state // by position in the request's files
	fates   []fate  // by position in the ledger's files
	renewed bool    // the ledger has something new to note of a current file
}

// A state is what the ledger knows of a file that the data names.
type state uint8

const (
	arrived   state = iota // it has no scores
	changed                // its scores are those of another version
	rescoring              // it is as it was, and is scored again all the same
	current
)

// A fate is what becomes of a file in the ledger.
type fate struct {
	at       int32 // its position in the request, or unlisted
	drop     bool  // its scores go
	keepName bool  // the data names it only through a link
	checksum storage.Checksum
}

const unlisted = -1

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
func (c *Changes) IsCurrent(i int) bool { return i < len(c.listed) && c.listed[i] == current }

// Any reports whether the ledger must be written even if no file is scored.
func (c *Changes) Any() bool {
	return c.renewed || slices.ContainsFunc(c.fates, func(f fate) bool { return f.drop })
}

// KeepsAny reports whether any earlier scores outlast the changes.
func (c *Changes) KeepsAny() bool {
	return slices.ContainsFunc(c.fates, func(f fate) bool { return !f.drop })
}

// Entry gives the ledger's record of the file at this position in the request.
func (c *Changes) Entry(i int, checksum storage.Checksum) File {
	f := c.request.Files.At(i)
	entry := File{Path: c.root.stored(f.Path), Size: f.Size, Modified: f.ModTime.UTC(), Stamp: f.Stamp, Checksum: checksum}
	if snapshot := c.request.Snapshot; snapshot != nil {
		entry.Partition = snapshot.Partition(f.Stamp)
	}
	return entry
}

// Compare works out the changes that a request makes to the sink's folder.
func (l *Ledger) Compare(ctx context.Context, sink table.Sink, r Request) (Changes, error) {
	c := Changes{request: r, root: root{r.Root, storage.Real(r.Root)}}
	if len(l.Parts) == 0 {
		return c, nil
	}
	c.listed, c.fates = make([]state, r.Files.Len()), make([]fate, l.CountFiles())
	lost, err := l.lostFiles(ctx, sink)
	if err != nil {
		return c, err
	}
	if r.Snapshot != nil {
		c.followLog(l)
	} else if err = c.locate(ctx, l); err == nil {
		err = c.compareVersions(ctx, l)
	}
	if err = cmp.Or(err, c.checkFilters(l)); err != nil {
		return c, err
	}
	c.decide(l, lost)
	if r.Snapshot != nil {
		err = c.dropDead(l)
		return c, err
	}
	if err := c.checkLink(ctx, l); err != nil {
		return c, err
	}
	return c, c.findGone(ctx, l)
}

// lostFiles gives the files of which a part was deleted.
func (l *Ledger) lostFiles(ctx context.Context, sink table.Sink) (map[Path]bool, error) {
	parts, err := tables.OutputOf(sink).LostParts(ctx, l.Receipts())
	names, files := map[string]bool{}, map[Path]bool{}
	for _, p := range parts {
		names[p.Name] = true
	}
	for _, p := range l.Parts {
		if names[p.Name] {
			for f := range p.Files.All() {
				files[f.Path] = true
			}
		}
	}
	return files, err
}

// decide settles which of the files that are as they were keep their scores.
func (c *Changes) decide(l *Ledger, lost map[Path]bool) {
	request := c.request.Run
	for i, f := range l.files() {
		switch fate := &c.fates[i]; {
		case fate.drop:
		case fate.at == unlisted:
			if fate.drop = lost[f.Path]; fate.drop {
				c.Lost.add(f.Path)
			}
		case lost[f.Path] || c.request.Rescore || !f.run.readBeside(request):
			fate.drop, c.listed[fate.at] = true, rescoring
		default:
			c.Current++
			if f.run.ModelID != request.ModelID || f.run.Settings != request.Settings {
				c.Outdated++
			}
			c.renewed = c.renewed || c.renew(f.File, *fate) != f.File
		}
	}
}

// renew gives f as it is now: under the name, and at the version, that the data has.
func (c *Changes) renew(f File, fate fate) File {
	if f.Checksum = fate.checksum; fate.at == unlisted {
		return f
	}
	now := c.Entry(int(fate.at), fate.checksum)
	now.Rank, now.Rows, now.Rejects = f.Rank, f.Rows, f.Rejects
	if fate.keepName {
		now.Path = f.Path
	}
	return now
}

// Apply makes the changes to l, and gives the number of rows dropped. A part
// that keeps only some of its files is copied without the others, and if wider is
// set every part is copied with those columns. Nothing is deleted, so the ledger
// in the folder holds until l is written.
func (l *Ledger) Apply(ctx context.Context, sink table.Sink, c *Changes, wider *arrow.Schema) (dropped int64, err error) {
	if !c.Any() && wider == nil {
		return 0, nil
	}
	var parts []Part
	numbers := l.newNumbering()
	for _, p := range l.Parts {
		var rest []File
		receipt, kept := p.receipt(), map[int64]bool{}
		for f := range p.Files.All() {
			at, _ := numbers.of(f.Path)
			receipt.Files = append(receipt.Files, bridge.FileRows{File: f.Rank, Rows: f.Rows, Rejects: f.Rejects})
			if c.fates[at].drop {
				dropped += f.Rows
			} else {
				rest, kept[f.Rank] = append(rest, c.renew(f, c.fates[at])), true
			}
		}
		if len(rest) == 0 {
			continue
		}
		if len(rest) < len(receipt.Files) || wider != nil {
			copied, err := tables.OutputOf(sink).CopyPart(ctx, receipt, func(file int64) bool { return kept[file] }, wider)
			if err != nil {
				return 0, err
			}
			p.Name = copied.Name
		}
		p.Files = Pack(rest)
		parts = append(parts, p)
	}
	l.Parts = parts
	return dropped, nil
}
