package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
	"github.com/gradbeam/gradbeam/io/storage"
)

func (s output) Resolve(ctx context.Context) (format string, err error) {
	t, err := s.target()
	if err != nil {
		return "", err
	}
	if !t.single {
		return t.format.Name, t.checkFolder(ctx)
	}
	if _, err := storage.Stat(ctx, t.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; choose another name for the output", err)
	}
	return t.format.Name, nil
}

func (s output) Prepare(ctx context.Context) error {
	if _, err := s.Resolve(ctx); err != nil {
		return err
	}
	t, err := s.target()
	if err == nil && t.single {
		err = t.removeScratch(ctx)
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

func (t target) checkFolder(ctx context.Context) error {
	if _, err := storage.Stat(ctx, t.dir); err == nil {
		return fmt.Errorf("%s is a file; name a folder, or a file that ends in .%s", t.Path, strings.Join(formatNames(canWrite), " or ."))
	}
	files, err := storage.List(ctx, t.dir)
	holdsParts := t.partFolders(files)
	for _, f := range files {
		if name := storage.Base(f.Path); holdsParts(storage.Dir(f.Path)) && strings.HasPrefix(name, "part-") && !ownPart.MatchString(name) {
			return fmt.Errorf("%s holds another program's output (%s); choose another folder", t.Path, name)
		}
	}
	return err
}

func (s output) Discard(ctx context.Context, keep ...part) error {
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
	kept := map[string]bool{}
	for _, p := range keep {
		for _, path := range t.filesOf(p.Name, p.Summary) {
			kept[path] = true
		}
	}
	if err := t.removeStrays(ctx, kept); err != nil {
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
	rejects, thinned := storage.Join(t.dir, rejectsName), map[string]bool{}
	holdsParts := t.partFolders(files)
	for _, f := range files {
		dir := storage.Dir(f.Path)
		ours := ownPart.MatchString(storage.Base(f.Path)) || scratch.IsTemporary(f.Path)
		if !ours || keep[f.Path] || dir != rejects && !holdsParts(dir) {
			continue
		}
		if err := storage.Remove(ctx, f.Path); err != nil {
			return err
		}
		for ; dir != t.dir; dir = storage.Dir(dir) {
			thinned[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(thinned))) { // the deepest first
		if err := removeEmptyFolder(ctx, dir); err != nil {
			return err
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
		for _, f := range files.All() {
			if !scratch.IsTemporary(f.Path) {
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
