package storage

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
)

// A Listing holds files in the order of their paths, in about 60 bytes each plus
// their names. It never changes once made, and its zero value is empty.
type Listing struct {
	folders []string // each with its last separator
	names   []byte   // each after its length
	files   []listed
}

// listed has no pointers, so the collector does not scan a long listing.
type listed struct {
	size, seconds, stamp int64
	id                   uint64
	access               uint32
	name                 int // its offset in names
	folder, nanos        uint32
}

// Len counts the files.
func (l Listing) Len() int { return len(l.files) }

// At returns the file at position i.
func (l Listing) At(i int) File {
	f := l.files[i]
	return File{
		Path: l.folders[f.folder] + string(l.nameOf(f)),
		Size: f.size, ModTime: time.Unix(f.seconds, int64(f.nanos)), Stamp: f.stamp, ID: f.id, Access: f.access,
	}
}

// All ranges over the files and their positions.
func (l Listing) All() iter.Seq2[int, File] {
	return func(yield func(int, File) bool) {
		for i := 0; i < l.Len() && yield(i, l.At(i)); i++ {
		}
	}
}

// Find returns the position of the file with exactly this path.
func (l Listing) Find(path string) (i int, found bool) {
	var buffer []byte
	return slices.BinarySearchFunc(l.files, []byte(path), func(f listed, path []byte) int {
		buffer = l.appendPath(buffer[:0], f)
		return bytes.Compare(buffer, path)
	})
}

func init() { bridge.ListingWith, bridge.ListingOf = Listing.with, listingOf }

// listingOf holds the files that fill adds.
func listingOf(fill func(add func(File)) error) (l Listing, err error) {
	err = fill(l.add)
	l.sort()
	return l, err
}

// with returns a listing that also has those of files whose paths l lacks.
func (l Listing) with(files ...File) Listing {
	more := Listing{slices.Clip(l.folders), slices.Clip(l.names), slices.Clip(l.files)}
	for _, f := range files {
		if _, found := l.Find(f.Path); !found {
			more.add(f)
		}
	}
	if more.Len() > l.Len() {
		more.sort()
	}
	return more
}

// Without returns a listing of the files that drop does not accept.
func (l Listing) Without(drop func(File) bool) Listing {
	rest := Listing{folders: l.folders, names: l.names}
	for i, f := range l.All() {
		if !drop(f) {
			rest.files = append(rest.files, l.files[i])
		}
	}
	return rest
}

func (l Listing) nameOf(f listed) []byte {
	length, width := binary.Uvarint(l.names[f.name:])
	return l.names[f.name+width:][:length]
}

func (l Listing) appendPath(buffer []byte, f listed) []byte {
	return append(append(buffer, l.folders[f.folder]...), l.nameOf(f)...)
}

func (l *Listing) add(f File) {
	cut := strings.LastIndexAny(f.Path, `/\`) + 1
	folder, name := f.Path[:cut], f.Path[cut:]
	if len(l.folders) == 0 || l.folders[len(l.folders)-1] != folder {
		l.folders = append(l.folders, strings.Clone(folder))
	}
	l.files = append(l.files, listed{
		size: f.Size, seconds: f.ModTime.Unix(), nanos: uint32(f.ModTime.Nanosecond()), stamp: f.Stamp, id: f.ID, access: f.Access,
		folder: uint32(len(l.folders) - 1), name: len(l.names),
	})
	l.names = append(binary.AppendUvarint(l.names, uint64(len(name))), name...)
}

// sort orders the files by path and drops repeats.
func (l *Listing) sort() {
	var left, right []byte
	compare := func(a, b listed) int {
		if a.folder == b.folder {
			return bytes.Compare(l.nameOf(a), l.nameOf(b))
		}
		left, right = l.appendPath(left[:0], a), l.appendPath(right[:0], b)
		return bytes.Compare(left, right)
	}
	slices.SortFunc(l.files, compare)
	l.files = slices.CompactFunc(l.files, func(a, b listed) bool { return compare(a, b) == 0 })
}
