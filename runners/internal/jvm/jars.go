package jvm

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/java"
	"github.com/gradbeam/gradbeam/internal/base/maven"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

// ClassPath returns the class path for path, which is a jar or a folder of jars.
// If path is empty, it is that of pom's dependencies, fetched under the given name.
func ClassPath(ctx context.Context, path, name string, pom []byte, notices io.Writer) (string, error) {
	_, err := java.Find() // before minutes are spent on fetching
	if err == nil && path == "" {
		path, err = fetch(ctx, name, pom, notices)
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("engine option jars must name a jar or a folder of jars: %w", err)
	}
	if info.IsDir() {
		return filepath.Join(path, "*"), nil
	}
	return path, nil
}

// JoinClassPath joins the parts that are not empty.
func JoinClassPath(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), string(os.PathListSeparator))
}

// Jars lists the jars on a class path.
func Jars(classPath string) (jars []string) {
	for _, part := range filepath.SplitList(classPath) {
		paths := []string{part}
		if folder, all := strings.CutSuffix(part, "*"); all {
			entries, _ := os.ReadDir(folder) // Java too passes over one that is not there
			for _, entry := range entries {
				paths = append(paths, folder+entry.Name())
			}
		}
		jars = append(jars, slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) != ".jar" })...)
	}
	return jars
}

// WithoutBeam lists the fetched jars on a class path, less Beam's and the helpers.
func WithoutBeam(classPath string) []string {
	return slices.DeleteFunc(Jars(classPath), func(jar string) bool {
		return filepath.Base(jar) == helpers.Name || strings.HasPrefix(filepath.Base(jar), "org.apache.beam.")
	})
}

// fetch adds the helpers to the folder, so that a cluster that is given its jars has them too.
func fetch(ctx context.Context, name string, pom []byte, notices io.Writer) (string, error) {
	folder, err := maven.Fetch(ctx, name, pom, notices)
	if err == nil {
		_ = helpers.Install(filepath.Join(folder, helpers.Name)) // a cache that cannot be written still serves this machine
	}
	return folder, err
}
