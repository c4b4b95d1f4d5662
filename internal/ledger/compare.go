package ledger

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Request is what a run asks of a folder.
type Request struct {
	Run   Run
	Files []storage.File // all that the data names now
	// Root is the folder in which the data was looked for, or "" for a single file.
	Root string
	// Rescore replaces the scores of all of Files. Prune drops those of files
	// that have gone from below Root.
	Rescore, Prune bool
}

// Changes say what a run must do to the scores that a folder holds.
type Changes struct {
	// Current holds the files that need no scoring, and Stale those whose scores must go.
	Current, Stale map[Path]bool

	Outdated int    // of the current files, those that another model or other settings scored
	Gone     []Path // files that no longer exist, and whose scores stay
	Lost     []Path // files that the data no longer names, and whose parts were deleted
}

// Compare works out the changes that a request makes to the sink's folder.
func (l *Ledger) Compare(ctx context.Context, sink table.Sink, r Request) (Changes, error) {
	c := Changes{Current: map[Path]bool{}, Stale: map[Path]bool{}}
	if len(l.Parts) == 0 {
		return c, nil
	}
	incomplete, err := l.filesWithLostParts(ctx, sink)
	if err != nil {
		return c, err
	}
	listed := make(map[Path]*storage.File, len(r.Files))
	for i, f := range r.Files {
		listed[Path(f.Path)] = &r.Files[i]
	}
	alike := map[int]bool{}
	for _, run := range l.Runs {
		alike[run.Number] = run.ModelID == r.Run.ModelID && run.Settings == r.Run.Settings
	}
	unlisted := map[Path]File{}
	for _, p := range l.Parts {
		for _, f := range p.Files {
			switch now := listed[f.Path]; {
			case c.Current[f.Path] || c.Stale[f.Path]:
			case now == nil && incomplete[f.Path]:
				c.Stale[f.Path], c.Lost = true, append(c.Lost, f.Path)
			case now == nil:
				unlisted[f.Path] = f
			case r.Rescore || incomplete[f.Path] || !f.Is(*now):
				c.Stale[f.Path] = true
			default:
				c.Current[f.Path] = true
				if !alike[p.Run] {
					c.Outdated++
				}
			}
		}
	}
	if err := c.findMoved(ctx, unlisted, r.Files); err != nil {
		return c, err
	}
	return c, c.findGone(ctx, unlisted, r)
}

func (l *Ledger) filesWithLostParts(ctx context.Context, sink table.Sink) (map[Path]bool, error) {
	lost, err := sink.Lost(ctx, l.Receipts())
	names, files := map[string]bool{}, map[Path]bool{}
	for _, p := range lost {
		names[p.Name] = true
	}
	for _, p := range l.Parts {
		for i := 0; names[p.Name] && i < len(p.Files); i++ {
			files[p.Files[i].Path] = true
		}
	}
	return files, err
}

// findMoved marks as stale the files that are back under another path, as when
// the data's folder is renamed. Their rows would otherwise be there twice.
func (c *Changes) findMoved(ctx context.Context, unlisted map[Path]File, files []storage.File) error {
	type likeness struct {
		name           string
		size, modified int64
	}
	if len(unlisted) == 0 {
		return nil
	}
	arrived := map[likeness]bool{}
	for _, f := range files {
		if !c.Current[Path(f.Path)] {
			arrived[likeness{storage.Base(f.Path), f.Size, f.ModTime.UnixNano()}] = true
		}
	}
	for path, f := range unlisted {
		if !arrived[likeness{storage.Base(string(path)), f.Size, f.Modified.UnixNano()}] {
			continue
		}
		if _, err := storage.Stat(ctx, string(path)); errors.Is(err, fs.ErrNotExist) {
			c.Stale[path] = true
			delete(unlisted, path)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// findGone looks only below the root: other days' data is none of this run's business.
func (c *Changes) findGone(ctx context.Context, unlisted map[Path]File, r Request) error {
	var present map[Path]bool
	prefix := strings.TrimSuffix(storage.Join(r.Root, "x"), "x")
	for path := range unlisted {
		if r.Root == "" || !strings.HasPrefix(string(path), prefix) {
			continue
		}
		if present == nil {
			files, err := storage.List(ctx, r.Root)
			if err != nil {
				return err
			}
			present = make(map[Path]bool, len(files))
			for _, f := range files {
				present[Path(f.Path)] = true
			}
		}
		switch {
		case present[path]:
		case r.Prune:
			c.Stale[path] = true
		default:
			c.Gone = append(c.Gone, path)
		}
	}
	return nil
}

// Keeps reports whether any of l's scores outlast the changes.
func (l *Ledger) Keeps(c Changes) bool {
	for _, p := range l.Parts {
		for _, f := range p.Files {
			if !c.Stale[f.Path] {
				return true
			}
		}
	}
	return false
}

// Drop takes the stale files out of l. A part that they share with others is
// copied without them. Nothing is deleted, so the ledger in the folder holds
// until l is written.
func (l *Ledger) Drop(ctx context.Context, sink table.Sink, c Changes) (rows int64, err error) {
	var parts []Part
	for _, p := range l.Parts {
		rest, kept := Part{Name: p.Name, Run: p.Run}, map[int64]bool{}
		for _, f := range p.Files {
			if c.Stale[f.Path] {
				rows += f.Rows
			} else {
				rest.Files, kept[f.Rank] = append(rest.Files, f), true
			}
		}
		if len(rest.Files) == 0 {
			continue
		}
		if len(rest.Files) < len(p.Files) {
			copied, err := sink.Filter(ctx, p.Receipt(), func(file int64) bool { return kept[file] })
			if err != nil {
				return 0, err
			}
			rest.Name = copied.Name
		}
		parts = append(parts, rest)
	}
	l.Parts = parts
	return rows, nil
}
