//go:build !amd64 || purego

package ensemble

func prefetch([]byte, int, []uint16) {}

func countPair(packed *[2][fieldGroup][256]int64, cells []byte, starts []uint32, gradients []int64) {
	countGroup(&packed[0], cells, starts, gradients)
	countGroup(&packed[1], cells[fieldGroup:], starts, gradients)
}
