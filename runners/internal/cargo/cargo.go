// Package cargo packs what a job carries to a cluster that has nothing installed:
// a jar of Beam's classes, and one with the worker. Both are kept in the user's cache, under a checksum.
package cargo

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gradbeam/gradbeam/io/storage"
)

// kept is how long a file stays in the cache after its last use.
const kept = 14 * 24 * time.Hour

func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "gradbeam", "cargo")
	return folder, os.MkdirAll(folder, 0o700)
}

// cached returns the path of the named jar, which fill writes the first time.
func cached(name string, fill func(*zip.Writer) error) (string, error) {
	folder, err := cacheFolder()
	if err != nil {
		return "", fmt.Errorf("no place for the files that a job carries: %w", err)
	}
	// A jar's own time must not change, since Java's class archives check it.
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path+usedSuffix, []byte{'\n'}, 0o600); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	removeUnused(folder)
	file, err := storage.Create(context.Background(), path)
	if err != nil {
		return "", err
	}
	defer file.Abort()
	jar := zip.NewWriter(file)
	if err := errors.Join(fill(jar), jar.Close()); err != nil {
		return "", err
	}
	return path, file.Commit()
}

// usedSuffix ends the name of a file whose time is that of a jar's last use.
const usedSuffix = ".used"

// removeUnused passes over what it cannot remove, which only takes room.
func removeUnused(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path + usedSuffix)
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil && time.Since(info.ModTime()) > kept {
			_ = os.Remove(path)
		}
	}
}
