package kernels

import (
	"os"
	"slices"
)

// A tier is the routines for one class of CPU.
type tier struct {
	name string
	routines
}

var (
	// tiers are those that this CPU can run, best first.
	tiers = append(assemblyTiers(), &tier{"go", goRoutines})
	// cpu is the tier in use.
	cpu = tierNamed(os.Getenv("GRADBEAM_KERNELS"))
)

// tierNamed returns the best tier if this CPU has none of that name.
func tierNamed(name string) *tier {
	return tiers[max(0, slices.IndexFunc(tiers, func(t *tier) bool { return t.name == name }))]
}

// Tier names the kernels in use: "go", "avx2", "avx512" or "neon". It is the best
// that the CPU has, unless GRADBEAM_KERNELS names a lower one. Results are
// repeatable bit for bit within a tier.
func Tier() string { return cpu.name }
