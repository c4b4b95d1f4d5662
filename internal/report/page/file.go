package page

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gradbeam/gradbeam/io/storage"
)

// FileName is that of a folder's report.
const FileName = "report.html"

// IsPage reports whether a file's content came from [Page.HTML], and so may be replaced.
func IsPage(content []byte) bool {
	return bytes.Contains(content[:min(len(content), 512)], []byte(`<meta name="generator" content="gradbeam">`))
}

// ErrForeign matches the error for a file that is in a page's way.
var ErrForeign = errors.New("exists and is no report of gradbeam's")

// Write stores the page, unless path holds somebody else's file.
func (p Page) Write(ctx context.Context, path string) error {
	switch content, err := storage.ReadFile(ctx, path); {
	case err == nil && len(content) > 0 && !IsPage(content):
		return fmt.Errorf("%s %w", path, ErrForeign)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	html, err := p.HTML()
	if err != nil {
		return err
	}
	return storage.WriteFile(ctx, path, html)
}

// Remove removes a page that is out of date, and no other file.
func Remove(ctx context.Context, path string) error {
	if content, _ := storage.ReadFile(ctx, path); !IsPage(content) {
		return nil
	}
	return storage.Remove(ctx, path)
}
