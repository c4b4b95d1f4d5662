//go:build xla && long

package onnx_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn/xla"
)

// TestXLAPassesTheNodeSuite reaches what the gradient cases cannot: operators on integers and booleans.
func TestXLAPassesTheNodeSuite(t *testing.T) {
	shared := os.Getenv("GRADBEAM_SHARED")
	if shared == "" || os.Getenv("GRADBEAM_PJRT") == "" {
		t.Skip("set GRADBEAM_SHARED and GRADBEAM_PJRT")
	}
	device := must(xla.Open(xla.Options{}))
	listed := strings.Fields(string(must(os.ReadFile(passingList))))
	for name, f := range foldersIn(filepath.Join(shared, "suites", "onnx-node.tar.gz")) {
		if slices.Contains(listed, name) {
			t.Run(name, func(t *testing.T) {
				inputs, _ := f.tensors(0, "input")
				if err := matchSuite(must(f.load()).On(device), inputs, f); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
