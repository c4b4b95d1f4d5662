package table

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// SeparatorKey is the schema metadata under which a text format records its
// separator. A semicolon hints at decimal commas.
const SeparatorKey = "gradbeam.separator"

// Limits that hold in every format.
const (
	MaxColumns = 100_000
	MaxNesting = 32 // levels of lists and structs
)

// Field metadata.
const (
	imageKey     = "gradbeam.image" // "file", or a shape
	partitionKey = "gradbeam.partition"
	shapeLayout  = "%dx%dx%d"
)

// ImageField describes a column of undecoded image files.
func ImageField(name string) arrow.Field {
	return markedField(name, arrow.BinaryTypes.Binary, imageKey, "file")
}

// PixelsField describes a column of decoded images: h rows of w pixels of c
// bytes.
func PixelsField(name string, h, w, c int) arrow.Field {
	pixels := arrow.FixedSizeListOf(int32(h*w*c), arrow.PrimitiveTypes.Uint8)
	return markedField(name, pixels, imageKey, fmt.Sprintf(shapeLayout, h, w, c))
}

func partitionField(name string) arrow.Field {
	return markedField(name, arrow.BinaryTypes.String, partitionKey, "true")
}

func markedField(name string, t arrow.DataType, key, value string) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true, Metadata: arrow.NewMetadata([]string{key}, []string{value})}
}

// IsImage reports whether f came from [ImageField] or [PixelsField].
func IsImage(f arrow.Field) bool { return f.Metadata.FindKey(imageKey) >= 0 }

// PixelShape returns the shape that was given to [PixelsField].
func PixelShape(f arrow.Field) (h, w, c int, ok bool) {
	shape, _ := f.Metadata.GetValue(imageKey)
	if _, err := fmt.Sscanf(shape, shapeLayout, &h, &w, &c); err != nil {
		return 0, 0, 0, false
	}
	return h, w, c, true
}

// IsPartition reports whether f came from folders named key=value.
func IsPartition(f arrow.Field) bool { return f.Metadata.FindKey(partitionKey) >= 0 }

// FindColumn returns the index of the column with exactly this name, or else
// of the first that differs only in case and outer spaces.
func FindColumn(schema *arrow.Schema, name string) (index int, ok bool) {
	if exact := schema.FieldIndices(name); len(exact) > 0 {
		return exact[0], true
	}
	for i := range schema.NumFields() {
		if sameName(schema.Field(i).Name, name) {
			return i, true
		}
	}
	return -1, false
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }
