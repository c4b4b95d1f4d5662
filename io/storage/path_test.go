package storage

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestPaths(t *testing.T) {
	for _, c := range []struct{ path, joined, dir, base string }{
		{"a/b/", "a/b/x", "a", "b"},
		{"a", "a/x", ".", "a"},
		{"gs://b/a//c/", "gs://b/a/c/x", "gs://b/a", "c"},
		{"gs://b", "gs://b/x", "gs://b/", "/"},
		{"hdfs://nn:8020/../a", "hdfs://nn:8020/a/x", "hdfs://nn:8020/", "a"},
		{"hdfs:///a", "hdfs:///a/x", "hdfs:///", "a"},
		{"file:///a/b?#%", "file:///a/b?#%/x", "file:///a", "b?#%"},
	} {
		if joined, dir, base := Join(c.path, "x"), Dir(c.path), Base(c.path); joined != c.joined || dir != c.dir || base != c.base {
			t.Errorf("%s: Join, Dir, Base = %s, %s, %s; want %+v", c.path, joined, dir, base, c)
		}
	}
}

func TestAbs(t *testing.T) {
	here, _ := os.Getwd()
	for path, want := range map[string]string{
		"a":                   filepath.Join(here, "a"),
		"file://a/b":          filepath.Join(here, "a", "b"),
		"file:///a/":          "/a",
		"file://localhost/a":  "/a",
		"GS://bucket/a/../b/": "GS://bucket/b",
	} {
		if got, err := Abs(path); got != want {
			t.Errorf("Abs(%s) = %s, %v; want %s", path, got, err, want)
		}
	}
	if _, err := Abs("ftp://b/a"); err == nil || !strings.Contains(err.Error(), "ftp:// is not supported (use a local path or one of file://, gs://, hdfs://, s3://, s3a://)") {
		t.Errorf("got %v", err)
	}
}

func TestMessagesNameTheTargetNotTheTemporaryFile(t *testing.T) {
	for errno, want := range map[syscall.Errno]string{
		syscall.ENOSPC: "the disk is full (free some space, or write elsewhere)",
		syscall.EACCES: "permission denied",
	} {
		err := failed("write", "out.csv", &os.PathError{Op: "write", Path: temporaryBeside("out.csv"), Err: errno})
		if want = "cannot write out.csv: " + want; err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
