// Package layout holds the tests that keep the module's layers apart.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/gradbeam/gradbeam"
	beam   = "github.com/apache/beam"
	root   = "../.."
)

// mayImport lists, for each folder, those that its packages may import besides their own and base.
// Test files and testHelper may import anything.
var mayImport = map[string][]string{
	"cmd":            {"pipelines", "runners"},
	"pipelines":      {"transforms", "runners", "internal", "io", "nn", "kernels"},
	"transforms":     {"internal", "nn", "io/table", "io/storage"},
	"internal/learn": {"internal/model", "internal/store", "internal/data", "internal/job", "nn", "kernels", "io/table", "io/storage"},
	"internal/model": {"internal/store", "internal/data", "internal/job", "nn", "kernels", "io/table", "io/storage"},
	"internal/store": {"internal/model/metrics", "internal/data", "internal/job", "nn", "io/table", "io/storage"},
	"internal/data":  {"internal/job", "nn", "io/table", "io/storage"},
	"internal/job":   {"io/table", "io/storage"},
	"python":         {"internal/model", "internal/data", "internal/job", "nn", "io/table"},
	"runners":        {"io/storage", "kernels"},
	"io":             {},
	"nn":             {"kernels"},
	"kernels":        {},
	"testing":        {"pipelines", "transforms", "runners", "internal", "io", "nn", "kernels"},
	base:             {},
}

// mayNotImport narrows mayImport.
var mayNotImport = map[string][]string{
	// Rounds run any learner.
	"transforms/train/internal/rounds": {"nn", "internal/learn/neural", "internal/data/features", "internal/model/network", "internal/model/predictor"},
}

const (
	base       = "internal/base"            // the helpers that lie below every layer
	structRows = "internal/base/structrows" // it checks a PCollection's type, and has no DoFn
	testHelper = "io/internal/tabletest"
)

// isIn reports whether a package is in one of the folders.
func isIn(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// allowed reports whether one package may import another. Both are named from the module's root.
func allowed(from, to string) bool {
	if isIn(from, "examples", "bench") { // they use gradbeam as its users do
		return !isInternal(to)
	}
	for folder, others := range mayImport {
		if isIn(from, folder) {
			return (isIn(to, folder, base) || isIn(to, others...)) && !isIn(to, mayNotImport[from]...)
		}
	}
	return false
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"nn/internal/ops", "kernels", true},
		{"kernels", "nn", false},
		{"io/csvio", "io/table", true},
		{"io/table", "internal/base/mix", true},
		{"io/table", "internal/data/features", false},
		{"internal/base/mix", "internal/data/features", false},
		{"internal/job", "internal/model/predictor", false},
		{"internal/store/runfolder", "internal/model/predictor", false},
		{"internal/seventh", "internal/base/mix", false},
		{"transforms/train", "io/csvio", false},
		{"transforms/train/internal/rounds", "nn", false},
		{"runners", "io/storagex", false},
		{"pipelines", "testing/pipetest", false},
		{"examples/churn", "transforms/train", true},
		{"examples/churn", "internal/base/mix", false},
		{"unlisted", "nn", false},
	} {
		if got := allowed(c.from, c.to); got != c.want {
			t.Errorf("allowed(%s, %s) = %v", c.from, c.to, got)
		}
	}
}

func TestInternalHasSixRooms(t *testing.T) {
	entries, err := os.ReadDir(filepath.Join(root, "internal"))
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if _, listed := mayImport["internal/"+entry.Name()]; !listed {
			t.Errorf("internal/%s belongs in one of the rooms", entry.Name())
		}
	}
}

// TestImports parses the files itself, so that it sees those of every build tag.
func TestImports(t *testing.T) {
	checked := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || isIn(name, testHelper):
			return nil
		}
		for _, imported := range importsOf(t, name) {
			if isIn(name, "internal") && !isIn(name, structRows) && isIn(imported, beam) {
				t.Errorf("%s imports Beam: DoFns belong in transforms", name)
			}
			if to, ours := strings.CutPrefix(imported, module+"/"); ours {
				checked++
				if !allowed(path.Dir(name), to) {
					t.Errorf("%s may not import %s", name, to)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports, error %v", checked, err)
	}
}

func importsOf(t *testing.T, name string) []string {
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	var imports []string
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		imports = append(imports, imported)
	}
	return imports
}

// dependencies returns those of the packages and their dependencies for which condition holds.
func dependencies(t *testing.T, condition string, packages ...string) []string {
	t.Helper()
	format := "{{if " + condition + "}}{{.ImportPath}}{{end}}"
	list := exec.Command("go", append([]string{"list", "-deps", "-buildvcs=false", "-f", format}, packages...)...)
	list.Dir, list.Stderr = root, t.Output()
	list.Env = append(os.Environ(), "CGO_ENABLED=1") // or cgo's files would be left out
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(out))
}

func TestModelsNeedNoBeam(t *testing.T) {
	for _, name := range dependencies(t, "not .Standard", "./nn/...", "./kernels/...") {
		if isIn(name, beam) {
			t.Fatalf("nn or kernels depends on %s", name)
		}
	}
}

// The standard library's own cgo files have Go twins, which CGO_ENABLED=0 selects.
func TestDefaultBuildNeedsNoCgo(t *testing.T) {
	if found := dependencies(t, "and .CgoFiles (not .Standard)", "./..."); len(found) > 0 {
		t.Errorf("these packages use cgo: %s", found)
	}
}
