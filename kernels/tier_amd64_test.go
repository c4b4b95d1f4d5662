//go:build !purego

package kernels

// With VNNI, the kernels for AVX-512 without it would go untested.
func init() {
	if tiers[0].name == "avx512" {
		otherTiers = append(otherTiers, withShorts("avx512", avx512Routines))
	}
}
