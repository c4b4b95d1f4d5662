package storage

import (
	"context"
	"fmt"
	"io/fs"
	pathpkg "path"
	"strings"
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
	var l Listing
	if err := l.match(ctx, pattern); err != nil {
		return Listing{}, failed("read", pattern, err)
	}
	l.sort()
	return l, nil
}

func (l *Listing) match(ctx context.Context, pattern string) error {
	s, err := storeOf(pattern)
	if err != nil {
		return err
	}
	lack := "the folder holds no files (names that start with . or _ are skipped)"
	e, err := s.stat(ctx, pattern)
	if isAbsent(err) && isGlob(parse(pattern).path) {
		err, lack = glob(ctx, s, pattern, l.add), "no file matches the pattern"
	} else if err == nil {
		err = expand(ctx, s, e, nil, l.add)
	}
	if err == nil && l.Len() == 0 {
		return explain(fs.ErrNotExist, "%s", lack)
	}
	return err
}

func glob(ctx context.Context, s store, pattern string, visit func(File)) error {
	dir, parts := pattern, []string(nil)
	for isGlob(parse(dir).path) {
		// A folder may have brackets in its name: keep the longest prefix that exists.
		if _, err := s.stat(ctx, dir); err == nil {
			break
		}
		if _, err := pathpkg.Match(Base(dir), ""); err != nil {
			return fmt.Errorf("no such file, and %q is not a valid pattern", Base(dir))
		}
		dir, parts = Dir(dir), append([]string{Base(dir)}, parts...)
	}
	return expand(ctx, s, entry{File{Path: dir}, true}, parts, visit)
}

// expand visits the files that parts, one for each level, name below at.
func expand(ctx context.Context, s store, at entry, parts []string, visit func(File)) error {
	switch {
	case len(parts) == 0 && at.folder:
		return s.walk(ctx, at.Path, isHidden, visit)
	case len(parts) == 0:
		visit(at.File)
		return nil
	case !at.folder:
		return nil
	case parts[0] == "**":
		return expandAnyDepth(ctx, s, at.Path, parts, visit)
	}
	var below error
	err := s.children(ctx, at.Path, func(child entry) error {
		if nameMatches(parts[0], Base(child.Path)) {
			below = expand(ctx, s, child, parts[1:], visit)
		}
		return below
	})
	if below != nil || isAbsent(err) {
		return below
	}
	return failed("list", at.Path, err)
}

// expandAnyDepth filters one walk, which is safe from loops of links and is
// one request on an object store.
func expandAnyDepth(ctx context.Context, s store, dir string, parts []string, visit func(File)) error {
	err := s.walk(ctx, dir, isHidden, func(f File) {
		var names []string
		for p := f.Path; p != Join(dir); p = Dir(p) {
			names = append([]string{Base(p)}, names...)
		}
		if namesMatch(parts, names) {
			visit(f)
		}
	})
	if isAbsent(err) {
		return nil
	}
	return err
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

// isHidden reports whether name is one that desktops, Hadoop and Spark leave
// beside data. As in Spark, a partition folder such as _day=3 is data.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "._COPYING_") ||
		strings.HasSuffix(name, "_$folder$") ||
		name == "report.html" || // what gradbeam report adds to a folder of predictions
		strings.EqualFold(name, "Thumbs.db") ||
		strings.EqualFold(name, "desktop.ini")
}
