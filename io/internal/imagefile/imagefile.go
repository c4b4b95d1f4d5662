// Package imagefile recognises and fetches image files, without decoding them.
package imagefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	// MaxBytes is the size of the largest image file.
	MaxBytes = 100 << 20
	// AtOnce is how many files are fetched together, to hide a store's latency.
	AtOnce = 16
)

// Is recognises the start of JPEG, PNG, GIF, WebP, TIFF and BMP.
func Is(head []byte) bool {
	at := func(i int, magic string) bool {
		return len(head) >= i+len(magic) && string(head[i:i+len(magic)]) == magic
	}
	return at(0, "\xff\xd8\xff") || at(0, "\x89PNG\r\n\x1a\n") ||
		at(0, "GIF87a") || at(0, "GIF89a") ||
		at(0, "RIFF") && at(8, "WEBP") ||
		at(0, "II*\x00") || at(0, "MM\x00*") ||
		at(0, "BM") && at(15, "\x00\x00\x00") // the high bytes of a header's size, which no text has
}

var extensions = []string{".jpg", ".jpeg", ".jfif", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp"}

// IsName reports whether a name has an image's extension.
func IsName(name string) bool { return slices.Contains(extensions, strings.ToLower(path.Ext(name))) }

// Content is a file's bytes, or the reason to reject it.
type Content struct {
	Data   []byte
	Reason string
}

// Read reads a file of the given size.
func Read(r io.Reader, size int64) (Content, error) {
	switch {
	case size == 0:
		return Content{Reason: "the file is empty"}, nil
	case size > MaxBytes:
		return Content{Reason: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxBytes>>20)}, nil
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return Content{}, err
	}
	if !Is(data) {
		return Content{Reason: "not a JPEG, PNG, GIF, WebP, TIFF or BMP image"}, nil
	}
	return Content{Data: data}, nil
}

// FetchAll reads files, and skips empty paths. It fails only when a store does,
// which another try may mend.
func FetchAll(ctx context.Context, paths []string) ([]Content, error) {
	contents := make([]Content, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(AtOnce)
	for i, file := range paths {
		get := func() (err error) {
			contents[i], err = fetch(ctx, file)
			return err
		}
		switch {
		case file == "":
		case !storage.IsLocal(file):
			group.Go(get)
		default:
			if err := get(); err != nil {
				return nil, errors.Join(err, group.Wait())
			}
		}
	}
	return contents, group.Wait()
}

func fetch(ctx context.Context, path string) (Content, error) {
	file, err := storage.Open(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL):
		return Content{Reason: "there is no such file"}, nil
	case errors.Is(err, storage.ErrFolder):
		return Content{Reason: "it is a folder"}, nil
	case errors.Is(err, fs.ErrPermission):
		return Content{Reason: "no permission to read the file"}, nil
	case err != nil:
		return Content{}, err
	}
	defer file.Close()
	return Read(file, file.Size())
}
