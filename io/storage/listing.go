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

// A Listing holds files in the order of their paths, in about 40 bytes each plus
// their names. It never changes once made, and its zero value is empty.
type Listing struct {
	folders []string // each with its last separator
	// pages have each file's record: its folder, its name and its numbers, all as short as they can be.
	// A full page stays where it is, so a growing listing leaves little garbage.
	pages [][]byte
	files []place
}

const pageBytes = 64 << 10

// A place is where a record begins. It has no pointers, so the collector does not scan a long listing.
type place struct{ page, offset uint32 }

// Len counts the files.
func (l Listing) Len() int { return len(l.files) }

// At returns the file at position i.
func (l Listing) At(i int) File {
	folder, name, rest := l.record(l.files[i])
	next := func() uint64 {
		number, width := binary.Uvarint(rest)
		rest = rest[width:]
		return number
	}
	return File{
		Path: l.folders[folder] + string(name),
		Size: int64(next()), ModTime: time.Unix(int64(next()), int64(next())), Stamp: int64(next()), ID: next(), Access: uint32(next()),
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
	return slices.BinarySearchFunc(l.files, []byte(path), func(at place, path []byte) int {
		folder, name, _ := l.record(at)
		buffer = l.appendPath(buffer[:0], folder, name)
		return bytes.Compare(buffer, path)
	})
}

// Without returns a listing of the files that drop does not accept.
func (l Listing) Without(drop func(File) bool) Listing {
	rest := Listing{folders: l.folders, pages: l.pages}
	for i, f := range l.All() {
		if !drop(f) {
			rest.files = append(rest.files, l.files[i])
		}
	}
	return rest
}

func (l Listing) record(at place) (folder uint64, name, numbers []byte) {
	record := l.pages[at.page][at.offset:]
	folder, width := binary.Uvarint(record)
	record = record[width:]
	length, width := binary.Uvarint(record)
	record = record[width:]
	return folder, record[:length], record[length:]
}

func (l Listing) appendPath(buffer []byte, folder uint64, name []byte) []byte {
	return append(append(buffer, l.folders[folder]...), name...)
}

func init() { bridge.ListingWith, bridge.ListingOf = Listing.with, listingOf }

// listingOf holds the files that fill adds.
func listingOf(fill func(add func(File)) error) (Listing, error) {
	var l lister
	err := fill(l.add)
	return l.sorted(), err
}

// with returns a listing that also has those of files whose paths l lacks.
func (l Listing) with(files ...File) Listing {
	more := lister{Listing: Listing{slices.Clip(l.folders), append(slices.Clip(l.pages), nil), slices.Clip(l.files)}}
	for _, f := range files {
		if _, found := l.Find(f.Path); !found {
			more.add(f)
		}
	}
	if more.Len() == l.Len() {
		return l
	}
	return more.sorted()
}

// A lister makes a listing from files that come in any order.
type lister struct {
	Listing
	folderAt map[string]uint64
	scratch  []byte
}

func (l *lister) add(f File) {
	cut := strings.LastIndexAny(f.Path, `/\`) + 1
	record := binary.AppendUvarint(l.scratch[:0], l.folder(f.Path[:cut]))
	record = append(binary.AppendUvarint(record, uint64(len(f.Path)-cut)), f.Path[cut:]...)
	for _, number := range []int64{f.Size, f.ModTime.Unix(), int64(f.ModTime.Nanosecond()), f.Stamp, int64(f.ID), int64(f.Access)} {
		record = binary.AppendUvarint(record, uint64(number))
	}
	l.scratch = record

	if len(l.pages) == 0 || len(l.pages[len(l.pages)-1])+len(record) > pageBytes {
		l.pages = append(l.pages, make([]byte, 0, min(len(l.pages), 1)*pageBytes)) // most listings are short
	}
	last := len(l.pages) - 1
	l.files = append(l.files, place{uint32(last), uint32(len(l.pages[last]))})
	l.pages[last] = append(l.pages[last], record...)
}

func (l *lister) folder(path string) uint64 {
	at, known := l.folderAt[path]
	if !known {
		if l.folderAt == nil {
			l.folderAt = map[string]uint64{}
		}
		at, path = uint64(len(l.folders)), strings.Clone(path)
		l.folders, l.folderAt[path] = append(l.folders, path), at
	}
	return at
}

// sorted orders the files by path and drops repeats.
func (l *lister) sorted() Listing {
	var left, right []byte
	compare := func(a, b place) int {
		folderA, nameA, _ := l.record(a)
		folderB, nameB, _ := l.record(b)
		if folderA == folderB {
			return bytes.Compare(nameA, nameB)
		}
		left, right = l.appendPath(left[:0], folderA, nameA), l.appendPath(right[:0], folderB, nameB)
		return bytes.Compare(left, right)
	}
	slices.SortFunc(l.files, compare)
	l.files = slices.CompactFunc(l.files, func(a, b place) bool { return compare(a, b) == 0 })
	return l.Listing
}
