// Command gen writes the vector routines of package trees into the folder given
// as its argument. The type step there says what they compute.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// A step is four words: the offset of its plane, then its leaf, next and limit.
const stepBytes = 16

// vectors is how many registers hold the rows' leaves.
const vectors = 8

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen FOLDER")
	}
	if err := generate(filepath.Join(os.Args[1], "sift_amd64")); err != nil {
		log.Fatal(err)
	}
}

func generate(base string) error {
	g := gen{build.NewContext()}
	g.ConstraintExpr("!purego")
	g.sift("siftAVX2", g.YMM, g.moveAVX2)
	g.sift("siftAVX512", g.ZMM, g.moveAVX512)
	file, err := g.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	config := printer.Config{Name: "internal/model/trees/internal/gen", Pkg: "trees"}
	assembly, err := printer.NewGoAsm(config).Print(file)
	if err != nil {
		return err
	}
	stubs, err := printer.NewStubs(config).Print(file)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(base+".s", assembly, 0o644), os.WriteFile(base+".go", stubs, 0o644))
}

type gen struct{ *build.Context }

type vector = reg.VecVirtual

// A move gives next to the rows of at that are in leaf, and whose byte in plane is above limit.
type move func(at, leaf, next, limit vector, plane operand.Mem)

// sift takes as many rows as its vectors hold. There must be a step.
func (g gen) sift(name string, newVector func() vector, move move) {
	g.Function(name)
	g.Attributes(attr.NOSPLIT)
	g.Pragma("noescape")
	g.SignatureExpr("func(leaves, planes []byte, steps [][4]uint32)")
	leaves := g.Load(g.Param("leaves").Base(), g.GP64())
	planes := g.Load(g.Param("planes").Base(), g.GP64())
	step := g.Load(g.Param("steps").Base(), g.GP64())
	count := g.Load(g.Param("steps").Len(), g.GP64())
	var at [vectors]vector
	for i := range at {
		at[i] = newVector()
		g.VPXOR(at[i].AsX(), at[i].AsX(), at[i].AsX())
	}
	size := int(at[0].Size())

	g.Label("step")
	plane := g.GP64()
	g.MOVL(operand.Mem{Base: step}, plane.As32())
	g.ADDQ(planes, plane)
	var words [3]vector
	for i := range words {
		words[i] = newVector()
		g.VPBROADCASTD(operand.Mem{Base: step, Disp: 4 + 4*i}, words[i])
	}
	for i := range at {
		move(at[i], words[0], words[1], words[2], operand.Mem{Base: plane, Disp: i * size})
	}
	g.ADDQ(operand.U8(stepBytes), step)
	g.DECQ(count)
	g.JNZ(operand.LabelRef("step"))

	for i := range at {
		g.VMOVUPS(at[i], operand.Mem{Base: leaves, Disp: i * size})
	}
	g.VZEROUPPER()
	g.RET()
}

func (g gen) moveAVX2(at, leaf, next, limit vector, plane operand.Mem) {
	above, there := g.YMM(), g.YMM()
	g.VMOVDQU(plane, above)
	g.VPCMPGTB(limit, above, above)
	g.VPAND(next, above, above)
	g.VPCMPEQB(leaf, at, there)
	g.VPAND(there, above, above)
	g.VPMAXUB(above, at, at) // next is above every leaf so far
}

func (g gen) moveAVX512(at, leaf, next, limit vector, plane operand.Mem) {
	const less = 1
	moves := g.K()
	g.VPCMPB(operand.U8(less), plane, limit, moves)
	g.VPCMPEQB(leaf, at, moves, moves)
	g.VMOVDQU8(next, moves, at)
}
