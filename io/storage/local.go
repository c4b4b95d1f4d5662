package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// localStore is this machine's file system.
type localStore struct{}

var errSpecial = errors.New("it is a pipe or a device, not a file (use an ordinary file)")

// localName returns the operating system's name for a plain or file:// path.
// What stands in the host's place, as in file://data/x.csv, starts a relative path.
func localName(path string) string {
	l := parse(path)
	switch {
	case l.root == "":
		return path
	case l.host == "" || l.host == "localhost":
		return filepath.FromSlash(l.path)
	}
	return filepath.Join(l.host, l.path)
}

func (localStore) stat(_ context.Context, path string) (entry, error) {
	info, err := os.Stat(localName(path))
	if err != nil {
		return entry{}, err
	}
	if isSpecial(info) {
		return entry{}, errSpecial
	}
	return entryOf(path, info), nil
}

func isSpecial(info fs.FileInfo) bool { return !info.IsDir() && !info.Mode().IsRegular() }

func (localStore) children(_ context.Context, dir string) ([]entry, error) {
	found, err := os.ReadDir(localName(dir))
	if err != nil {
		return nil, err
	}
	children := make([]entry, 0, len(found))
	for _, child := range found {
		path := Join(dir, child.Name())
		info, err := os.Stat(localName(path))
		if err != nil {
			// List a broken link, so that reading it fails. Skipping it would lose data silently.
			info, err = child.Info()
		} else if isSpecial(info) {
			continue
		}
		if err == nil {
			children = append(children, entryOf(path, info))
		} else if !isAbsent(err) { // it may have been removed meanwhile
			return nil, failed("read", path, err)
		}
	}
	return children, nil
}

func (s localStore) walk(ctx context.Context, dir string, skip func(string) bool) ([]File, error) {
	return s.walkBelow(ctx, dir, skip, nil)
}

// walkBelow follows links, except those that lead back to a folder in above.
func (s localStore) walkBelow(ctx context.Context, dir string, skip func(string) bool, above []fs.FileInfo) ([]File, error) {
	info, err := os.Stat(localName(dir))
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil, nil
	}
	return walkChildren(ctx, s, dir, skip, func(folder string) ([]File, error) {
		return s.walkBelow(ctx, folder, skip, append(above, info))
	})
}

// walkChildren is one level of a walk, for stores that have real folders.
func walkChildren(ctx context.Context, s store, dir string, skip func(string) bool, descend func(string) ([]File, error)) ([]File, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	children, err := s.children(ctx, dir)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, child := range children {
		switch {
		case skip(Base(child.Path)):
		case child.folder:
			below, err := descend(child.Path)
			if err != nil && !isAbsent(err) { // it may have been removed meanwhile
				return nil, failed("list", child.Path, err)
			}
			files = append(files, below...)
		default:
			files = append(files, child.File)
		}
	}
	return files, nil
}

type localReader struct {
	*os.File
	size int64
}

func (r localReader) Size() int64 { return r.size }

func (s localStore) open(ctx context.Context, path string) (Reader, error) {
	// Look first, because opening a pipe blocks.
	if e, err := s.stat(ctx, path); err != nil {
		return nil, err
	} else if e.folder {
		return nil, ErrFolder
	}
	f, err := os.Open(localName(path))
	if err != nil {
		return nil, err
	}
	info, err := f.Stat() // the file may have been replaced since the first look
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return localReader{f, info.Size()}, nil
}

func (localStore) remove(_ context.Context, path string) error {
	err := os.Remove(localName(path))
	if errors.Is(err, fs.ErrExist) { // the folder is not empty
		return nil
	}
	return err
}

func (localStore) removeAll(_ context.Context, dir string) error {
	return os.RemoveAll(localName(dir))
}
