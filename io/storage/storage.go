// Package storage reads and writes files on local disks, Google Cloud Storage,
// S3 and HDFS, with the same behaviour on each.
//
// A path is a local path, file:///PATH, gs://BUCKET/OBJECT, s3://BUCKET/KEY or
// hdfs://NAMENODE/PATH. It is taken literally: nothing in it is URL-decoded.
//
// Every write is atomic, so readers see the old file or the whole new one.
// Errors name the path, and wrap [fs.ErrNotExist], [fs.ErrExist] or
// [fs.ErrPermission] where one of them is the cause.
//
// # What is promised
//
// What tells files, versions and paths apart ([Checksum], [CheckUnchanged], [File.Is],
// [File.SameVersion] and the fields that they read, [Real], [Below], [Within]), and
// [HasChild], [MatchNoting] and [Listing.Without], are exported only for gradbeam's
// own packages, and may change in any release.
package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// stores maps each scheme to its store. A plain path has the scheme "file".
var stores = map[string]store{
	"file": localStore{},
	"gs":   gcsStore{},
	"hdfs": hdfsStore{},
	"s3":   s3Store{},
	"s3a":  s3Store{}, // Hadoop's name for it
}

// A store is one kind of file system. It is given whole paths, scheme
// included, and returns bare causes: the exported functions add the path.
type store interface {
	stat(ctx context.Context, path string) (entry, error)
	// children visits what lies directly in dir, in any order, until visit fails.
	children(ctx context.Context, dir string, visit func(entry) error) error
	// walk visits the files below dir, in any order. It leaves out files and
	// folders whose names skip accepts.
	walk(ctx context.Context, dir string, skip func(name string) bool, visit func(File)) error
	open(ctx context.Context, path string) (Reader, error)
	checksum(ctx context.Context, path string) (Checksum, error)
	create(ctx context.Context, path string, mode createMode) (Writer, error)
	// remove deletes a file or an empty folder, and leaves a full folder alone.
	remove(ctx context.Context, path string) error
	removeAll(ctx context.Context, dir string) error
}

// File describes a stored file.
type File struct {
	Path string
	Size int64
	// ModTime is when the content was written, unless somebody has set it since.
	ModTime time.Time
	// Stamp is the store's own mark of a version, which nobody can set. It changes
	// whenever the content does, and may change at other times.
	Stamp int64
	// ID is equal for all paths to one local file, on one machine. Other stores leave it 0.
	ID uint64
	// Access is a hash of a local file's owner, mode and links, which move its stamp too.
	Access uint32
}

// An entry is a file or a folder.
type entry struct {
	File
	folder bool
}

func storeOf(path string) (store, error) {
	if path == "" {
		return nil, errors.New("the path is empty")
	}
	scheme := parse(path).scheme
	if s, ok := stores[scheme]; ok {
		return s, nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(stores)), "://, ")
	return nil, fmt.Errorf("%s:// is not supported (use a local path or one of %s://)", scheme, known)
}

// Stat describes the file at path. A folder is an error that wraps [ErrFolder].
func Stat(ctx context.Context, path string) (File, error) {
	s, err := storeOf(path)
	if err != nil {
		return File{}, failed("read", path, err)
	}
	e, err := s.stat(ctx, path)
	if err != nil {
		return File{}, failed("read", path, err)
	}
	if e.folder {
		return File{}, failed("read", path, ErrFolder)
	}
	return e.File, nil
}

// List returns every file below dir, hidden and temporary ones too, sorted by
// path. A missing folder is empty.
func List(ctx context.Context, dir string) ([]File, error) {
	var files []File
	if err := Walk(ctx, dir, func(f File) { files = append(files, f) }); err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), nil
}

// Walk visits the files that [List] returns, in any order, without holding them all.
func Walk(ctx context.Context, dir string, visit func(File)) error {
	s, err := storeOf(dir)
	if err == nil {
		err = s.walk(ctx, dir, func(string) bool { return false }, visit)
	}
	if isAbsent(err) {
		return nil
	}
	return failed("list", dir, err)
}

// Remove deletes a file or an empty folder. It is no error if nothing is
// there, or if the folder still holds files, which then stay.
func Remove(ctx context.Context, path string) error {
	s, err := storeOf(path)
	if err == nil {
		err = s.remove(ctx, path)
	}
	if isAbsent(err) {
		return nil
	}
	return failed("remove", path, err)
}

// RemoveAll deletes dir and all below it. It is no error if nothing is there.
// It does not follow links, and refuses a store's root.
func RemoveAll(ctx context.Context, dir string) error {
	s, err := storeOf(dir)
	if err != nil {
		return failed("remove", dir, err)
	}
	if Dir(Join(dir)) == Join(dir) {
		return failed("remove", dir, errors.New("it is a root or the current folder"))
	}
	if err := s.removeAll(ctx, dir); !isAbsent(err) {
		return failed("remove", dir, err)
	}
	return nil
}
