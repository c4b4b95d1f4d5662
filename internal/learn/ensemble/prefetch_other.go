//go:build !amd64 || purego

package ensemble

func prefetch([]byte, int, []uint16) {}
