// Package hub fetches models from Hugging Face's hub into its cache, and reads what
// the files in a model's folder say about feeding it and about its answers.
package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const scheme = "hf://"

var (
	namePattern   = regexp.MustCompile(`^hf://((?:\w[\w.-]*/)?\w[\w.-]*)/?(?:@(\w[\w./-]*))?$`)
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// snapshotPattern matches a folder of the cache, or a staged copy of one.
	snapshotPattern = regexp.MustCompile(`models--([^/]+)/snapshots/([0-9a-f]{40})/?$`)
)

// A name is a model's repository, and a branch, tag or commit in it.
type name struct{ repository, revision string }

// IsName reports whether path names a model on the hub.
func IsName(path string) bool { return strings.HasPrefix(path, scheme) }

func parseName(path string) (name, error) {
	match := namePattern.FindStringSubmatch(path)
	if match == nil || strings.Contains(path, "..") || strings.Contains(match[1], "--") {
		return name{}, fmt.Errorf("a model on the hub is named %sORG/NAME or %[1]sORG/NAME@REVISION", scheme)
	}
	return name{match[1], cmp.Or(match[2], "main")}, nil
}

// Origin gives the repository and the commit of a folder that [Fetch] or [Stage] gave. Any other has none.
func Origin(dir string) (repository, commit string) {
	match := snapshotPattern.FindStringSubmatch(filepath.ToSlash(dir))
	if match == nil {
		return "", ""
	}
	return strings.ReplaceAll(match[1], "--", "/"), match[2]
}

// Title gives the name and commit of such a folder, and any other path as it is.
func Title(path string) string {
	if repository, commit := Origin(path); repository != "" {
		return scheme + repository + "@" + commit
	}
	return path
}

func (n name) folder() string { return "models--" + strings.ReplaceAll(n.repository, "/", "--") }

// home is the folder of the hub's Python client.
func home() (string, error) {
	if dir := os.Getenv("HF_HOME"); dir != "" {
		return expand(dir)
	}
	return expand(filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
}

func cacheDir() (string, error) {
	if dir := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")); dir != "" {
		return expand(dir)
	}
	dir, err := home()
	return filepath.Join(dir, "hub"), err
}

func expand(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		dir, err := os.UserHomeDir()
		return filepath.Join(dir, rest), err
	}
	return filepath.Abs(path)
}

func offline() bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")))
}

// token is the one in HF_TOKEN, or else the one that `hf auth login` stored.
func token() string {
	if set := os.Getenv("HF_TOKEN"); set != "" {
		return strings.TrimSpace(set)
	}
	dir, _ := home()
	stored, _ := os.ReadFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(dir, "token"))) // public models need none
	return strings.TrimSpace(string(stored))
}
