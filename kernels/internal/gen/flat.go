package main

import (
	"go/types"
	"math"
)

// A cursor is one vector's place in each of a kernel's slices.
type cursor struct {
	g     *gen
	bases map[string]register
	index register
	slot  int // which of the vectors of an unrolled step
	mask  register
}

func (c cursor) address(name string) mem {
	return element(c.bases[name], c.index).Offset(c.slot * c.g.vectorBytes())
}

func (c cursor) load(name string) vec { return c.g.load(c.address(name), c.mask) }

func (c cursor) store(name string, v vec) { c.g.store(c.address(name), v, c.mask) }

// slicesOf loads the pointers of a routine's slices, and returns their length.
func (g *gen) slicesOf(field string) (bases map[string]register, length mem) {
	params := g.signature("routines", field).Params()
	bases = map[string]register{}
	for param := range params.Variables() {
		if _, ok := param.Type().(*types.Slice); ok {
			bases[param.Name()] = g.copyOf(g.arg(param.Name()))
		}
	}
	return bases, g.lengthOf(params.At(0).Name())
}

func (g *gen) walk(bases map[string]register, n op, unroll int, body func(cursor)) {
	g.eachVector(n, unroll, func(index register, vectors int, mask register) {
		for slot := range vectors {
			body(cursor{g, bases, index, slot, mask})
		}
	})
}

// elementwise emits a routine that runs body on each vector of its slices.
func (g *gen) elementwise(field string, body func(cursor)) {
	g.routine(field, g.flushing(g.wholeSlices(field, 1, body)))
}

// light is elementwise for a body of an instruction or two that does not multiply.
func (g *gen) light(field string, body func(cursor)) {
	g.routine(field, g.wholeSlices(field, 4, body))
}

func (g *gen) wholeSlices(field string, unroll int, body func(cursor)) func() {
	return func() {
		bases, n := g.slicesOf(field)
		g.walk(bases, n, unroll, body)
	}
}

func (g *gen) arithmetic() {
	g.light("add", func(c cursor) { c.store("y", g.add(c.load("a"), c.load("b"))) })
	g.light("sub", func(c cursor) { c.store("y", g.sub(c.load("a"), c.load("b"))) })
	g.elementwise("mul", func(c cursor) { c.store("y", g.mul(c.load("a"), c.load("b"))) })
	g.elementwise("div", func(c cursor) { c.store("y", g.div(c.load("a"), c.load("b"))) })
	g.elementwise("mulAdd", func(c cursor) { c.store("y", g.fma(c.load("a"), c.load("b"), c.load("c"))) })
	g.elementwise("affine", func(c cursor) { c.store("y", g.fma(c.load("x"), g.scalar("scale"), g.scalar("shift"))) })
	g.elementwise("axpy", func(c cursor) { c.store("y", g.fma(c.load("x"), g.scalar("alpha"), c.load("y"))) })
	g.light("clip", func(c cursor) { c.store("y", g.atMost(g.atLeast(c.load("x"), g.scalar("lo")), g.scalar("hi"))) })
}

// fold returns, in every lane, the combination of what step adds to its running
// totals over n floats. Four totals hide the latency of the addition.
func (g *gen) fold(bases map[string]register, n op, start float32, combine func(...op), step func(c cursor, total vec)) vec {
	totals := []vec{g.constant(start), g.constant(start), g.constant(start), g.constant(start)}
	g.walk(bases, n, len(totals), func(c cursor) { step(c, totals[c.slot]) })
	total := g.apply(combine, g.apply(combine, totals[0], totals[1]), g.apply(combine, totals[2], totals[3]))
	g.across(combine, total)
	return total
}

func (g *gen) largest(bases map[string]register, n op) vec {
	lowest := float32(math.Inf(-1))
	return g.fold(bases, n, lowest, g.VMAXPS, func(c cursor, total vec) {
		x := c.load("x")
		if c.mask != nil {
			loaded := x
			x = g.constant(lowest)
			g.replace(x, c.mask, loaded)
		}
		g.VMAXPS(total, x, total)
	})
}

func (g *gen) reductions() {
	give := func(v vec) { g.VMOVSS(v.AsX(), resolve(g.ReturnIndex(0))) }
	summing := func(field string, step func(c cursor, total vec)) func() {
		return func() {
			bases, n := g.slicesOf(field)
			give(g.fold(bases, n, 0, g.VADDPS, step))
		}
	}
	g.routine("sum", summing("sum", func(c cursor, total vec) { g.VADDPS(c.load("x"), total, total) }))
	g.routine("dot", g.flushing(summing("dot", func(c cursor, total vec) { g.fma(c.load("a"), c.load("b"), total) })))
	g.routine("squaredDistance", g.flushing(summing("squaredDistance", func(c cursor, total vec) {
		d := g.keep(g.sub(c.load("x"), g.scalar("centre")), c.mask)
		g.fma(d, d, total)
	})))
	g.routine("largest", func() { give(g.largest(g.slicesOf("largest"))) })
	g.byRow("softmax", g.softmax)
}

func (g *gen) norms() {
	g.routine("layerNorm", g.flushing(g.layerNorm))
	g.elementwise("normalize", func(c cursor) {
		c.store("y", g.fma(g.sub(c.load("x"), c.load("mean")), c.load("scale"), c.load("shift")))
	})
	g.elementwise("normalizeGrad", func(c cursor) {
		correction := g.fma(g.sub(c.load("x"), c.load("mean")), c.load("slope"), c.load("shift"))
		c.store("dx", g.fma(c.load("dy"), c.load("scale"), correction))
	})
	g.elementwise("addMoments", func(c cursor) {
		d := g.sub(c.load("x"), c.load("centre"))
		c.store("sums", g.add(c.load("sums"), d))
		c.store("squares", g.fma(d, d, c.load("squares")))
	})
	g.elementwise("addGradSums", func(c cursor) {
		dy := c.load("dy")
		c.store("sums", g.add(c.load("sums"), dy))
		c.store("dots", g.fma(dy, g.sub(c.load("x"), c.load("mean")), c.load("dots")))
	})
}

func (g *gen) optimizers() {
	g.elementwise("sgd", func(c cursor) {
		w := c.load("w")
		grad := g.fma(w, g.scalar("decay"), g.mul(c.load("grad"), g.scalar("gradScale")))
		velocity := g.fma(c.load("velocity"), g.scalar("momentum"), grad)
		g.VFNMADD231PS(velocity, g.scalar("rate"), w)
		c.store("velocity", velocity)
		c.store("w", w)
	})
	g.elementwise("adamW", func(c cursor) {
		grad, m, w := g.mul(c.load("grad"), g.scalar("gradScale")), c.load("m"), g.mul(c.load("w"), g.scalar("shrink"))
		g.fma(g.sub(grad, m), g.scalar("rest1"), m)
		v := g.fma(g.mul(grad, g.scalar("rest2")), grad, g.mul(c.load("v"), g.scalar("beta2")))
		root := g.vector()
		g.VSQRTPS(v, root)
		g.VFNMADD231PS(g.div(m, g.fma(root, g.scalar("unbias"), g.scalar("epsilon"))), g.scalar("rate"), w)
		c.store("m", m)
		c.store("v", v)
		c.store("w", w)
	})
}
