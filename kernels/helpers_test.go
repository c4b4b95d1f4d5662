package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A trial draws the shapes and operands of one seeded case.
type trial struct {
	*testing.T
	*rand.Rand
	free []func()
	// what describes the case in a failure.
	what string
}

// otherTiers are those that this CPU can run but would never choose.
var otherTiers []*tier

func testedTiers() []*tier { return slices.Concat(tiers, otherTiers) }

// trials runs count cases on every tier that this CPU has.
func trials(t *testing.T, count int, body func(*trial)) {
	if testing.Short() {
		count = ceilDiv(count, 5)
	}
	for _, each := range testedTiers() {
		t.Run(each.name, func(t *testing.T) {
			useTier(t, each)
			for seed := range uint64(count) {
				c := &trial{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), what: fmt.Sprint("seed ", seed)}
				body(c)
				for _, free := range c.free {
					free()
				}
			}
		})
	}
}

func useTier(t testing.TB, chosen *tier) {
	before := cpu
	cpu = chosen
	t.Cleanup(func() { cpu = before })
}

func (c *trial) describe(format string, args ...any) { c.what += ", " + fmt.Sprintf(format, args...) }

func (c *trial) between(lo, hi int) int { return lo + c.IntN(hi-lo+1) }

func (c *trial) oneOf(values ...int) int { return values[c.IntN(len(values))] }

func (c *trial) coin() bool { return c.IntN(2) == 0 }

// floats returns n numbers from -1 to 1, which end where readable memory does.
func (c *trial) floats(n int) []float32 {
	x, free := guarded(c.T, n)
	c.free = append(c.free, free)
	for i := range x {
		x[i] = 2*c.Float32() - 1
	}
	return x
}

func (c *trial) maybeFloats(n int) []float32 {
	if c.coin() {
		return nil
	}
	return c.floats(n)
}

func (c *trial) epilogue(n, cols int) Epilogue {
	return Epilogue{Bias: c.maybeFloats(cols), Add: c.maybeFloats(n), ReLU: c.coin(), Gate: c.maybeFloats(n)}
}

func (c *trial) forwardEpilogue(n, cols int) Epilogue {
	ep := c.epilogue(n, cols)
	ep.Then = []Activation{Identity, Identity, GELU, HardSwish, ReLU6}[c.IntN(5)]
	return ep
}

// finished applies ep to the sum for output i, which is in column col.
func finished(ep Epilogue, sum float64, i, col int) float32 {
	y := float64(ep.end(ep.begin(float32(sum), i, col), i))
	switch ep.Then {
	case GELU:
		y *= normalCDF(y)
	case HardSwish:
		y *= min(max(y+3, 0), 6) / 6
	case ReLU6:
		y = min(max(y, 0), 6)
	default:
	}
	return float32(y)
}

// near fails unless got is within tolerance of want, relative to values above 1.
func (c *trial) near(name string, got, want []float32, tolerance float64) {
	c.Helper()
	if len(got) != len(want) {
		c.Fatalf("%s: %s has %d elements, want %d", c.what, name, len(got), len(want))
	}
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		if g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w) <= tolerance*max(1, math.Abs(w)) && !math.IsInf(w, 0)) {
			c.Fatalf("%s: %s[%d] = %v, want %v", c.what, name, i, g, w)
		}
	}
}

// sumTolerance is for a sum of n products of numbers up to 1.
func sumTolerance(n int) float64 { return 1e-6 * math.Sqrt(float64(n)+4) * math.Log2(float64(n)+2) }

// onAnyThreads runs compute on 1, 2 and 5 threads, each time on what y holds now,
// and fails unless it gives the same bits.
func (c *trial) onAnyThreads(name string, y []float32, compute func()) {
	c.Helper()
	defer SetThreads(0)
	start := slices.Clone(y)
	var first []float32
	for _, threads := range []int{1, 2, 5} {
		SetThreads(threads)
		copy(y, start)
		compute()
		if first == nil {
			first = slices.Clone(y)
		}
		c.near(fmt.Sprintf("%s on %d threads", name, threads), y, first, 0)
	}
}

func narrowed(x []float64) []float32 {
	y := make([]float32, len(x))
	for i, v := range x {
		y[i] = float32(v)
	}
	return y
}
