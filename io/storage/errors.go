package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrFolder is wrapped by the error for a folder that was used as a file.
var ErrFolder = errors.New("it is a folder, not a file")

// A pathError says what could not be done to which of the caller's paths.
type pathError struct {
	verb, path string
	err        error
}

// failed adds the action and path to err. It keeps nil, and keeps an error
// that already names a path, which is the more exact one.
func failed(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*pathError](err); ok {
		return named
	}
	return &pathError{verb, path, err}
}

func (e *pathError) Unwrap() error { return e.err }

func (e *pathError) Error() string {
	path := e.path
	if path == "" {
		path = `""`
	}
	return fmt.Sprintf("cannot %s %s: %s", e.verb, path, cause(e.err))
}

// isAbsent reports whether err says that nothing is at a path.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause words err without the system call or the temporary name that it hit.
func cause(err error) string {
	if e, ok := errors.AsType[*explained](err); ok {
		return e.text
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "no such file or folder"
	case errors.Is(err, syscall.ENOTDIR):
		return "part of the path is a file, not a folder"
	case errors.Is(err, syscall.ENOSPC):
		return "the disk is full (free some space, or write elsewhere)"
	case errors.Is(err, syscall.EDQUOT):
		return "the disk quota is used up (free some space, or write elsewhere)"
	}
	return err.Error()
}

// An explained error is one of a general kind, in more exact words.
type explained struct {
	kind error
	text string
}

func explain(kind error, format string, args ...any) error {
	return &explained{kind, fmt.Sprintf(format, args...)}
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.kind }
