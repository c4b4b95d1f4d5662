//go:build unix

package storage

import (
	"sync"
	"syscall"
)

// mapMemory maps a local file. That fails for an empty file and on some file systems.
func mapMemory(r Reader) (data []byte, release func(), ok bool) {
	local, ok := r.(localReader)
	if !ok || int64(int(local.size)) != local.size {
		return nil, nil, false
	}
	data, err := syscall.Mmap(int(local.Fd()), 0, int(local.size), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return nil, nil, false
	}
	return data, sync.OnceFunc(func() { _ = syscall.Munmap(data) }), true
}
