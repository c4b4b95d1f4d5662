package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// Minimax polynomials, lowest power first.
var (
	// (e^r - 1 - r) / r² for |r| <= ln(2)/2. It gives e^r - 1 to a relative 1.4e-8.
	expTerms = []float32{0.499999982, 0.166665435, 0.0416672004, 0.00836654141, 0.0013882526}
	// ln(1 - erf(x)) / x for 0 <= x <= 4. It gives erf to a relative 3.6e-8.
	erfTerms = []float32{
		-1.12837921, -0.636616491, -0.10281445, 0.0193218253,
		-0.000205864489, -0.00125164281, 0.000380964973, -4.07031857e-05,
	}
)

func (g *gen) polynomial(x vec, terms []float32) vec {
	sum := g.constant(terms[len(terms)-1])
	for i := len(terms) - 2; i >= 0; i-- {
		g.VFMADD213PS(g.constant(terms[i]), x, sum)
	}
	return sum
}

// splitExp writes e^x as 2^n * (1+fraction), and returns 2^(n+offset) as power.
func (g *gen) splitExp(x vec, offset float32) (power, fraction vec) {
	const ln2High, exponentBias, mantissaBits = 0.693359375, 127, 23
	// Adding this rounds to an integer and leaves the biased exponent in the low bits.
	rounder := 1.5*(1<<mantissaBits) + exponentBias + offset
	rounded := g.fma(x, g.constant(math.Log2E), g.constant(rounder))
	n := g.sub(rounded, g.constant(rounder))
	r := g.constant(-ln2High)
	g.VFMADD213PS(x, n, r)
	g.fma(n, g.constant(ln2High-math.Ln2), r)
	return g.apply(g.VPSLLD, rounded, operand.U8(mantissaBits)), g.fma(g.polynomial(r, expTerms), g.mul(r, r), r)
}

// exp carries half the power, so that its ends reach 0 and infinity at the right places.
func (g *gen) exp(x vec) vec {
	half, fraction := g.splitExp(g.clamp(x, -87.5, 89.5), -1)
	two := g.constant(2)
	return g.mul(half, g.fma(fraction, two, two))
}

// expm1 returns e^x - 1, accurate near 0, for |x| < 87.
func (g *gen) expm1(x vec) vec {
	power, fraction := g.splitExp(x, 0)
	return g.fma(fraction, power, g.sub(power, g.constant(1)))
}

func (g *gen) abs(x vec) vec { return g.apply(g.VANDPS, x, g.bits(1<<31-1)) }

func (g *gen) erf(x vec) vec {
	a := g.atMost(g.abs(x), g.constant(4))
	size := g.abs(g.expm1(g.mul(a, g.polynomial(a, erfTerms))))
	return g.apply(g.VORPS, size, g.apply(g.VANDPS, x, g.bits(1<<31)))
}

func (g *gen) tanh(x vec) vec {
	e := g.expm1(g.clamp(g.add(x, x), -20, 20))
	return g.div(e, g.add(e, g.constant(2)))
}

// quickExp is e^(sign*x) to a relative error that grows with x, as that of x itself does.
// That is too little to show in a sum with 1.
func (g *gen) quickExp(x vec, sign float32) vec {
	if !g.wide() {
		return g.exp(g.mul(x, g.constant(sign)))
	}
	const downward = operand.U8(0b1001)
	var terms []float32
	for _, term := range interpolate(func(t float64) float64 { return (math.Exp2(t+0.5) - 1) / (t + 0.5) }, 4) {
		terms = append(terms, float32(term))
	}
	power, fraction := g.mul(x, g.constant(sign*math.Log2E)), g.vector()
	g.VREDUCEPS(downward, power, fraction)
	slope := g.polynomial(g.sub(fraction, g.constant(0.5)), terms)
	return g.apply(g.VSCALEFPS, g.fma(slope, fraction, g.constant(1)), power)
}

// overLogistic returns y / (1 + e^-x).
func (g *gen) overLogistic(y, x vec) vec { return g.div(y, g.add(g.quickExp(x, -1), g.constant(1))) }

func (g *gen) sigmoid(x vec) vec { return g.overLogistic(g.constant(1), x) }

// gelu is ReLU less |x| times the normal tail beyond |x|, which past 6 is lost in rounding.
func (g *gen) gelu(x vec) vec {
	degree := 6
	if g.wide() {
		degree = 5
	}
	size := g.apply(g.VMINPS, g.abs(x), g.constant(5.999))
	y := g.atLeast(x, g.zero())
	g.VFNMADD231PS(g.piecewise(size, func(x float64) float64 { return math.Erfc(x/math.Sqrt2) / 2 }, 6, degree), size, y)
	return y
}

func (g *gen) normalCDF(x vec) vec {
	erf, half := g.erf(g.mul(x, g.constant(1/math.Sqrt2))), g.constant(0.5)
	return g.fma(erf, half, half)
}

// bell returns height * e^(rate*x²).
func (g *gen) bell(x vec, height, rate float32) vec {
	return g.mul(g.exp(g.mul(g.mul(x, x), g.constant(rate))), g.constant(height))
}

func (g *gen) hardSwishSlope(x vec) vec {
	slope, one := g.fma(x, g.constant(1.0/3), g.constant(0.5)), g.constant(1)
	g.replace(one, g.compare(x, notGreaterEq, g.constant(3)), slope)
	return g.keep(one, g.compare(x, notLessEq, g.constant(-3)))
}

func (g *gen) activations() {
	unary := func(field string, f func(x vec) vec) {
		g.byRow(field, func(bases map[string]register, cols op) {
			g.walkInterleaved(bases, cols, func(c cursor) { c.store("y", f(c.load("x"))) })
		})
	}
	chain := func(field string, slope func(at vec) vec) {
		g.elementwise(field, func(c cursor) { c.store("dx", g.mul(slope(c.load("at")), c.load("dy"))) })
	}
	unary("relu", func(x vec) vec { return g.atLeast(x, g.zero()) })
	unary("relu6", func(x vec) vec { return g.clamp(x, 0, 6) })
	g.light("reluGrad", func(c cursor) { c.store("dx", g.gate(c.load("dy"), c.load("at"), g.zero())) })

	unary("exp", g.exp)
	unary("round", func(x vec) vec {
		const toNearest = operand.U8(0)
		if g.wide() {
			g.VRNDSCALEPS(toNearest, x, x)
		} else {
			g.VROUNDPS(toNearest, x, x)
		}
		return x
	})

	unary("sigmoid", g.sigmoid)
	chain("sigmoidGrad", func(y vec) vec { return g.mul(y, g.sub(g.constant(1), y)) })

	unary("tanh", g.tanh)
	chain("tanhGrad", func(y vec) vec { return g.fma(y, g.sub(g.zero(), y), g.constant(1)) })

	unary("erf", g.erf)
	chain("erfGrad", func(x vec) vec { return g.bell(x, 2/math.SqrtPi, -1) })

	unary("gelu", g.gelu)
	chain("geluGrad", func(x vec) vec { return g.fma(x, g.bell(x, 1/(math.Sqrt2*math.SqrtPi), -0.5), g.normalCDF(x)) })

	unary("silu", func(x vec) vec { return g.overLogistic(x, x) })
	chain("siluGrad", func(x vec) vec {
		s := g.sigmoid(x)
		return g.mul(s, g.fma(x, g.sub(g.constant(1), s), g.constant(1)))
	})

	unary("hardSwish", func(x vec) vec { return g.mul(x, g.clamp(g.fma(x, g.constant(1.0/6), g.constant(0.5)), 0, 1)) })
	chain("hardSwishGrad", g.hardSwishSlope)
}
