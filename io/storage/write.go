package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/gradbeam/gradbeam/internal/base/scratch"
)

// A Writer writes one file, which stays invisible until it is committed. It
// does not buffer small writes, and is not safe for concurrent use.
type Writer interface {
	io.Writer
	// Commit puts the file in place, atomically replacing any other. It fails,
	// leaving nothing behind, if a Write failed or the context has ended.
	Commit() error
	// Abort discards what was written. After Commit it does nothing, so it can
	// be deferred.
	Abort()
}

// permissions are those of a new file, before the umask.
const permissions fs.FileMode = 0o666

type createMode struct {
	scratch   bool // need not survive a crash of the machine
	exclusive bool // must not replace a file
}

// Create starts writing the file at path, making the folders above it.
// The caller must call Commit or Abort.
func Create(ctx context.Context, path string) (Writer, error) { return create(ctx, path, createMode{}) }

func create(ctx context.Context, path string, mode createMode) (Writer, error) {
	mode.scratch = scratch.Marked(ctx)
	s, err := storeOf(path)
	if err != nil {
		return nil, failed("write", path, err)
	}
	w, err := s.create(ctx, path, mode)
	if err != nil {
		return nil, failed("write", path, err)
	}
	return &guardedWriter{ctx: ctx, path: path, w: w}, nil
}

// WriteFile writes data to path, atomically replacing any file there.
func WriteFile(ctx context.Context, path string, data []byte) error {
	return writeFile(ctx, path, data, createMode{})
}

func writeFile(ctx context.Context, path string, data []byte, mode createMode) error {
	w, err := create(ctx, path, mode)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Commit()
}

// WriteNew writes data to path only if no file is there. Of several writers
// exactly one wins, and the others get an error that wraps [io/fs.ErrExist].
//
// On HDFS the winner's file is empty for a moment, and on a local file system
// without hard links it may be seen before it is complete. On an S3
// server that ignores conditions, the error wraps [errors.ErrUnsupported].
func WriteNew(ctx context.Context, path string, data []byte) error {
	return writeFile(ctx, path, data, createMode{exclusive: true})
}

var errFinished = errors.New("the file was already committed or aborted")

// A guardedWriter keeps Writer's promises for every store: the store's writer
// sees one Commit or one Abort, and no Commit after a failed Write.
type guardedWriter struct {
	ctx      context.Context
	path     string
	w        Writer
	err      error
	finished bool
}

func (g *guardedWriter) Write(p []byte) (n int, err error) {
	if g.usable() {
		n, g.err = g.w.Write(p)
	}
	return n, failed("write", g.path, g.err)
}

func (g *guardedWriter) Commit() error {
	if !g.usable() {
		g.Abort()
		return failed("write", g.path, g.err)
	}
	g.finished = true
	return failed("write", g.path, g.w.Commit())
}

func (g *guardedWriter) Abort() {
	if !g.finished {
		g.finished = true
		g.w.Abort()
	}
}

// usable reports whether writing can go on. If not, g.err says why.
func (g *guardedWriter) usable() bool {
	switch {
	case g.err != nil:
	case g.finished:
		g.err = errFinished
	default:
		g.err = context.Cause(g.ctx)
	}
	return g.err == nil
}
