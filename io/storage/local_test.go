//go:build unix

package storage_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
)

func TestMatchFollowsLinksButNotLoops(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	put(t, dir, "a/1")
	put(t, elsewhere, "2")
	check(t, os.Symlink(elsewhere, filepath.Join(dir, "b")))
	check(t, os.Symlink(dir, filepath.Join(dir, "a", "loop")))
	check(t, os.Symlink("gone", filepath.Join(dir, "broken")))
	for _, pattern := range []string{dir, dir + "/**"} {
		files, err := match(t, pattern)
		check(t, err)
		if got := namesBelow(dir, files); !slices.Equal(got, []string{"a/1", "b/2", "broken"}) {
			t.Errorf("Match(%s) = %q", pattern, got)
		}
	}
	check(t, storage.RemoveAll(t.Context(), dir))
	wantListing(t, elsewhere, "2")
}

func TestRelativePatterns(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, ".", "a.csv", "d/b.csv")
	for pattern, want := range map[string]string{
		"*.csv": "a.csv", "./*/*.csv": "d/b.csv", "**/*.csv": "a.csv d/b.csv", ".": "a.csv d/b.csv", "d/../*.csv": "a.csv",
	} {
		files, err := match(t, pattern)
		if got := strings.Join(namesBelow(".", files), " "); got != want {
			t.Errorf("Match(%q) = %q, %v; want %q", pattern, got, err, want)
		}
	}
	for _, dir := range []string{"", ".", "d/.."} {
		wantError(t, storage.RemoveAll(t.Context(), dir), nil, "cannot remove")
	}
	wantListing(t, "d", "b.csv")
}

func TestPipesAreRefused(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	check(t, syscall.Mkfifo(pipe, 0o666))
	_, err := storage.Open(t.Context(), pipe)
	wantError(t, err, nil, pipe, "a pipe or a device")
	wantError(t, storage.WriteFile(t.Context(), pipe, nil), nil, pipe, "a pipe or a device")
	wantListing(t, dir)
}

func TestWritingOverAFolderOrThroughAFile(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "file")
	wantError(t, storage.WriteFile(t.Context(), dir, nil), storage.ErrFolder, dir)
	wantError(t, storage.WriteFile(t.Context(), dir+"/file/x", nil), nil, "file/x: part of the path is a file")
}

func TestLongestName(t *testing.T) {
	put(t, t.TempDir(), strings.Repeat("n", 255))
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestFailedWriteIsNeverCommitted(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "old")
	w := startWriting(t.Context(), t, dir+"/old", "new")

	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	_, err := w.Write(make([]byte, 2<<20))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	wantError(t, err, syscall.EFBIG, "cannot write "+dir+"/old: file too large")
	wantError(t, w.Commit(), syscall.EFBIG)
	wantContent(t, dir+"/old", []byte("old"))
	wantListing(t, dir, "old")
}
