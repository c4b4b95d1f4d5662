//go:build !purego

package kernels

import (
	"github.com/klauspost/cpuid/v2"
	features "golang.org/x/sys/cpu"
)

func assemblyTiers() (found []*tier) {
	x86 := features.X86
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512BW {
		t := withShorts("avx512", avx512Routines)
		if x86.HasAVX512VNNI { // its sums are exact too, so the bits are the same
			t = t.with(Int8, format{4, t.toBytes, t.byteTiles})
		}
		if x86.HasAVX512BF16 && cpuid.CPU.VendorID == cpuid.AMD { // Intel's is slower than its float32
			found = append(found, t.with(BF16, format{2, t.toBF16, t.bf16Tiles}))
		}
		found = append(found, t)
	}
	if x86.HasAVX2 && x86.HasFMA {
		found = append(found, withShorts("avx2", avx2Routines))
	}
	return found
}

// withShorts gives a tier that multiplies levels as 16-bit numbers. The instruction for
// bytes that came before VNNI saturates, and would cost a bit of every weight.
func withShorts(name string, r routines) *tier {
	return newTier(name, r).with(Int8, format{2, r.toShorts, r.shortTiles})
}
