package main

import (
	"fmt"
	"go/types"
	"log"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op       = operand.Op
	mem      = operand.Mem
	register = reg.Register
	label    = operand.LabelRef
)

// A gen emits the kernels of one instruction set.
type gen struct {
	*build.Context
	isa
	*source

	fields    []field // of routines, emitted so far
	constants []uint32
	tables    [][]uint32
	labels    int
}

type field struct{ name, value string }

// routine emits the function for a field of the routines struct.
func (g *gen) routine(name string, body func()) {
	g.fields = append(g.fields, field{name, name + g.name})
	g.function(name+g.name, g.signature("routines", name), body)
}

func (g *gen) function(name string, signature *types.Signature, body func()) {
	g.Function(name)
	g.Attributes(attr.NOSPLIT)
	g.Pragma("noescape")
	g.Signature(gotypes.NewSignature(g.pkg, signature))
	g.labels = 0
	body()
	g.VZEROUPPER()
	g.RET()
}

// flushing makes body treat denormals as zeros; multiplying them is a hundred
// times slower. Assembly is never preempted, so no Go code sees the changed mode.
// Kernels that only add, compare and move have no need of it.
func (g *gen) flushing(body func()) func() {
	return func() {
		const flushToZero, denormalsAreZero = 1 << 15, 1 << 6
		saved, changed, mode := g.AllocLocal(4), g.AllocLocal(4), g.GP32()
		g.STMXCSR(saved)
		g.MOVL(saved, mode)
		g.ORL(operand.U32(flushToZero|denormalsAreZero), mode)
		g.MOVL(mode, changed)
		g.LDMXCSR(changed)
		body()
		g.LDMXCSR(saved)
	}
}

func (g *gen) component(path string) gotypes.Component {
	names := strings.Split(path, ".")
	c := g.Param(names[0])
	for _, name := range names[1:] {
		c = c.Field(name)
	}
	return c
}

func resolve(c gotypes.Component) mem {
	basic, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

// arg returns an argument such as "t.ep.ReLU", or for a slice its pointer.
// Kernels may change their arguments, and do so when registers are short.
func (g *gen) arg(path string) mem {
	c := g.component(path)
	if base, err := c.Base().Resolve(); err == nil {
		return base.Addr
	}
	return resolve(c)
}

func (g *gen) lengthOf(path string) mem { return resolve(g.component(path).Len()) }

// copyOf returns a new register that holds x.
func (g *gen) copyOf(x op) register {
	r := g.GP64()
	g.MOVQ(x, r)
	return r
}

// addressOf returns a register that points at an element of a slice argument.
func (g *gen) addressOf(path string, index register) register {
	r := g.copyOf(g.arg(path))
	g.LEAQ(element(r, index), r)
	return r
}

// toBytes turns arguments that count floats into counts of bytes.
func (g *gen) toBytes(paths ...string) {
	for _, path := range paths {
		g.SHLQ(operand.U8(2), g.arg(path))
	}
}

func element(base, index register) mem { return mem{Base: base, Index: index, Scale: 4} }

func imm(n int) op {
	if n < 0 {
		return operand.I32(n)
	}
	return operand.U32(n)
}

func (g *gen) newLabel(name string) label {
	g.labels++
	return label(fmt.Sprintf("%s%d", name, g.labels))
}

func (g *gen) place(l label) { g.Label(string(l)) }

// unless emits body, skipped when jump is taken on the current flags.
func (g *gen) unless(jump func(op), body func()) {
	skip := g.newLabel("skip")
	jump(skip)
	body()
	g.place(skip)
}

// either emits taken for when jump is taken on the current flags, and otherwise.
func (g *gen) either(jump func(op), taken, otherwise func()) {
	end := g.newLabel("end")
	g.unless(jump, func() {
		otherwise()
		g.JMP(end)
	})
	taken()
	g.place(end)
}

// ifGiven emits body for when a slice argument is not nil.
func (g *gen) ifGiven(path string, body func()) {
	g.CMPQ(g.arg(path), imm(0))
	g.unless(g.JE, body)
}

// ifSet emits body for when a bool argument is true.
func (g *gen) ifSet(path string, body func()) {
	g.CMPB(g.arg(path), operand.U8(0))
	g.unless(g.JE, body)
}

// whileAtLeast repeats body while step can be taken from left.
func (g *gen) whileAtLeast(left op, step int, body func()) {
	g.SUBQ(imm(step), left)
	g.unless(g.JL, func() {
		loop := g.newLabel("loop")
		g.place(loop)
		body()
		g.SUBQ(imm(step), left)
		g.JGE(loop)
	})
	g.ADDQ(imm(step), left)
}

// untilSpent runs body and takes step from left, until nothing is left.
func (g *gen) untilSpent(left, step op, body func()) {
	loop := g.newLabel("loop")
	g.place(loop)
	body()
	g.SUBQ(step, left)
	g.JG(loop)
}

// times repeats body n times, which may be 0.
func (g *gen) times(n op, body func()) {
	left := g.copyOf(n)
	g.TESTQ(left, left)
	g.unless(g.JLE, func() { g.untilSpent(left, imm(1), body) })
}
