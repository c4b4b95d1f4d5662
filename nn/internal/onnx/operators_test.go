package onnx

import (
	"maps"
	"slices"
)

// Operators shows the table's names to the tests outside the package.
func Operators() []string { return slices.Sorted(maps.Keys(operators)) }
