// Package imageio reads folders of image files.
//
// The columns are path, label and image. An image's label is the folder, just
// below the path that was given, in which it lies; with no such folders there
// is no label column. The image column holds each file's bytes, undecoded.
package imageio

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/table"
)

const formatName = "images"

func init() {
	table.Register(table.Format{Name: formatName, Detect: isImage, Plan: plan, Read: read})
}

// Read returns the images in a folder or glob as a PCollection<table.Batch>. A
// file that is unreadable or is no image becomes a reject in its batch.
func Read(s beam.Scope, path string) beam.PCollection {
	return table.Read(s.Scope("imageio.Read"), table.Source{Path: path, Format: formatName})
}

// isImage recognises JPEG, PNG, GIF, WebP, TIFF and BMP.
func isImage(head []byte) bool {
	at := func(i int, magic string) bool {
		return len(head) >= i+len(magic) && string(head[i:i+len(magic)]) == magic
	}
	return at(0, "\xff\xd8\xff") || at(0, "\x89PNG\r\n\x1a\n") ||
		at(0, "GIF87a") || at(0, "GIF89a") ||
		at(0, "RIFF") && at(8, "WEBP") ||
		at(0, "II*\x00") || at(0, "MM\x00*") ||
		at(0, "BM") && at(15, "\x00\x00\x00") // the high bytes of a header's size, which no text has
}
