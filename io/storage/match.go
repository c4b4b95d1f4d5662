package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	pathpkg "path"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
)

// Match returns the files that a user's pattern names, sorted by path. The
// pattern is a file, a folder (all below it, following links) or a glob, in
// the syntax of [path.Match] with "**" for any depth of folders. A path
// that exists is never read as a glob.
//
// Hidden files and folders, such as _SUCCESS, .DS_Store and Thumbs.db, are
// skipped unless the pattern spells out how their name starts. Finding
// nothing is an error that wraps [fs.ErrNotExist].
func Match(ctx context.Context, pattern string) (Listing, error) {
	files, _, err := MatchNoting(ctx, pattern, func(string) bool { return false })
	return files, err
}

// MatchNoting is [Match]. It also shows notable each name that it passes, hidden
// or not, and returns the sorted paths of those that it accepts.
func MatchNoting(ctx context.Context, pattern string, notable func(name string) bool) (files Listing, noted []string, err error) {
	m := matcher{notable: notable, noted: map[string]bool{}}
	if err := m.match(ctx, pattern); err != nil {
		return Listing{}, nil, failed("read", pattern, err)
	}
	return m.files.sorted(), slices.Sorted(maps.Keys(m.noted)), nil
}

// HasChild reports whether wanted accepts the name of anything that lies directly in dir.
func HasChild(ctx context.Context, dir string, wanted func(name string) bool) (bool, error) {
	s, err := storeOf(dir)
	if err == nil {
		err = s.children(ctx, dir, func(child entry) error {
			if wanted(Base(child.Path)) {
				return fs.SkipAll
			}
			return nil
		})
	}
	if errors.Is(err, fs.SkipAll) {
		return true, nil
	}
	return false, failed("list", dir, err)
}

func init() { bridge.Covers = covers }

// covers reports whether [Match] would find a file by a pattern. Both are relative to one folder, with forward slashes.
func covers(pattern, file string) bool {
	if pattern == "" || strings.HasPrefix(file+"/", pattern+"/") {
		return true
	}
	return isGlob(pattern) && namesMatch(strings.Split(pattern, "/"), strings.Split(file, "/"))
}

type matcher struct {
	store   store
	files   lister
	notable func(name string) bool
	noted   map[string]bool
}

func (m *matcher) match(ctx context.Context, pattern string) (err error) {
	if m.store, err = storeOf(pattern); err != nil {
		return err
	}
	lack := "the folder holds no files (names that start with . or _ are skipped)"
	e, err := m.store.stat(ctx, pattern)
	if isAbsent(err) && isGlob(parse(pattern).path) {
		err, lack = m.glob(ctx, pattern), "no file matches the pattern"
	} else if err == nil {
		err = m.expand(ctx, e, nil)
	}
	if err == nil && m.files.Len() == 0 {
		return explain(fs.ErrNotExist, "%s", lack)
	}
	return err
}

func (m *matcher) glob(ctx context.Context, pattern string) error {
	dir, parts := pattern, []string(nil)
	for isGlob(parse(dir).path) {
		// A folder may have brackets in its name: keep the longest prefix that exists.
		if _, err := m.store.stat(ctx, dir); err == nil {
			break
		}
		if _, err := pathpkg.Match(Base(dir), ""); err != nil {
			return fmt.Errorf("no such file, and %q is not a valid pattern", Base(dir))
		}
		dir, parts = Dir(dir), append([]string{Base(dir)}, parts...)
	}
	return m.expand(ctx, entry{File{Path: dir}, true}, parts)
}

// expand adds the files that parts, one for each level, name below at.
func (m *matcher) expand(ctx context.Context, at entry, parts []string) error {
	switch {
	case len(parts) == 0 && at.folder:
		return m.walk(ctx, at.Path, nil)
	case len(parts) == 0:
		m.files.add(at.File)
		return nil
	case !at.folder:
		return nil
	case parts[0] == "**": // one walk is safe from loops of links, and is one request on an object store
		if err := m.walk(ctx, at.Path, parts); !isAbsent(err) {
			return err
		}
		return nil
	}
	var below error
	err := m.store.children(ctx, at.Path, func(child entry) error {
		if m.notable(Base(child.Path)) {
			m.noted[child.Path] = true
		}
		if nameMatches(parts[0], Base(child.Path)) {
			below = m.expand(ctx, child, parts[1:])
		}
		return below
	})
	if below != nil || isAbsent(err) {
		return below
	}
	return failed("list", at.Path, err)
}

// walk adds the files below dir that parts match. It enters a hidden folder only to learn the path of a notable one.
func (m *matcher) walk(ctx context.Context, dir string, parts []string) error {
	dir = Join(dir)
	skip := func(name string) bool { return !m.notable(name) && isHidden(name) }
	return m.store.walk(ctx, dir, skip, func(f File) {
		rest, _ := Below(f.Path, dir)
		names := strings.Split(rest, "/")
		for i, name := range names {
			if m.notable(name) {
				m.noted[Join(dir, names[:i+1]...)] = true
			}
		}
		if !slices.ContainsFunc(names, isHidden) && namesMatch(parts, names) {
			m.files.add(f)
		}
	})
}

// namesMatch reports whether parts match a file's names or those of a folder above it.
func namesMatch(parts, names []string) bool {
	switch {
	case len(parts) == 0:
		return true
	case len(names) == 0:
		return false
	case parts[0] == "**":
		return namesMatch(parts[1:], names) || namesMatch(parts, names[1:])
	}
	return nameMatches(parts[0], names[0]) && namesMatch(parts[1:], names[1:])
}

func nameMatches(part, name string) bool {
	ok, _ := pathpkg.Match(part, name) // glob has checked the syntax
	return ok && (!isHidden(name) || isHidden(part))
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// Cameras start a photo's name with _ if its colours are Adobe RGB.
var photo = regexp.MustCompile(`(?i)\.(jpe?g|jfif|png|gif|webp|tiff?|bmp)$`)

// isHidden reports whether name is one that desktops, Hadoop and Spark leave
// beside data. As in Spark, a partition folder such as _day=3 is data.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=") && !photo.MatchString(name) ||
		strings.HasSuffix(name, "._COPYING_") ||
		strings.HasSuffix(name, "_$folder$") ||
		name == "report.html" || // what gradbeam report adds to a folder of predictions
		strings.EqualFold(name, "Thumbs.db") ||
		strings.EqualFold(name, "desktop.ini")
}
