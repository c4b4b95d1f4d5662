package cargo

import (
	"archive/zip"
	"compress/flate"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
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
