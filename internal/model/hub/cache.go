package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A listing has the files of a commit, by their paths.
type listing map[string]entry

// An entry has the keys under which the hub's Python client stores it.
type entry struct {
	Size    int64  `json:"size"`
	GitHash string `json:"blob_id"`
	SHA256  string `json:"lfs_sha256,omitempty"` // of a large file
}

type storedListing struct {
	Files listing `json:"files"`
}

var hashPattern = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

func (e entry) hash() string { return cmp.Or(e.SHA256, e.GitHash) }

// A repository is one model's folder in the cache. It is laid out as the Python
// client does: files named by their hashes in blobs, and links to them in snapshots.
type repository struct {
	name
	cache string
}

func (r repository) path(parts ...string) string {
	return filepath.Join(r.cache, r.folder(), filepath.Join(parts...))
}

// knownCommit gives what the revision last stood for, or "".
func (r repository) knownCommit() string {
	stored, _ := os.ReadFile(r.path("refs", r.revision))
	for _, commit := range []string{r.revision, strings.TrimSpace(string(stored))} {
		if commitPattern.MatchString(commit) {
			return commit
		}
	}
	return ""
}

// The listing that the Python client left serves, but ours has a name of its own.
const theirListing, ourListing = ".json", ".gradbeam"

// knownListing gives nil if none is stored.
func (r repository) knownListing(commit string) listing {
	for _, ending := range []string{ourListing, theirListing} {
		var stored storedListing
		if data, err := os.ReadFile(r.path("trees", commit+ending)); err == nil && json.Unmarshal(data, &stored) == nil {
			return stored.Files
		}
	}
	return nil
}

func (r repository) storeListing(ctx context.Context, commit string, files listing) error {
	data, err := json.Marshal(storedListing{files})
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, r.path("trees", commit+ourListing), data)
}

// filesIn lists what a snapshot holds.
func filesIn(dir string) listing {
	files, snapshot := listing{}, os.DirFS(dir)
	_ = fs.WalkDir(snapshot, ".", func(path string, _ fs.DirEntry, _ error) error { // what cannot be read is absent
		if info, err := fs.Stat(snapshot, path); err == nil && !info.IsDir() {
			files[path] = entry{Size: info.Size()}
		}
		return nil
	})
	return files
}

func (r repository) holds(commit, file string, e entry) bool {
	info, err := os.Stat(r.path("snapshots", commit, file))
	return err == nil && info.Size() == e.Size
}
