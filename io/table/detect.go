package table

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/base/text"
	"github.com/gradbeam/gradbeam/io/internal/stream"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	detectBytes = 4096 // of each file that is probed for its format
	detectFiles = 8    // unrecognised files after which detection gives up
)

func formatOf(ctx context.Context, src Source, files storage.Listing) (format Format, err error) {
	if src.Format == "" {
		format, err = detect(ctx, src, files)
	} else {
		format, err = lookup(src.Format, canRead)
	}
	if err != nil {
		return Format{}, err
	}
	return format, checkOptions(src, format)
}

func checkOptions(src Source, format Format) error {
	for _, key := range slices.Sorted(maps.Keys(src.Options)) {
		if !slices.Contains(format.Options, key) {
			return fmt.Errorf("%s: the %s format has no option %q%s; leave data.%s out", src.Path, format.Name, key, suggest.Hint(key, format.Options), key)
		}
	}
	return nil
}

// detect asks the formats about the first few files of the commonest kind, so
// that neither a README nor a broken file decides for a whole folder.
func detect(ctx context.Context, src Source, files storage.Listing) (Format, error) {
	encoding, err := text.Named(src.Options[EncodingKey])
	if err != nil {
		return Format{}, err
	}
	var unknown error
	tried := 0
	kind, found := dataKind(files)
	for _, f := range files.All() {
		if f.Size == 0 || found && kindOf(f.Path) != kind {
			continue
		}
		head, err := stream.Head(ctx, f.Path, detectBytes)
		if err != nil {
			return Format{}, err
		}
		if len(head) == 0 {
			continue
		}
		if format, ok := recognise(head, encoding.Preview(head)); ok {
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

func recognise(head, decoded []byte) (Format, bool) {
	for _, fallback := range []bool{false, true} {
		if fallback && foreignKind(head) != "" {
			break
		}
		for _, name := range formatNames(canRead) {
			f, start := formats[name], head
			if slices.Contains(f.Options, EncodingKey) {
				start = decoded
			}
			if f.Fallback == fallback && f.Detect != nil && f.Detect(start) {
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
		{"\x89LZO", "compressed with LZO; unpack it, or use gzip or zstd"},
		{"7z\xbc\xaf", "a 7-Zip archive; unpack it"},
		{"\xff\xfe\x00\x00", "text in UTF-32; save it as UTF-8"},
		{"\x00\x00\xfe\xff", "text in UTF-32; save it as UTF-8"},
		{"FEA1", "Feather of version 1; save it again with a current pyarrow"},
		{"\x89HDF", "HDF5; save its arrays with numpy.savez"},
		{"SQLite format 3", "a database; export the table as CSV"},
		{"\x80\x04\x95", "a Python pickle; save the table as Parquet"},
		{"\x80\x05\x95", "a Python pickle; save the table as Parquet"},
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
	return fmt.Errorf("%s is in none of the known formats (%s); if it is text, set data.encoding", file, strings.Join(known, ", "))
}
