// Package helpers is the jar of gradbeam's own Java classes, which goes ahead of
// Beam's on a class path. .ci/compile-java compiles the folders src, guest and resident into classes.
package helpers

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"os"
	"sync"
)

// Name is the jar's among other jars. Flink puts those of its lib folder in the order of their names.
const Name = "0-gradbeam.jar"

// SocketsFlag has Beam's servers in a JVM listen on private sockets, below the folder that follows it.
const SocketsFlag = "-Dgradbeam.sockets="

//go:embed classes
var compiled embed.FS

// Jar returns the jar's bytes.
var Jar = sync.OnceValue(func() []byte { return pack("classes/all") })

// GuestJar returns the bytes of a jar with the classes that only a job that carries Beam has.
func GuestJar() []byte { return pack("classes/guest") }

// ResidentJar returns the bytes of a jar with the classes that have Flink keep the Beam that a job carries.
func ResidentJar() []byte { return pack("classes/resident") }

func pack(folder string) []byte {
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	classes, err := fs.Sub(compiled, folder)
	if err := errors.Join(err, w.AddFS(classes), w.Close()); err != nil {
		panic(err) // all is in memory
	}
	return jar.Bytes()
}

// Install puts the jar at path, in one step. One that is there already keeps its time, which Java's class archives check.
func Install(path string) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, Jar()) {
		return nil
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, Jar(), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
