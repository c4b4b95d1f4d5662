package jvm

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gradbeam/gradbeam/internal/base/java"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

const classList = "classes.txt"

// An Archive holds the classes that a server loads, parsed and ready to be
// mapped, which spares each later start a few seconds. It lies in the user's cache.
type Archive struct{ path, helperJar, classPath string }

// ArchiveFor names the archive of this Java and these jars, made or not.
func ArchiveFor(classPath string) (Archive, error) {
	program, err1 := java.Find()
	cache, err2 := os.UserCacheDir()
	if err := errors.Join(err1, err2); err != nil {
		return Archive{}, err
	}
	// An archive is tied to the paths of its jars, so the helpers need one that lasts.
	folder := filepath.Join(cache, "gradbeam", "classes")
	helperJar := filepath.Join(folder, fmt.Sprintf("%.8x.jar", sha256.Sum256(helpers.Jar())))
	if err := errors.Join(os.MkdirAll(folder, 0o755), helpers.Install(helperJar)); err != nil {
		return Archive{}, err
	}
	// Java would pass over an archive of other files, and nothing would replace it.
	key := sha256.New()
	for _, file := range append(Jars(classPath), helperJar, program) {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(key, file, info.Size(), info.ModTime().Unix())
		}
	}
	return Archive{filepath.Join(folder, fmt.Sprintf("%.8x.jsa", key.Sum(nil))), helperJar, classPath}, nil
}

// Exists reports whether the archive has been made.
func (a Archive) Exists() bool {
	_, err := os.Stat(a.path)
	return err == nil
}

// Apply has a server use the archive or, if there is none yet, list its classes for Make.
func (a Archive) Apply(c Command) Command {
	c.helperJar = a.helperJar
	c.Flags = append([]string{a.flag()}, c.Flags...)
	return c
}

func (a Archive) flag() string {
	if a.Exists() {
		return "-XX:SharedArchiveFile=" + a.path
	}
	return "-XX:DumpLoadedClassList=" + Dir + "/" + classList
}

// Make archives the classes that a running server has loaded so far.
func (a Archive) Make(server *Process) error {
	classes, err := os.ReadFile(filepath.Join(server.dir, classList))
	if err != nil {
		return err
	}
	classes = classes[:bytes.LastIndexByte(classes, '\n')+1]
	partial := a.path + "." + rand.Text()
	defer os.Remove(partial)
	p, err := Start(Command{
		Name: "Java", ClassPath: a.classPath, Main: "-Xshare:dump", helperJar: a.helperJar,
		Flags:   []string{"-XX:SharedClassListFile=" + Dir + "/" + classList, "-XX:SharedArchiveFile=" + partial},
		Prepare: func(dir string) error { return os.WriteFile(filepath.Join(dir, classList), classes, 0o600) },
	})
	if err != nil {
		return err
	}
	if <-p.exited; !bytes.HasSuffix(p.output.tail, []byte(succeeded)) {
		return p.Err()
	}
	return os.Rename(partial, a.path)
}
