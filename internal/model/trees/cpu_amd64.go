//go:build !purego

package trees

import (
	"golang.org/x/sys/cpu"

	"github.com/gradbeam/gradbeam/kernels"
)

func init() {
	switch tier := kernels.Tier(); {
	case tier == "avx512" && cpu.X86.HasAVX512BW:
		sift = siftAVX512
	case tier != "go":
		sift = siftHalves
	}
}

func siftHalves(leaves, planes []byte, steps []step) {
	siftAVX2(leaves, planes, steps)
	siftAVX2(leaves[blockRows/2:], planes[blockRows/2:], steps)
}
