//go:build !purego

package kernels

import features "golang.org/x/sys/cpu"

func assemblyTiers() (found []*tier) {
	x86 := features.X86
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL {
		found = append(found, &tier{"avx512", avx512Routines})
	}
	if x86.HasAVX2 && x86.HasFMA {
		found = append(found, &tier{"avx2", avx2Routines})
	}
	return found
}
