//go:build !purego

package trees

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestAVX2FollowsTheTrees(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this CPU has no AVX2")
	}
	useSift(t, siftHalves)
	checkScores(t)
}
