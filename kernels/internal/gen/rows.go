package main

// walkInterleaved is walk for a long body.
func (g *gen) walkInterleaved(bases map[string]register, n op, body func(cursor)) {
	g.eachVector(n, g.interleaved(), func(index register, vectors int, mask register) {
		g.interleave(vectors, func(slot int) { body(cursor{g, bases, index, slot, mask}) })
	})
}

// byRow emits a routine of y, x, rows, cols and stride.
func (g *gen) byRow(field string, row func(bases map[string]register, cols op)) {
	g.routine(field, g.flushing(func() {
		g.toBytes("stride")
		bases, _ := g.slicesOf(field)
		g.untilSpent(g.copyOf(g.arg("rows")), imm(1), func() {
			row(bases, g.arg("cols"))
			g.ADDQ(g.arg("stride"), bases["x"])
			g.ADDQ(g.arg("stride"), bases["y"])
		})
	}))
}

func (g *gen) softmax(bases map[string]register, cols op) {
	largest, total := g.largest(bases, cols), g.zero()
	g.walkInterleaved(bases, cols, func(c cursor) {
		power := g.keep(g.quickExp(g.sub(c.load("x"), largest), 1), c.mask)
		c.store("y", power)
		g.VADDPS(power, total, total)
	})
	g.across(g.VADDPS, total)
	scale := g.div(g.constant(1), total)
	g.walk(bases, cols, 4, func(c cursor) { c.store("y", g.mul(c.load("y"), scale)) })
}

func (g *gen) layerNorm() {
	bases, n := g.slicesOf("layerNorm")
	cols, count := g.copyOf(g.lengthOf("scale")), g.zero()
	g.VCVTSI2SSQ(cols, count.AsX(), count.AsX())
	g.VBROADCASTSS(count.AsX(), count)
	g.untilSpent(g.copyOf(n), cols, func() {
		mean := g.div(g.fold(bases, cols, 0, g.VADDPS, func(c cursor, total vec) { g.VADDPS(c.load("x"), total, total) }), count)
		squares := g.fold(bases, cols, 0, g.VADDPS, func(c cursor, total vec) {
			d := g.keep(g.sub(c.load("x"), mean), c.mask)
			g.fma(d, d, total)
		})
		deviation := g.add(g.div(squares, count), g.scalar("epsilon"))
		g.VSQRTPS(deviation, deviation)
		inverse := g.div(g.constant(1), deviation)
		g.walk(bases, cols, 2, func(c cursor) {
			c.store("y", g.fma(g.mul(g.sub(c.load("x"), mean), inverse), c.load("scale"), c.load("shift")))
		})
		g.LEAQ(element(bases["x"], cols), bases["x"])
		g.LEAQ(element(bases["y"], cols), bases["y"])
	})
}
