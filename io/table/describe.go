package table

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/suggest"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	detectBytes = 4096 // of each file that is probed for its format
	detectFiles = 8    // unrecognised files after which detection gives up
)

// A Description says what a source holds.
type Description struct {
	Format string
	Files  []storage.File // all on which the rows depend
	Schema *arrow.Schema
	Notes  []string // what was detected, for people
}

// Describe lists a source and reads just enough to know its columns. Call it
// before a job, to fail early on input that is missing or cannot be read.
func Describe(ctx context.Context, src Source) (Description, error) {
	d, _, err := survey(ctx, src)
	return d, err
}

func survey(ctx context.Context, src Source) (Description, Plan, error) {
	files, err := storage.Match(ctx, src.Path)
	if err != nil {
		return Description{}, Plan{}, err
	}
	pieces := make([]Piece, len(files))
	for i, f := range files {
		pieces[i] = Piece{Path: f.Path, Rank: int64(i), Size: f.Size, Folders: foldersBelow(src.Path, f.Path)}
	}
	format, err := formatOf(ctx, src, pieces)
	if err != nil {
		return Description{}, Plan{}, err
	}
	plan, err := format.Plan(ctx, src, pieces)
	if err != nil {
		return Description{}, Plan{}, err
	}
	d := Description{Format: format.Name, Files: append(files, plan.Beside...), Schema: plan.Schema, Notes: plan.Notes}
	d.addPartitions(plan.Files)
	return d, plan, nil
}

// foldersBelow returns the folders of file that pattern does not spell out.
func foldersBelow(pattern, file string) []string {
	split := func(p string) []string { return strings.Split(filepath.ToSlash(storage.Join(p)), "/") }
	fixed, folders := split(pattern), split(file)
	folders = folders[:len(folders)-1]
	for len(fixed) > 0 && len(folders) > 0 && fixed[0] == folders[0] {
		fixed, folders = fixed[1:], folders[1:]
	}
	return folders
}

func formatOf(ctx context.Context, src Source, files []Piece) (format Format, err error) {
	if src.Format == "" {
		format, err = detect(ctx, src, files)
	} else {
		format, err = lookup(src.Format, canRead)
	}
	if err != nil {
		return Format{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(src.Options)) {
		if !slices.Contains(format.Options, key) {
			return Format{}, fmt.Errorf("%s: the %s format has no option %q%s", src.Path, format.Name, key, suggest.Hint(key, format.Options))
		}
	}
	return format, nil
}

// detect asks the formats about the first few files of the commonest kind, so
// that neither a README nor a broken file decides for a whole folder.
func detect(ctx context.Context, src Source, files []Piece) (Format, error) {
	var unknown error
	tried := 0
	for _, f := range commonestKind(files) {
		head, err := stream.Head(ctx, f.Path, detectBytes)
		if err != nil {
			return Format{}, err
		}
		if len(head) == 0 {
			continue
		}
		if format, ok := recognise(head); ok {
			return format, nil
		}
		if unknown == nil {
			unknown = unknownFormat(f.Path, head)
		}
		if tried++; tried == detectFiles {
			break
		}
	}
	if unknown == nil {
		return Format{}, fmt.Errorf("%s is empty", src.Path)
	}
	return Format{}, unknown
}

// commonestKind returns the files with the commonest extension, or if two are
// as common, with the one that holds more bytes.
func commonestKind(files []Piece) []Piece {
	kind := func(f Piece) string { return strings.ToLower(path.Ext(storage.Base(f.Path))) }
	count, size := map[string]int{}, map[string]int64{}
	best := ""
	for _, f := range files {
		if f.Size == 0 {
			continue
		}
		k := kind(f)
		count[k]++
		size[k] += f.Size
		if count[k] > count[best] || count[k] == count[best] && size[k] > size[best] {
			best = k
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(f Piece) bool { return kind(f) != best })
}

func recognise(head []byte) (Format, bool) {
	if foreignKind(head) != "" {
		return Format{}, false
	}
	for _, fallback := range []bool{false, true} {
		for _, name := range formatNames(canRead) {
			if f := formats[name]; f.Fallback == fallback && f.Detect(head) {
				return f, true
			}
		}
	}
	return Format{}, false
}

// foreignKind names files that people often bring and that no format reads.
func foreignKind(head []byte) string {
	for _, foreign := range []struct{ magic, kind string }{
		{"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
		{"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"},
		{"\xfd7zXZ", "compressed with xz; unpack it, or use gzip, zstd or bzip2"},
		{"version https://git-lfs", "a Git LFS pointer; run git lfs pull"},
		{"<!DOCTYPE html", "a web page; download the raw file"},
		{"<!doctype html", "a web page; download the raw file"},
	} {
		if bytes.HasPrefix(bytes.TrimLeft(head, "\r\n"), []byte(foreign.magic)) {
			return foreign.kind
		}
	}
	return ""
}

func unknownFormat(file string, head []byte) error {
	if kind := foreignKind(head); kind != "" {
		return fmt.Errorf("%s is %s", file, kind)
	}
	known := formatNames(canRead)
	if len(known) == 0 {
		return fmt.Errorf("cannot read %s: no format is registered; import io/formats", file)
	}
	return fmt.Errorf("%s is in none of the known formats (%s)", file, strings.Join(known, ", "))
}
