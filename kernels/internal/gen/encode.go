package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// The fields of a scale, in bytes.
const (
	stepField = 4 * iota
	inverseField
	zeroField
	largestField
	scaleBytes
)

const signBit = 1 << 31

func (g *gen) encoders() {
	g.routine("measure", g.flushing(g.measure))
	g.routine("roundBF16", g.encoder(1, false, func(x []vec, _ mem) vec { return g.roundBF16(x[0]) }))
	g.routine("roundInt8", g.flushing(g.encoder(1, true, g.roundLevels)))
	g.routine("toShorts", g.flushing(g.encoder(2, true, func(levels []vec, _ mem) vec {
		words := g.apply(g.VPACKUSDW, levels[0], levels[1])
		return g.inOrder(g.apply(g.VPMINUW, words, g.bits(0x00ff00ff)), 2)
	})))
	if !g.wide() {
		return
	}
	g.routine("toBytes", g.flushing(g.encoder(4, true, func(levels []vec, _ mem) vec {
		first, second := g.apply(g.VPACKSSDW, levels[0], levels[1]), g.apply(g.VPACKSSDW, levels[2], levels[3])
		return g.inOrder(g.apply(g.VPACKUSWB, first, second), 4)
	})))
	g.routine("toBF16", g.encoder(2, false, func(x []vec, _ mem) vec { return g.narrowBF16(x[0], x[1]) }))
	g.routine("pairBF16", func() {
		order := g.perLane(func(lane int) uint32 { return uint32(lane | (g.lanes+lane)<<16) })
		g.wholeSlices("pairBF16", 2, func(c cursor) {
			c.store("y", g.apply(g.VPERMW, order, g.narrowBF16(c.load("a"), c.load("b"))))
		})()
	})
}

// measure compares floats as integers, under which a NaN is the extreme of its sign.
func (g *gen) measure() {
	g.toBytes("stride")
	bases, to := map[string]register{"x": g.copyOf(g.arg("x"))}, mem{Base: g.copyOf(g.arg("scales"))}
	g.times(g.lengthOf("scales"), func() {
		highs, lows := []vec{g.zero(), g.zero()}, []vec{g.bits(signBit), g.bits(signBit)}
		g.walk(bases, g.arg("cols"), 4, func(c cursor) {
			x, hi, lo := c.load("x"), highs[c.slot%2], lows[c.slot%2]
			g.VPMAXSD(x, hi, hi)
			g.VPMAXUD(x, lo, lo)
		})
		above := g.apply(g.VPMAXSD, highs[0], highs[1])
		below := g.abs(g.apply(g.VPMAXUD, lows[0], lows[1]))
		g.across(g.VPMAXSD, above)
		g.across(g.VPMAXSD, below)
		step := g.atLeast(g.mul(g.add(above, below), g.constant(1/g.float("topLevel"))), g.constant(g.float("leastStep")))
		inverse := g.div(g.constant(1), step)
		g.VMOVSS(step.AsX(), to.Offset(stepField))
		g.VMOVSS(inverse.AsX(), to.Offset(inverseField))
		g.VMOVSS(g.toFloats(g.toIntegers(g.mul(below, inverse))).AsX(), to.Offset(zeroField))
		g.VMOVSS(g.apply(g.VPMAXSD, above, below).AsX(), to.Offset(largestField))
		g.ADDQ(g.arg("stride"), bases["x"])
		g.ADDQ(imm(scaleBytes), to.Base)
	})
}

// toIntegers rounds to the nearest.
func (g *gen) toIntegers(x vec) vec {
	g.VCVTPS2DQ(x, x)
	return x
}

func (g *gen) toFloats(x vec) vec {
	g.VCVTDQ2PS(x, x)
	return x
}

// encoder returns a routine that makes each vector of words from perWord vectors.
// If scaled, pack gets them as levels, not yet clamped, with their row's scale.
func (g *gen) encoder(perWord int, scaled bool, pack func(x []vec, scale mem) vec) func() {
	return func() {
		g.toBytes("e.dstStride", "e.srcStride")
		g.SHLQ(operand.U8(math.Log2(scaleBytes)), g.arg("e.scaleStep"))
		masks, wordMask := g.tailMasks(perWord)
		scale := mem{Base: g.copyOf(g.arg("e.scales"))}
		g.times(g.arg("e.rows"), func() {
			src, dst, left := g.copyOf(g.arg("e.src")), g.copyOf(g.arg("e.dst")), g.copyOf(g.arg("e.cols"))
			prepare := func(x vec) vec { return x }
			if scaled {
				inverse, zero := g.broadcast(scale.Offset(inverseField)), g.broadcast(scale.Offset(zeroField))
				prepare = func(x vec) vec {
					g.VFMADD213PS(zero, inverse, x)
					return g.toIntegers(x)
				}
			}
			encode := func(masks []register, wordMask register) {
				x := make([]vec, perWord)
				for i := range x {
					x[i] = prepare(g.load(mem{Base: src, Disp: i * g.vectorBytes()}, masks[i]))
				}
				g.store(mem{Base: dst}, pack(x, scale), wordMask)
			}
			g.whileAtLeast(left, perWord*g.lanes, func() {
				encode(make([]register, perWord), nil)
				g.ADDQ(imm(perWord*g.vectorBytes()), src)
				g.ADDQ(imm(g.vectorBytes()), dst)
			})
			g.unless(g.JE, func() { encode(masks, wordMask) })
			g.ADDQ(g.copyOf(g.arg("e.srcStride")), g.arg("e.src"))
			g.ADDQ(g.copyOf(g.arg("e.dstStride")), g.arg("e.dst"))
			g.ADDQ(g.arg("e.scaleStep"), scale.Base)
		})
	}
}

// tailMasks returns those of the vectors that make the last, partial vector of a row's words, and its own.
func (g *gen) tailMasks(perWord int) (masks []register, wordMask register) {
	left := g.copyOf(g.arg("e.cols"))
	g.ANDQ(imm(perWord*g.lanes-1), left)
	words := g.copyOf(left)
	g.ADDQ(imm(perWord-1), words)
	g.SHRQ(operand.U8(math.Log2(float64(perWord))), words)
	for range perWord {
		count := g.smaller(left, imm(g.lanes))
		masks = append(masks, g.firstLanes(count))
		g.SUBQ(count, left)
	}
	return masks, g.firstLanes(words)
}

// inOrder undoes the way in which packing mixes its operands, 128 bits at a time.
func (g *gen) inOrder(words vec, perWord int) vec {
	each, run := g.lanes/perWord, 4/perWord
	order := g.perLane(func(lane int) uint32 { return uint32(lane%each/run*4 + lane/each*run + lane%run) })
	return g.apply(g.VPERMD, order, words)
}

func (g *gen) roundLevels(levels []vec, scale mem) vec {
	level := g.clamp(g.toFloats(levels[0]), 0, g.float("topLevel"))
	return g.mul(g.sub(level, g.broadcast(scale.Offset(zeroField))), g.broadcast(scale.Offset(stepField)))
}

// roundBF16 rounds to the nearest, and halves to the even neighbour. A NaN stays as it is.
func (g *gen) roundBF16(x vec) vec {
	odd := g.apply(g.VANDPS, g.apply(g.VPSRLD, x, operand.U8(16)), g.bits(1))
	raised := g.apply(g.VPADDD, g.apply(g.VPADDD, x, odd), g.bits(0x7fff))
	rounded := g.apply(g.VANDPS, raised, g.bits(0xffff0000))
	g.replace(rounded, g.compare(x, unordered, x), x)
	return rounded
}
