package layout

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const apiPath = "testdata/api.txt"

var update = flag.Bool("update", false, "rewrite "+apiPath+" with today's exported API")

// Go makes a package export what a sibling needs. The packages' docs say that these names may change.
var (
	unpromised = anyOf(
		`kernels`,
		`nn\.(Sharing|Trainer\.SharedGradient|Optimizer\.Apply)`,
		`nn\.(Wrapper|ONNX(Node|Value|Type|Bool|Float\d+|Int64|String))`,
		`io/storage\.(Below|Within|Real|HasChild|MatchNoting|Checksum|ChecksumOf|CheckUnchanged)`,
		`io/storage\.(Listing\.Without|File\.(Access|ID|Stamp|Is|SameVersion))`,
		`nn\.(Checkpoint|ErrArchitecture|Pooling|Projection|Model\.(Pooled|AxisNames))`,
		`runners/standalone`,
		`transforms/eval\.Feeding`,
		`transforms/infer\.PredictFiles`,
		`transforms/train/stages`,
	)
	promisedKernels = anyOf(`kernels\.(BLAS|Gemm|Matrix|Epilogue|Tier|Threads|SetThreads)`)
)

// anyOf matches the lines of these names, and of their members.
func anyOf(names ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(names, "|") + `)[.:]`)
}

func isUnpromised(line string) bool {
	return unpromised.MatchString(line) && !promisedKernels.MatchString(line) || strings.HasPrefix(line, "kernels.Epilogue.Gate:")
}

func TestTheExportedAPIIsTheListedOne(t *testing.T) {
	var a api
	for _, pkg := range publicPackages(t) {
		a.addPackage(pkg)
	}
	exported := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(a.lines))), isUnpromised)
	if *update {
		if err := os.WriteFile(apiPath, []byte(strings.Join(exported, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(apiPath)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("gone or changed, though users may rely on it: %s", line)
		}
	}
	for _, line := range exported {
		if strings.Contains(line, "internal/") {
			t.Errorf("go doc cannot show a type of this name: %s", line)
		}
		if !slices.Contains(listed, line) {
			t.Errorf("a new promise: make it internal, or list it with -update: %s", line)
		}
	}
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// publicPackages loads, from the compiler's export data, the packages that another module can import.
func publicPackages(t *testing.T) (packages []*types.Package) {
	list := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Export}}"}, args...)...)
		cmd.Dir, cmd.Stderr = root, os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	exports := map[string]string{}
	for line := range strings.Lines(list("./...") + list("-tags=onnxruntime,xla", "./nn/onnxruntime", "./nn/xla")) {
		f := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		isSample := strings.HasPrefix(f[0], module+"/examples") || strings.HasPrefix(f[0], module+"/bench")
		if f[1] != "main" && f[2] != "" && !isInternal(f[0]) && !isSample {
			exports[f[0]] = f[2]
		}
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		pkg, err := loader.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}

// An api has a line for each name, field and method that users can reach.
type api struct{ lines []string }

func qualifier(pkg *types.Package) string {
	if path, ours := strings.CutPrefix(pkg.Path(), module+"/"); ours {
		return path
	}
	return pkg.Name()
}

func (a *api) add(kind, name string, t types.Type) {
	a.lines = append(a.lines, fmt.Sprint(name, ": ", kind, " ", types.TypeString(plain(t), qualifier)))
}

func (a *api) addPackage(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		full := qualifier(pkg) + "." + name
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.TypeName:
			a.addType(o)
		case *types.Const:
			a.add("const", full, o.Type())
		case *types.Var:
			a.add("var", full, o.Type())
		default:
			a.add("is", full, o.Type())
		}
	}
}

func (a *api) addType(o *types.TypeName) {
	name := qualifier(o.Pkg()) + "." + o.Name()
	if o.IsAlias() {
		a.add("alias", name, types.Unalias(o.Type()))
		return
	}
	switch t := o.Type().Underlying().(type) {
	case *types.Struct:
		a.lines = append(a.lines, name+": type struct")
		for field := range t.Fields() {
			if field.Exported() {
				a.add("field", name+"."+field.Name(), field.Type())
			}
		}
	case *types.Interface:
		// One more method would break users' implementations, so the count is part of the line.
		a.lines = append(a.lines, fmt.Sprintf("%s: type interface of %d methods", name, t.NumMethods()))
	default:
		a.add("type", name, t)
	}
	for kind, receiver := range map[string]types.Type{"method": o.Type(), "pointer method": types.NewPointer(o.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			m := method.Obj()
			if m.Exported() && (kind == "method" || types.NewMethodSet(o.Type()).Lookup(nil, m.Name()) == nil) {
				a.add(kind, name+"."+m.Name(), m.Type())
			}
		}
	}
}

// plain drops the names of parameters, which may change.
func plain(t types.Type) types.Type {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", plain(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	if f, ok := t.(*types.Signature); ok {
		return types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return t
}
