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
func Match(ctx context.Context, pattern string) ([]File, error) {
	files, err := match(ctx, pattern)
	if err != nil {
		return nil, failed("read", pattern, err)
	}
	return sorted(files), nil
}

func match(ctx context.Context, pattern string) ([]File, error) {
	s, err := storeOf(pattern)
	if err != nil {
		return nil, err
	}
	e, err := s.stat(ctx, pattern)
	if isAbsent(err) && isGlob(parse(pattern).path) {
		return glob(ctx, s, pattern)
	}
	if err != nil {
		return nil, err
	}
	files, err := filesOf(ctx, s, e)
	if err == nil && len(files) == 0 {
		err = explain(fs.ErrNotExist, "the folder holds no files (names that start with . or _ are skipped)")
	}
	return files, err
}

func filesOf(ctx context.Context, s store, e entry) ([]File, error) {
	if e.folder {
		return s.walk(ctx, e.Path, isHidden)
	}
	return []File{e.File}, nil
}

func glob(ctx context.Context, s store, pattern string) ([]File, error) {
	dir, parts := pattern, []string(nil)
	for isGlob(parse(dir).path) {
		// A folder may have brackets in its name: keep the longest prefix that exists.
		if _, err := s.stat(ctx, dir); err == nil {
			break
		}
		if _, err := pathpkg.Match(Base(dir), ""); err != nil {
			return nil, fmt.Errorf("no such file, and %q is not a valid pattern", Base(dir))
		}
		dir, parts = Dir(dir), append([]string{Base(dir)}, parts...)
	}
	files, err := expand(ctx, s, entry{File{Path: dir}, true}, parts)
	if err == nil && len(files) == 0 {
		err = explain(fs.ErrNotExist, "no file matches the pattern")
	}
	return files, err
}

// expand returns the files that parts, one for each level, name below at.
func expand(ctx context.Context, s store, at entry, parts []string) ([]File, error) {
	switch {
	case len(parts) == 0:
		return filesOf(ctx, s, at)
	case !at.folder:
		return nil, nil
	case parts[0] == "**":
		return expandAnyDepth(ctx, s, at.Path, parts[1:])
	}
	children, err := s.children(ctx, at.Path)
	if err != nil && !isAbsent(err) {
		return nil, failed("list", at.Path, err)
	}
	var files []File
	for _, child := range children {
		if !nameMatches(parts[0], Base(child.Path)) {
			continue
		}
		more, err := expand(ctx, s, child, parts[1:])
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// expandAnyDepth filters one walk, which is safe from loops of links and is
// one request on an object store.
func expandAnyDepth(ctx context.Context, s store, dir string, parts []string) ([]File, error) {
	all, err := s.walk(ctx, dir, isHidden)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	var files []File
	for _, f := range all {
		var names []string
		for p := f.Path; p != Join(dir); p = Dir(p) {
			names = append([]string{Base(p)}, names...)
		}
		if namesMatch(append([]string{"**"}, parts...), names) {
			files = append(files, f)
		}
	}
	return files, nil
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
		strings.EqualFold(name, "Thumbs.db") ||
		strings.EqualFold(name, "desktop.ini")
}
