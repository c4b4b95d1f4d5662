// Command gen writes the assembly of package kernels, and the tables that name it,
// into the folder given as its argument. One description of each kernel serves
// both of x86's vector widths.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// An isa is an instruction set.
type isa struct {
	name  string
	lanes int
	// heights[v-1] lists the heights of the micro-kernels that are v vectors wide.
	heights [][]int
}

var isas = []isa{
	{"AVX2", 8, [][]int{{8, 4}, {6, 4, 2}}},
	{"AVX512", 16, [][]int{{8, 4}, {8, 4}, {8, 4}, {6, 4, 2}}},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FOLDER")
	}
	dir := os.Args[1]
	src, err := readSource(dir, "routines.go", "epilogue.go", "winograd_matrices.go")
	if err != nil {
		log.Fatal(err)
	}
	for _, set := range isas {
		if err := generate(dir, src, set); err != nil {
			log.Fatalf("%s: %v", set.name, err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "neon_arm64.s"), generateNEON(src), 0o644); err != nil {
		log.Fatal(err)
	}
}

// evexRegister matches the registers that AVX2 lacks but that avo would hand out.
var evexRegister = regexp.MustCompile(`\b[XY](1[6-9]|[23][0-9])\b`)

func generate(dir string, src *source, set isa) error {
	g := &gen{Context: build.NewContext(), isa: set, source: src}
	g.ConstraintExpr("!purego")
	g.tileKernels()
	g.activations()
	g.arithmetic()
	g.reductions()
	g.norms()
	g.optimizers()
	g.moves()
	g.encoders()
	g.strips()
	g.slideKernels()
	g.transforms()
	g.routine("pause", g.PAUSE)
	g.data()

	file, err := g.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	config := printer.Config{Name: "kernels/internal/gen", Pkg: "kernels"}
	assembly, err := printer.NewGoAsm(config).Print(file)
	if err != nil {
		return err
	}
	if !set.wide() && evexRegister.Match(assembly) {
		return errors.New("a kernel needs more than 16 vector registers")
	}
	stubs, err := printer.NewStubs(config).Print(file)
	if err != nil {
		return err
	}
	if stubs, err = format.Source(append(stubs, g.table()...)); err != nil {
		return err
	}
	base := filepath.Join(dir, strings.ToLower(set.name)+"_amd64")
	return errors.Join(os.WriteFile(base+".s", spellBF16(assembly), 0o644), os.WriteFile(base+".go", stubs, 0o644))
}

// table returns the declaration of this instruction set's routines value.
func (g *gen) table() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "\nvar %sRoutines = routines{\nlanes: %d,\n", strings.ToLower(g.name), g.lanes)
	for _, field := range g.fields {
		fmt.Fprintf(&b, "%s: %s,\n", field.name, field.value)
	}
	b.WriteString("}\n")
	return b.Bytes()
}
