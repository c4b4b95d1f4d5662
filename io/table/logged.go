package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/gradbeam/gradbeam/io/internal/seq"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A loggedKind is a kind of table that keeps dead files beside its live ones. Only
// its log tells them apart, so it is read through the format that knows its log, or not at all.
type loggedKind struct {
	what string
	// log is the name of a folder in the table's own.
	log string
	// proof, if set, is the name of a file in the log, which alone is too common a name.
	proof *regexp.Regexp
}

const deadRows = ", whose files include deleted and outdated rows"

var loggedKinds = []loggedKind{
	{what: "a Delta Lake table" + deadRows, log: "_delta_log"},
	{what: "a Hudi table" + deadRows, log: ".hoodie"},
	{what: "an Iceberg table" + deadRows, log: "metadata", proof: regexp.MustCompile(`^(v\d+|\d{5,}-.+?)(\.gz)?\.metadata\.json(\.gz)?$`)},
	{what: "the sink of a Spark streaming query, whose files include rows that were never committed", log: "_spark_metadata"},
}

// A transactional Hive table has no log in its folder, but a folder for each write.
const hiveTransactional = "a transactional Hive table" + deadRows

var (
	writeFolder = regexp.MustCompile(`^(base_\d+|(delete_)?delta_\d+_\d+(_\d+)?)(_v\d+)?$`)
	// Hive pads its numbers further than any date or year does.
	paddedWrite = regexp.MustCompile(`^(base|delta)_00\d{4,}(_|$)|^delete_`)
	hiveFile    = regexp.MustCompile(`^(_orc_acid_version|_metadata_acid|bucket_\d{5}(_\d+)?|\d{6}_\d+(_copy_\d+)?(\..+)?)$`)
)

// isLog reports whether a name may show that the folder above it is a logged table.
func isLog(name string) bool {
	return slices.ContainsFunc(loggedKinds, func(k loggedKind) bool { return k.log == name }) ||
		(strings.HasPrefix(name, "base_") || strings.HasPrefix(name, "del")) && writeFolder.MatchString(name)
}

// refuseLogged fails if any of the files lies in a logged table. logs are what
// the listing passed that [isLog] accepts. So a remote store is asked only about
// the folders above the source's path, however many lie below it.
func refuseLogged(ctx context.Context, source string, files storage.Listing, logs []string) error {
	above := foldersAbove(source, files)
	logs = append(logs, writesBeside(ctx, files)...)
	suspects := func(yield func(string) bool) {
		for _, log := range logs {
			if holdsAny(storage.Dir(log), files) && !yield(log) {
				return
			}
		}
		for dir := range above {
			if writeFolder.MatchString(storage.Base(dir)) && !yield(dir) {
				return
			}
			for _, kind := range loggedKinds {
				if !yield(storage.Join(dir, kind.log)) {
					return
				}
			}
		}
	}
	examine := func(log string) (string, error) { return kindOfLog(ctx, log) }
	return seq.SideBySide(ctx, suspects, filesAtOnce, examine, func(log, what string) error {
		if what == "" {
			return nil
		}
		remedy := "write a copy of it as plain Parquet, and name that"
		if _, readable := readerOfLog(storage.Base(log)); readable {
			remedy = "name that folder, or a path inside it"
		}
		return fmt.Errorf("cannot read %s: %s is %s; %s", source, tableOf(log), what, remedy)
	})
}

// writesBeside finds a write that may have deleted rows of a lone file from before its table became transactional.
func writesBeside(ctx context.Context, files storage.Listing) (writes []string) {
	if files.Len() != 1 || !hiveFile.MatchString(storage.Base(files.At(0).Path)) {
		return nil
	}
	dir := storage.Dir(files.At(0).Path)
	// A folder that cannot be listed shows none.
	_, _ = storage.HasChild(ctx, dir, func(name string) bool {
		if writeFolder.MatchString(name) {
			writes = append(writes, storage.Join(dir, name))
		}
		return false
	})
	return writes
}

// refuseListed looks above the first and the last of a catalogue's files, for a
// logged table that was registered as a plain one.
func refuseListed(ctx context.Context, source string, listed []storage.File) error {
	if len(listed) == 0 {
		return nil
	}
	for _, f := range slices.Compact([]storage.File{listed[0], listed[len(listed)-1]}) {
		if err := refuseLogged(ctx, f.Path, listingWith(storage.Listing{}, f), nil); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return nil
}

// tableOf returns the folder of a log's table. Hive's writes may lie in its partitions.
func tableOf(log string) string {
	dir := storage.Dir(log)
	for writeFolder.MatchString(storage.Base(log)) && strings.Contains(storage.Base(dir), "=") && dir != storage.Dir(dir) {
		dir = storage.Dir(dir)
	}
	return dir
}

// holdsAny reports whether any of the files lies below dir.
func holdsAny(dir string, files storage.Listing) bool {
	i, _ := files.Find(strings.TrimSuffix(storage.Join(dir, "x"), "x"))
	return i < files.Len() && storage.Within(files.At(i).Path, dir)
}

// kindOfLog says what table a folder is the log of, or "". What may not be read is none.
func kindOfLog(ctx context.Context, log string) (what string, _ error) {
	name := storage.Base(log)
	kind := loggedKind{what: hiveTransactional, proof: hiveFile}
	if i := slices.IndexFunc(loggedKinds, func(k loggedKind) bool { return k.log == name }); i >= 0 {
		kind = loggedKinds[i]
	} else if paddedWrite.MatchString(name) {
		kind.proof = nil
	}
	_, err := storage.Stat(ctx, log)
	proven := errors.Is(err, storage.ErrFolder)
	if proven && kind.proof != nil {
		proven, err = storage.HasChild(ctx, log, kind.proof.MatchString)
	}
	switch {
	case proven:
		return kind.what, nil
	case storage.IsLocal(log), errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrPermission):
		return "", nil
	}
	return "", err
}

// foldersAbove gives, once each, the folders in which a listing cannot have passed a
// log: those above the source's path, and those above where local links lead.
func foldersAbove(source string, files storage.Listing) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		climb := func(dir string) bool {
			for ; !seen[dir]; dir = storage.Dir(dir) {
				if seen[dir] = true; !yield(dir) {
					return false
				}
			}
			return true
		}
		if files.Len() == 0 || !climb(absolute(fixedFolder(source, files.At(0).Path))) || !storage.IsLocal(files.At(0).Path) {
			return
		}
		parent := "\x00" // no folder's name
		for _, f := range files.All() {
			if parentOf(f.Path) != parent {
				if parent = parentOf(f.Path); !climb(storage.Real(absolute(storage.Dir(f.Path)))) {
					return
				}
			}
			if isLink(f.Path) && !climb(storage.Dir(storage.Real(absolute(f.Path)))) {
				return
			}
		}
	}
}

func isLink(path string) bool {
	info, err := os.Lstat(absolute(path))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// absolute leaves alone a path that it cannot complete.
func absolute(path string) string {
	if abs, err := storage.Abs(path); err == nil {
		return abs
	}
	return path
}
