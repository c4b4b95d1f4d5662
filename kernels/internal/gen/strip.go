package main

import "math"

// blockSlots is how many results a strip kernel keeps in flight: that many pixels,
// or that many vectors of one pixel.
const blockSlots = 4

// A block is the results in flight.
type block struct {
	*gen
	channel         register
	pixels, vectors int
	mask            register
}

func (g *gen) strips() {
	g.routine("depthwise", g.flushing(g.strip(block.depthwise)))
	g.routine("maxPool", g.strip(block.maxPool))
	g.routine("maxPoolGrad", g.strip(block.maxPoolGrad))
}

func (g *gen) strip(body func(block)) func() {
	return func() {
		for _, pixels := range []int{blockSlots, 1} {
			g.whileAtLeast(g.arg("s.pixels"), pixels, func() {
				g.eachVector(g.arg("s.channels"), blockSlots/pixels, func(channel register, vectors int, mask register) {
					body(block{g, channel, pixels, vectors, mask})
				})
				for _, side := range []string{"s.in", "s.out"} {
					step := g.copyOf(g.arg(side + "Step"))
					g.IMUL3Q(imm(pixels), step, step)
					g.ADDQ(step, g.arg(side+"At"))
				}
			})
		}
	}
}

func (b block) fill(value func() vec) []vec {
	slots := make([]vec, b.pixels*b.vectors)
	for i := range slots {
		slots[i] = value()
	}
	return slots
}

// eachSlot visits the block's vectors in a slice, from index on, with pixels step apart.
func (b block) eachSlot(path string, index, step register, visit func(slot int, at mem)) {
	base := b.addressOf(path, index)
	for slot := range b.pixels * b.vectors {
		switch {
		case b.pixels == 1:
			visit(slot, mem{Base: base, Disp: slot * b.vectorBytes()})
		case slot%2 == 1:
			visit(slot, element(base, step))
		default:
			if slot > 0 {
				b.LEAQ(mem{Base: base, Index: step, Scale: 8}, base)
			}
			visit(slot, mem{Base: base})
		}
	}
}

// eachOutput is eachSlot for a slice that is laid out like the output.
func (b block) eachOutput(path string, visit func(slot int, at mem)) {
	index := b.copyOf(b.channel)
	b.ADDQ(b.arg("s.outAt"), index)
	b.eachSlot(path, index, b.copyOf(b.arg("s.outStep")), visit)
}

func (b block) storeAll(path string, values []vec) {
	b.eachOutput(path, func(slot int, at mem) { b.store(at, values[slot], b.mask) })
}

// perChannel loads each slot's vector of a slice that all pixels share.
func (b block) perChannel(path string, index register) []vec {
	base := b.addressOf(path, index)
	var slots []vec
	for v := range b.vectors {
		slots = append(slots, b.load(mem{Base: base, Disp: v * b.vectorBytes()}, b.mask))
	}
	for len(slots) < b.pixels {
		slots = append(slots, slots[0])
	}
	return slots
}

// A tap is one position in the window.
type tap struct{ in, step, weight register }

// eachTap loops over the window. The weight's index starts at weightBase plus weightAt.
func (b block) eachTap(weightBase op, body func(tap)) {
	inRow, weightRow, step := b.copyOf(b.channel), b.copyOf(weightBase), b.copyOf(b.arg("s.inStep"))
	b.ADDQ(b.arg("s.inAt"), inRow)
	b.ADDQ(b.arg("s.weightAt"), weightRow)
	b.times(b.arg("s.tapRows"), func() {
		t := tap{b.copyOf(inRow), step, b.copyOf(weightRow)}
		b.times(b.arg("s.tapCols"), func() {
			body(t)
			b.ADDQ(b.arg("s.inColGap"), t.in)
			b.ADDQ(b.arg("s.weightColGap"), t.weight)
		})
		b.ADDQ(b.arg("s.inRowGap"), inRow)
		b.ADDQ(b.arg("s.weightRowGap"), weightRow)
	})
}

func (b block) nameOf(t tap) vec { return b.broadcast(element(b.copyOf(b.arg("s.weights")), t.weight)) }

func (b block) depthwise() {
	sums := b.fill(b.zero)
	b.ifGiven("s.ep.Bias", func() {
		for slot, bias := range b.perChannel("s.ep.Bias", b.channel) {
			b.VMOVAPS(bias, sums[slot])
		}
	})
	b.eachTap(b.channel, func(t tap) {
		weights := b.perChannel("s.weights", t.weight)
		b.eachSlot("s.in", t.in, t.step, func(slot int, at mem) {
			b.VFMADD231PS(b.operandAt(at, b.mask), weights[slot], sums[slot])
		})
	})
	b.ifGiven("s.ep.Add", func() {
		b.eachOutput("s.ep.Add", func(slot int, at mem) { b.VADDPS(b.operandAt(at, b.mask), sums[slot], sums[slot]) })
	})
	zero := b.zero()
	b.ifSet("s.ep.ReLU", func() {
		for _, sum := range sums {
			b.VMAXPS(sum, zero, sum)
		}
	})
	b.ifGiven("s.ep.Gate", func() {
		b.eachOutput("s.ep.Gate", func(slot int, at mem) { b.gate(sums[slot], b.load(at, b.mask), zero) })
	})
	b.storeAll("s.out", sums)
}

func (b block) maxPool() {
	best := b.fill(func() vec { return b.constant(float32(math.Inf(-1))) })
	picks := b.fill(func() vec { return b.constant(-1) })
	b.eachTap(imm(0), func(t tap) {
		name := b.nameOf(t)
		b.eachSlot("s.in", t.in, t.step, func(slot int, at mem) {
			x := b.load(at, b.mask)
			better := b.compare(best[slot], less, x)
			b.widen(better, b.compare(x, unordered, x))
			b.replace(best[slot], better, x)
			b.replace(picks[slot], better, name)
		})
	})
	b.storeAll("s.out", best)
	b.ifGiven("s.picks", func() { b.storeAll("s.picks", picks) })
}

func (b block) maxPoolGrad() {
	sums := b.fill(b.zero)
	b.eachTap(imm(0), func(t tap) {
		name, terms := b.nameOf(t), b.fill(b.vector)
		b.eachSlot("s.in", t.in, t.step, func(slot int, at mem) { b.loadInto(terms[slot], at, b.mask) })
		b.eachSlot("s.picks", t.in, t.step, func(slot int, at mem) {
			b.keep(terms[slot], b.compare(name, equal, b.operandAt(at, b.mask)))
		})
		b.ifGiven("s.ep.Gate", func() {
			zero := b.zero()
			b.eachSlot("s.ep.Gate", t.in, t.step, func(slot int, at mem) { b.gate(terms[slot], b.load(at, b.mask), zero) })
		})
		for slot, sum := range sums {
			b.VADDPS(terms[slot], sum, sum)
		}
	})
	b.storeAll("s.out", sums)
}
