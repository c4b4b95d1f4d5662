//go:build unix

package kernels

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns n floats that end at a page which cannot be touched.
func guarded(t *testing.T, n int) (x []float32, free func()) {
	if n == 0 {
		return []float32{}, func() {}
	}
	size := roundUp(4*n, os.Getpagesize())
	memory, err := unix.Mmap(-1, 0, size+os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[size:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&memory[size-4*n])), n), func() { _ = unix.Munmap(memory) }
}
