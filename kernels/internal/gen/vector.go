package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file hides the differences between AVX2 and AVX-512. A mask is a vector in
// the first and a K register in the second.

type vec = reg.VecVirtual

func (s isa) wide() bool { return s.lanes == 16 }

func (s isa) vectorBytes() int { return 4 * s.lanes }

func (g *gen) vector() vec {
	if g.wide() {
		return g.ZMM()
	}
	return g.YMM()
}

// apply returns a new vector that holds "a instruction b".
func (g *gen) apply(instruction func(...op), a, b op) vec {
	v := g.vector()
	instruction(b, a, v)
	return v
}

func (g *gen) add(a, b op) vec { return g.apply(g.VADDPS, a, b) }
func (g *gen) sub(a, b op) vec { return g.apply(g.VSUBPS, a, b) }
func (g *gen) mul(a, b op) vec { return g.apply(g.VMULPS, a, b) }
func (g *gen) div(a, b op) vec { return g.apply(g.VDIVPS, a, b) }

// atLeast and atMost keep a NaN in x.
func (g *gen) atLeast(x, lo op) vec { return g.apply(g.VMAXPS, lo, x) }
func (g *gen) atMost(x, hi op) vec  { return g.apply(g.VMINPS, hi, x) }

func (g *gen) clamp(x vec, lo, hi float32) vec {
	return g.atMost(g.atLeast(x, g.constant(lo)), g.constant(hi))
}

// fma returns a*b + c in c's register.
func (g *gen) fma(a, b, c vec) vec {
	g.VFMADD231PS(a, b, c)
	return c
}

func (g *gen) zero() vec {
	v := g.vector()
	g.VXORPS(v, v, v)
	return v
}

func (g *gen) broadcast(from mem) vec {
	v := g.vector()
	g.VBROADCASTSS(from, v)
	return v
}

// scalar returns a float32 argument in every lane.
func (g *gen) scalar(name string) vec { return g.broadcast(g.arg(name)) }

// constant returns a new vector with x in every lane.
func (g *gen) constant(x float32) vec { return g.bits(math.Float32bits(x)) }

func (g *gen) bits(x uint32) vec {
	if !slices.Contains(g.constants, x) {
		g.constants = append(g.constants, x)
	}
	return g.broadcast(static("constants", 4*slices.Index(g.constants, x)))
}

// perLane returns a new vector with a constant of its own in each lane.
func (g *gen) perLane(word func(lane int) uint32) vec {
	words := make([]uint32, g.lanes)
	for lane := range words {
		words[lane] = word(lane)
	}
	same := func(other []uint32) bool { return slices.Equal(other, words) }
	if !slices.ContainsFunc(g.tables, same) {
		g.tables = append(g.tables, words)
	}
	return g.load(static("tables", g.vectorBytes()*slices.IndexFunc(g.tables, same)), nil)
}

func static(name string, offset int) mem {
	return operand.NewDataAddr(operand.NewStaticSymbol(name), offset)
}

// data emits the constants, and a vector of ones followed by one of zeros.
func (g *gen) data() {
	emit := func(name string, words []uint32) {
		g.StaticGlobal(name)
		g.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range words {
			g.AppendDatum(operand.U32(word))
		}
	}
	emit("constants", g.constants)
	emit("tables", slices.Concat(g.tables...))
	emit("masks", append(slices.Repeat([]uint32{math.MaxUint32}, g.lanes), make([]uint32, g.lanes)...))
}

// firstLanes returns the mask of the first n lanes, for n from 0 to all.
func (g *gen) firstLanes(n op) register {
	table, back, v := g.GP64(), g.copyOf(n), g.vector()
	g.LEAQ(static("masks", g.vectorBytes()), table)
	g.NEGQ(back)
	g.VMOVUPS(element(table, back), v)
	if !g.wide() {
		return v
	}
	k := g.K()
	g.VPMOVD2M(v, k)
	return k
}

// loadInto reads the lanes of mask, or all if it is nil, and zeroes the others.
func (g *gen) loadInto(v op, from mem, mask register) {
	switch {
	case mask == nil:
		g.VMOVUPS(from, v)
	case g.wide():
		g.VMOVUPS_Z(from, mask, v)
	default:
		g.VMASKMOVPS(from, mask, v)
	}
}

func (g *gen) load(from mem, mask register) vec {
	v := g.vector()
	g.loadInto(v, from, mask)
	return v
}

// operandAt is load for a value that one instruction takes straight from memory.
func (g *gen) operandAt(from mem, mask register) op {
	if mask == nil {
		return from
	}
	return g.load(from, mask)
}

func (g *gen) store(to mem, v op, mask register) {
	switch {
	case mask == nil:
		g.VMOVUPS(v, to)
	case g.wide():
		g.VMOVUPS(v, mask, to)
	default:
		g.VMASKMOVPS(v, mask, to)
	}
}

// Predicates of compare. The negated ones hold for NaN.
const (
	equal        operand.U8 = 0x00
	unordered    operand.U8 = 0x03
	less         operand.U8 = 0x11
	notGreaterEq operand.U8 = 0x19
	notLessEq    operand.U8 = 0x16
)

// compare returns the mask of "a predicate b".
func (g *gen) compare(a op, predicate operand.U8, b op) register {
	var mask register = g.YMM()
	if g.wide() {
		mask = g.K()
	}
	g.VCMPPS(predicate, b, a, mask)
	return mask
}

// widen adds the lanes of more to mask.
func (g *gen) widen(mask, more register) {
	if g.wide() {
		g.KORW(more, mask, mask)
	} else {
		g.VORPS(more, mask, mask)
	}
}

// replace sets the lanes of mask in v to those of x.
func (g *gen) replace(v vec, mask register, x op) {
	if g.wide() {
		g.VBLENDMPS(x, v, mask, v)
	} else {
		g.VBLENDVPS(mask, x, v, v)
	}
}

// keep zeroes v outside mask, unless that is nil.
func (g *gen) keep(v vec, mask register) vec {
	switch {
	case mask == nil:
	case g.wide():
		g.VMOVAPS_Z(v, mask, v)
	default:
		g.VANDPS(mask, v, v)
	}
	return v
}

// gate zeroes v where by is not positive.
func (g *gen) gate(v, by, zero vec) vec { return g.keep(v, g.compare(by, notLessEq, zero)) }

// across combines all lanes of v, and leaves the result in each.
func (g *gen) across(instruction func(...op), v vec) {
	const swapHalves, swapNeighbours = operand.U8(0x4e), operand.U8(0xb1)
	other := g.vector()
	for _, order := range []op{swapHalves, swapNeighbours} {
		g.VPERMILPS(order, v, other)
		instruction(other, v, v)
		if g.wide() {
			g.VSHUFF32X4(order, v, v, other)
			instruction(other, v, v)
		}
	}
	if !g.wide() {
		g.VPERM2F128(operand.U8(1), v, v, other)
		instruction(other, v, v)
	}
}

// eachVector walks over n floats: unroll vectors at a time, then one, then what is
// left under a mask. index counts floats.
func (g *gen) eachVector(n op, unroll int, body func(index register, vectors int, mask register)) {
	index, left := g.copyOf(imm(0)), g.copyOf(n)
	for _, vectors := range slices.Compact([]int{unroll, 1}) {
		g.whileAtLeast(left, vectors*g.lanes, func() {
			body(index, vectors, nil)
			g.ADDQ(imm(vectors*g.lanes), index)
		})
	}
	g.unless(g.JE, func() { body(index, 1, g.firstLanes(left)) })
}
