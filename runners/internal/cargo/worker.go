package cargo

import (
	"archive/zip"
	"compress/flate"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Worker is a program in a jar. The zero value is none.
type Worker struct {
	Jar string
	Sum string // the program's SHA-256, by which machines keep it
}

// PackWorker puts the program at path in a jar.
func PackWorker(path string) (w Worker, err error) {
	program, err := os.Open(path)
	if err != nil {
		return w, err
	}
	defer program.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, program)
	if err != nil {
		return w, err
	}
	w.Sum = fmt.Sprintf("%x", sum.Sum(nil))
	w.Jar, err = cached("worker-"+w.Sum+".jar", func(jar *zip.Writer) error {
		jar.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
		entry, err := jar.Create("gradbeam/" + w.Sum)
		if err == nil {
			_, err = io.Copy(entry, io.NewSectionReader(program, 0, size))
		}
		return err
	})
	return w, err
}

func (w Worker) receipt(machines string) string {
	return filepath.Join(filepath.Dir(w.Jar), fmt.Sprintf("sent-%.16x", sha256.Sum256([]byte(w.Sum+machines))))
}

// NoteSent remembers that the machines so described have the worker. If it cannot, they get it again.
func (w Worker) NoteSent(machines string) { _ = os.WriteFile(w.receipt(machines), nil, 0o600) }

// WasSent reports whether NoteSent has been called with the same machines, by any process of this user.
func (w Worker) WasSent(machines string) bool {
	_, err := os.Stat(w.receipt(machines))
	return err == nil
}
