package kernels

import (
	"os"
	"slices"
)

// A tier is the routines for one class of CPU.
type tier struct {
	name string
	routines
	formats [3]format // by precision
}

// newTier gives a tier that multiplies floats in every precision.
func newTier(name string, r routines) *tier {
	return &tier{name, r, [...]format{
		Float32: {1, nil, r.tiles},
		BF16:    {1, r.roundBF16, r.tiles},
		Int8:    {1, r.roundInt8, r.tiles},
	}}
}

// with returns a copy of t that has another format for p.
func (t tier) with(p Precision, f format) *tier {
	t.formats[p] = f
	return &t
}

var (
	// tiers are those that this CPU can run, best first.
	tiers = append(assemblyTiers(), newTier("go", goRoutines))
	// cpu is the tier in use.
	cpu = tierNamed(os.Getenv("GRADBEAM_KERNELS"))
)

// tierNamed returns the last tier of that name, which all CPUs of its class have, or else the best.
func tierNamed(name string) *tier {
	for _, t := range slices.Backward(tiers) {
		if t.name == name {
			return t
		}
	}
	return tiers[0]
}

// Tier names the kernels in use: "go", "avx2", "avx512" or "neon". It is the best
// that the CPU has, unless GRADBEAM_KERNELS names a lower one. Results are
// repeatable bit for bit within a tier.
func Tier() string { return cpu.name }
