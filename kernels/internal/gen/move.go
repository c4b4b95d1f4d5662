package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *gen) moves() {
	g.routine("copyRows", g.copyRows)
	g.routine("transpose", g.transpose)
	g.routine("interleave3", g.interleave3)
	g.routine("finishRows", g.finishRows)
}

func (g *gen) finishRows() {
	g.toBytes("dstStride", "srcStride")
	bases, _ := g.slicesOf("finishRows")
	for _, name := range []string{"ep.Bias", "ep.Add", "ep.Gate"} {
		bases[name] = g.copyOf(g.arg(name))
	}
	zero := g.zero()
	g.untilSpent(g.arg("rows"), imm(1), func() {
		g.eachVector(g.arg("cols"), 2, func(index register, vectors int, mask register) {
			values := make([]vec, vectors)
			each := func(body func(cursor)) func() {
				return func() {
					for slot := range vectors {
						body(cursor{g, bases, index, slot, mask})
					}
				}
			}
			each(func(c cursor) { values[c.slot] = c.load("src") })()
			for _, term := range []string{"ep.Bias", "ep.Add"} {
				g.ifGiven(term, each(func(c cursor) { g.VADDPS(c.load(term), values[c.slot], values[c.slot]) }))
			}
			g.ifSet("ep.ReLU", each(func(c cursor) { g.VMAXPS(values[c.slot], zero, values[c.slot]) }))
			g.ifGiven("ep.Gate", each(func(c cursor) { g.gate(values[c.slot], c.load("ep.Gate"), zero) }))
			each(func(c cursor) { c.store("dst", values[c.slot]) })()
		})
		for _, name := range []string{"dst", "ep.Add", "ep.Gate"} {
			g.ADDQ(g.arg("dstStride"), bases[name])
		}
		g.ADDQ(g.arg("srcStride"), bases["src"])
	})
}

func (g *gen) interleave3() {
	const rows = 3
	g.toBytes("srcStride")
	dst, src, stride := g.copyOf(g.arg("dst")), g.copyOf(g.arg("src")), g.copyOf(g.arg("srcStride"))
	// Lane l of vector v comes from row (v*lanes+l) % 3, so three masks serve all vectors.
	var orders [rows]vec
	var thirds [rows]register
	for v := range rows {
		orders[v] = g.perLane(func(lane int) uint32 { return uint32((v*g.lanes + lane) / rows) })
		thirds[v] = g.compare(g.perLane(func(lane int) uint32 { return math.Float32bits(float32(lane % rows)) }), equal, g.constant(float32(v)))
	}
	g.untilSpent(g.arg("cols"), imm(g.lanes), func() {
		planes := []vec{g.load(mem{Base: src}, nil), g.load(mem{Base: src, Index: stride, Scale: 1}, nil), g.load(mem{Base: src, Index: stride, Scale: 2}, nil)}
		for v, order := range orders {
			mixed := g.apply(g.VPERMPS, order, planes[0])
			for row := 1; row < rows; row++ {
				g.replace(mixed, thirds[(row+rows-v*g.lanes%rows)%rows], g.apply(g.VPERMPS, order, planes[row]))
			}
			g.store(mem{Base: dst, Disp: v * g.vectorBytes()}, mixed, nil)
		}
		g.ADDQ(imm(g.vectorBytes()), src)
		g.ADDQ(imm(rows*g.vectorBytes()), dst)
	})
}

func (g *gen) copyRows() {
	const rowsAhead = 8 // the hardware does not follow long strides
	g.toBytes("dstStride", "srcStride")
	bases, _ := g.slicesOf("copyRows")
	stride := g.copyOf(g.arg("srcStride"))
	bases["ahead"] = g.GP64()
	g.times(g.arg("rows"), func() {
		g.LEAQ(mem{Base: bases["src"], Index: stride, Scale: rowsAhead}, bases["ahead"])
		g.walk(bases, g.arg("cols"), len(g.heights), func(c cursor) {
			g.PREFETCHT0(c.address("ahead"))
			c.store("dst", c.load("src"))
		})
		g.ADDQ(g.arg("dstStride"), bases["dst"])
		g.ADDQ(stride, bases["src"])
	})
}

// transpose walks over square blocks, along the rows of src.
func (g *gen) transpose() {
	g.toBytes("dstStride", "srcStride")
	lanes := imm(g.lanes)
	srcStride, dstStride := g.copyOf(g.arg("srcStride")), g.copyOf(g.arg("dstStride"))
	rowsLeft := g.copyOf(g.arg("rows"))
	g.untilSpent(rowsLeft, lanes, func() {
		src, dst, colsLeft := g.copyOf(g.arg("src")), g.copyOf(g.arg("dst")), g.copyOf(g.arg("cols"))
		rows := g.smaller(rowsLeft, lanes)
		g.untilSpent(colsLeft, lanes, func() {
			cols := g.smaller(colsLeft, lanes)
			block := func(rows, cols register) func() {
				return func() {
					square := g.physicalVectors()
					g.eachLine(g.copyOf(src), srcStride, rows, cols, func(i int, at mem, mask register) { g.loadInto(square[i], at, mask) })
					columns := g.shuffleSquare(square)
					g.eachLine(dst, dstStride, cols, rows, func(i int, at mem, mask register) { g.store(at, columns[i], mask) })
				}
			}
			g.CMPQ(g.smaller(rows, cols), lanes)
			g.either(g.JE, block(nil, nil), block(rows, cols))
			g.ADDQ(imm(g.vectorBytes()), src)
		})
		g.ADDQ(imm(g.vectorBytes()), g.arg("dst"))
		down := g.GP64()
		g.IMUL3Q(lanes, srcStride, down)
		g.ADDQ(down, g.arg("src"))
	})
}

func (g *gen) smaller(a register, b op) register {
	r := g.copyOf(b)
	g.CMPQ(a, r)
	g.CMOVQLT(a, r)
	return r
}

func (g *gen) larger(a register, b op) register {
	r := g.copyOf(b)
	g.CMPQ(a, r)
	g.CMOVQGT(a, r)
	return r
}

// eachLine visits count lines of a block, each length long, and moves at past them.
// Both are nil for a whole block.
func (g *gen) eachLine(at, stride, count, length register, visit func(i int, at mem, mask register)) {
	var mask register
	if length != nil {
		mask = g.firstLanes(length)
	}
	done := g.newLabel("done")
	for i := range g.lanes {
		if count != nil && i > 0 {
			g.CMPQ(count, imm(i))
			g.JE(done)
		}
		visit(i, mem{Base: at}, mask)
		g.ADDQ(stride, at)
	}
	g.place(done)
}

// physicalVectors returns a square's registers and a spare. They are named outright
// because a partial block leaves some unwritten, which the allocator cannot follow.
func (g *gen) physicalVectors() []op {
	size := reg.S256
	if g.wide() {
		size = reg.S512
	}
	vectors := make([]op, g.lanes+1)
	for i := range vectors {
		vectors[i] = reg.Vector.Lookup(reg.Index(i), size)
	}
	return vectors
}

// shuffleSquare transposes the rows in v and returns the registers of the columns.
func (g *gen) shuffleSquare(v []op) []op {
	type shuffle func(b, a, to op)
	plain := func(instruction func(...op)) shuffle { return func(b, a, to op) { instruction(b, a, to) } }
	quarters := func(wide, narrow operand.U8) shuffle {
		return func(b, a, to op) {
			if g.wide() {
				g.VSHUFF32X4(wide, b, a, to)
			} else {
				g.VPERM2F128(narrow, b, a, to)
			}
		}
	}
	for distance := 1; distance < g.lanes; distance *= 2 {
		low, high := quarters(0x88, 0x20), quarters(0xdd, 0x31)
		switch distance {
		case 1:
			low, high = plain(g.VUNPCKLPS), plain(g.VUNPCKHPS)
		case 2:
			low, high = plain(g.VUNPCKLPD), plain(g.VUNPCKHPD)
		}
		for i := range g.lanes {
			if i&distance == 0 {
				low(v[i+distance], v[i], v[g.lanes])
				high(v[i+distance], v[i], v[i+distance])
				v[i], v[g.lanes] = v[g.lanes], v[i]
			}
		}
	}
	for i := 0; i < g.lanes; i += 4 {
		v[i+1], v[i+2] = v[i+2], v[i+1]
	}
	return v
}
