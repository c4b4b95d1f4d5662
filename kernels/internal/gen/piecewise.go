package main

import "math"

// piecewise returns f(x), for x from 0 up to end, by a polynomial for each of as many
// equal pieces as a vector has lanes. A permutation picks each lane's terms.
func (g *gen) piecewise(x vec, f func(float64) float64, end float64, degree int) vec {
	const rounder = 1.5 * (1 << 23) // adding it leaves the nearest integer in the low bits
	width := end / float64(g.lanes)
	place := g.fma(x, g.constant(float32(1/width)), g.constant(-0.5))
	piece := g.add(place, g.constant(rounder))
	offset := g.sub(place, g.sub(piece, g.constant(rounder)))
	term := func(power int) vec {
		return g.apply(g.VPERMPS, piece, g.perLane(func(lane int) uint32 {
			terms := interpolate(func(t float64) float64 { return f((float64(lane) + 0.5 + t) * width) }, degree)
			return math.Float32bits(float32(terms[power]))
		}))
	}
	sum := term(degree)
	for power := degree - 1; power >= 0; power-- {
		g.VFMADD213PS(term(power), offset, sum)
	}
	return sum
}

// interpolate returns the polynomial, lowest power first, that meets f at Chebyshev's nodes between -1/2 and 1/2.
func interpolate(f func(float64) float64, degree int) []float64 {
	node := func(i int) float64 { return math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1)) / 2 }
	terms := make([]float64, degree+1)
	for i := range terms {
		basis := make([]float64, degree+1) // Lagrange's, times f at this node
		basis[0] = f(node(i))
		for j := range terms {
			for power := degree; power >= 0 && j != i; power-- {
				basis[power] *= -node(j)
				if power > 0 {
					basis[power] += basis[power-1]
				}
				basis[power] /= node(i) - node(j)
			}
		}
		for power, term := range basis {
			terms[power] += term
		}
	}
	return terms
}
