package onnx_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/element"
)

var update = flag.Bool("update", false, "rewrite "+passingList)

const passingList = "testdata/passing.txt"

// refusal matches the errors that say what a file needs and we lack.
var refusal = regexp.MustCompile(`unsupported (operators|types)|not supported`)

// TestNodeSuite runs ONNX's own operator cases. Each must pass, or be refused.
// Those that pass also go through export.
func TestNodeSuite(t *testing.T) {
	shared := os.Getenv("GRADBEAM_SHARED")
	if shared == "" {
		t.Skip("set GRADBEAM_SHARED to the folder that has suites/onnx-node.tar.gz")
	}
	listed := strings.Fields(string(must(os.ReadFile(passingList))))
	exported := map[string]folder{}
	for name, f := range foldersIn(filepath.Join(shared, "suites", "onnx-node.tar.gz")) {
		t.Run(name, func(t *testing.T) {
			m, err := f.load()
			var inputs []nn.Tensor
			if err == nil {
				inputs, _ = f.tensors(0, "input")
				err = matchSuite(m, inputs, f)
			}
			if err != nil {
				if !refusal.MatchString(err.Error()) || slices.Contains(listed, name) && !*update {
					t.Error(err)
				}
				return
			}
			exported[name] = roundTrip(t, m, inputs)
			if !slices.Contains(listed, name) && !*update {
				t.Errorf("it passes, but is not in %s (run with -update)", passingList)
			}
		})
	}
	if *update {
		if err := os.WriteFile(passingList, []byte(strings.Join(slices.Sorted(maps.Keys(exported)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	checkInRuntime(t, exported)
}

// matchSuite uses the tolerances of ONNX's own test runner.
func matchSuite(m *nn.Model, inputs []nn.Tensor, f folder) error {
	got, err := m.Run(inputs...)
	if err != nil {
		return err
	}
	want, types := f.tensors(0, "output")
	for i := range want {
		relative := 1e-3
		if types[i] == element.BFloat16 {
			relative = 0x1p-6
		}
		if err := compare(got[i], want[i], relative, 1e-7); err != nil {
			return fmt.Errorf("output %d: %w", i+1, err)
		}
	}
	return nil
}
