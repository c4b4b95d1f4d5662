package table

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
)

// Limits that hold in every format.
const (
	MaxColumns = 100_000
	MaxNesting = 32 // levels of lists and structs
)

// Field metadata.
const (
	partitionKey = bridge.PartitionKey
	shapeLayout  = "%dx%dx%d"
)

// ImageField describes a column of undecoded image files.
func ImageField(name string) arrow.Field {
	return markedField(name, arrow.BinaryTypes.Binary, bridge.ImageKey, bridge.ImageFiles)
}

// PixelsField describes a column of decoded images: h rows of w pixels of c
// bytes.
func PixelsField(name string, h, w, c int) arrow.Field {
	pixels := arrow.FixedSizeListOf(int32(h*w*c), arrow.PrimitiveTypes.Uint8)
	return markedField(name, pixels, bridge.ImageKey, fmt.Sprintf(shapeLayout, h, w, c))
}

func partitionField(name string) arrow.Field {
	return markedField(name, arrow.BinaryTypes.String, partitionKey, "true")
}

func markedField(name string, t arrow.DataType, key, value string) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true, Metadata: arrow.NewMetadata([]string{key}, []string{value})}
}

// IsImage reports whether f came from [ImageField] or [PixelsField].
func IsImage(f arrow.Field) bool { return f.Metadata.FindKey(bridge.ImageKey) >= 0 }

// PixelShape returns the shape that was given to [PixelsField].
func PixelShape(f arrow.Field) (h, w, c int, ok bool) {
	shape, _ := f.Metadata.GetValue(bridge.ImageKey)
	if _, err := fmt.Sscanf(shape, shapeLayout, &h, &w, &c); err != nil {
		return 0, 0, 0, false
	}
	return h, w, c, true
}

// IsPartition reports whether f came from folders named key=value, or its table is partitioned by it.
func IsPartition(f arrow.Field) bool { return f.Metadata.FindKey(partitionKey) >= 0 }

// match gives, for each of want, the index of its namesake in have, or -1.
// Exact names come first, and no column is taken twice.
func match(want, have []arrow.Field) []int {
	at := slices.Repeat([]int{-1}, len(want))
	if slices.EqualFunc(want, have, func(f, g arrow.Field) bool { return f.Name == g.Name }) {
		for i := range at {
			at[i] = i
		}
		return at
	}
	taken := make([]bool, len(have))
	exact := func(name string) string { return name }
	for _, key := range []func(string) string{exact, folded} {
		free := map[string][]int{}
		for j, g := range have {
			if !taken[j] {
				free[key(g.Name)] = append(free[key(g.Name)], j)
			}
		}
		for i, f := range want {
			if namesakes := free[key(f.Name)]; at[i] < 0 && len(namesakes) > 0 {
				at[i], taken[namesakes[0]], free[key(f.Name)] = namesakes[0], true, namesakes[1:]
			}
		}
	}
	return at
}
