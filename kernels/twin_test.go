package kernels

import (
	"math"
	"slices"
	"testing"
)

// vectorCalls call each routine that works on whole slices. Results go to v.
var vectorCalls = map[string]func(r *routines, v [][]float32){
	"relu":      func(r *routines, v [][]float32) { r.relu(v[0], v[1], 1, len(v[0]), 0) },
	"relu6":     func(r *routines, v [][]float32) { r.relu6(v[0], v[1], 1, len(v[0]), 0) },
	"round":     func(r *routines, v [][]float32) { r.round(v[0], v[1], 1, len(v[0]), 0) },
	"sigmoid":   func(r *routines, v [][]float32) { r.sigmoid(v[0], v[1], 1, len(v[0]), 0) },
	"tanh":      func(r *routines, v [][]float32) { r.tanh(v[0], v[1], 1, len(v[0]), 0) },
	"gelu":      func(r *routines, v [][]float32) { r.gelu(v[0], v[1], 1, len(v[0]), 0) },
	"silu":      func(r *routines, v [][]float32) { r.silu(v[0], v[1], 1, len(v[0]), 0) },
	"hardSwish": func(r *routines, v [][]float32) { r.hardSwish(v[0], v[1], 1, len(v[0]), 0) },
	"exp":       func(r *routines, v [][]float32) { r.exp(v[1], v[1], 1, len(v[0]), 0) },
	"erf":       func(r *routines, v [][]float32) { r.erf(v[0], v[1], 1, len(v[0]), 0) },

	"reluGrad":      func(r *routines, v [][]float32) { r.reluGrad(v[0], v[2], v[1]) },
	"sigmoidGrad":   func(r *routines, v [][]float32) { r.sigmoidGrad(v[0], v[2], v[3]) },
	"tanhGrad":      func(r *routines, v [][]float32) { r.tanhGrad(v[0], v[2], v[3]) },
	"geluGrad":      func(r *routines, v [][]float32) { r.geluGrad(v[0], v[2], v[1]) },
	"siluGrad":      func(r *routines, v [][]float32) { r.siluGrad(v[0], v[2], v[1]) },
	"hardSwishGrad": func(r *routines, v [][]float32) { r.hardSwishGrad(v[0], v[2], v[1]) },
	"erfGrad":       func(r *routines, v [][]float32) { r.erfGrad(v[2], v[2], v[1]) },

	"add":    func(r *routines, v [][]float32) { r.add(v[0], v[1], v[2]) },
	"sub":    func(r *routines, v [][]float32) { r.sub(v[0], v[1], v[2]) },
	"mul":    func(r *routines, v [][]float32) { r.mul(v[0], v[0], v[2]) },
	"div":    func(r *routines, v [][]float32) { r.div(v[0], v[1], v[2]) },
	"mulAdd": func(r *routines, v [][]float32) { r.mulAdd(v[0], v[2], v[3], v[4]) },
	"affine": func(r *routines, v [][]float32) { r.affine(v[0], v[1], 0.3, -2) },
	"clip":   func(r *routines, v [][]float32) { r.clip(v[0], v[1], -1, 6) },
	"axpy":   func(r *routines, v [][]float32) { r.axpy(v[0], v[2], -1.5) },

	"sum":             func(r *routines, v [][]float32) { v[0][0] = r.sum(v[2]) },
	"largest":         func(r *routines, v [][]float32) { r.affine(v[2], v[2], 1, -2); v[0][0] = r.largest(v[2]) },
	"dot":             func(r *routines, v [][]float32) { v[0][0] = r.dot(v[2], v[3]) },
	"squaredDistance": func(r *routines, v [][]float32) { v[0][0] = r.squaredDistance(v[2], 0.4) },
	"softmax":         func(r *routines, v [][]float32) { r.softmax(v[0], v[1], 1, len(v[0]), 0) },

	"layerNorm":     func(r *routines, v [][]float32) { r.layerNorm(v[0], v[2], v[3], v[4], 0.1) },
	"normalize":     func(r *routines, v [][]float32) { r.normalize(v[0], v[2], v[3], v[4], v[5]) },
	"normalizeGrad": func(r *routines, v [][]float32) { r.normalizeGrad(v[0], v[0], v[2], v[3], v[4], v[5], v[6]) },
	"addMoments":    func(r *routines, v [][]float32) { r.addMoments(v[0], v[2], v[3], v[4]) },
	"addGradSums":   func(r *routines, v [][]float32) { r.addGradSums(v[0], v[2], v[3], v[4], v[5]) },

	"sgd": func(r *routines, v [][]float32) { r.sgd(v[0], v[2], v[3], 0.5, 0.01, 0.9, 0.1) },
	"adamW": func(r *routines, v [][]float32) {
		r.affine(v[4], v[4], 1, 1.5)
		r.adamW(v[0], v[2], v[3], v[4], 0.5, 0.99, 0.1, 0.999, 0.001, 1.2, 1e-8, 0.1)
	},
}

func TestVectorRoutinesMatchTheirTwins(t *testing.T) {
	trials(t, 100, func(c *trial) {
		n := c.oneOf(c.between(1, 20), c.between(1, 150))
		got, want := make([][]float32, 7), make([][]float32, 7)
		start := make([][]float32, 7)
		for i := range got {
			start[i], got[i] = c.floats(n), c.floats(n)
		}
		affineGo(start[1], start[1], float32(c.oneOf(1, 5, 30)), 0)
		for name, call := range vectorCalls {
			for i := range got {
				copy(got[i], start[i])
				want[i] = slices.Clone(start[i])
			}
			call(&cpu.routines, got)
			call(&goRoutines, want)
			for i := range got {
				c.near(name, got[i], want[i], 4e-6)
			}
		}
	})
}

func TestActivationsAtTheEnds(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	x := []float32{0, -1e30, 1e30, -100, 100, nan, -inf, inf}
	trials(t, 1, func(c *trial) {
		for f, want := range map[Activation][]float32{
			ReLU:      {0, 0, 1e30, 0, 100, nan, 0, inf},
			Sigmoid:   {0.5, 0, 1, 0, 1, nan, 0, 1},
			Tanh:      {0, -1, 1, -1, 1, nan, -1, 1},
			Erf:       {0, -1, 1, -1, 1, nan, -1, 1},
			Exp:       {1, 0, inf, 0, inf, nan, 0, inf},
			GELU:      {0, 0, 1e30, 0, 100, nan},
			SiLU:      {0, 0, 1e30, 0, 100, nan},
			HardSwish: {0, 0, 1e30, 0, 100, nan},
		} {
			got := make([]float32, len(want))
			f.Apply(got, x[:len(want)])
			c.near(f.String(), got, want, 1e-7)
		}
		got := make([]float32, 3)
		Softmax(got, []float32{-inf, 1000, 1000}, 3)
		c.near("Softmax", got, []float32{0, 0.5, 0.5}, 0)
	})
}

func TestActivationsAreCloseEverywhere(t *testing.T) {
	x := make([]float32, 40_001)
	for i := range x {
		x[i] = float32(i-len(x)/2) / 1000
	}
	trials(t, 1, func(c *trial) {
		for f, exact := range map[Activation]func(y, x []float32, rows, cols, stride int){
			GELU: goRoutines.gelu, SiLU: goRoutines.silu, Sigmoid: goRoutines.sigmoid,
		} {
			got, want := make([]float32, len(x)), make([]float32, len(x))
			f.Apply(got, x)
			exact(want, x, 1, len(x), 0)
			c.near(f.String(), got, want, 3e-7)
		}
	})
}
