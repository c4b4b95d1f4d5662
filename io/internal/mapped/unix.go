//go:build unix

package mapped

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// While a file is mapped, its inode cannot be given to another.
type identity struct {
	device, inode uint64
	size          int64
}

var (
	mu       sync.Mutex
	mappings = map[identity][]byte{}
)

// mapFile returns nil if it cannot map a file of that size.
func mapFile(name string, size int64) []byte {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	var stat unix.Stat_t
	if unix.Fstat(int(file.Fd()), &stat) != nil || stat.Size != size || int64(int(size)) != size {
		return nil
	}
	id := identity{uint64(stat.Dev), stat.Ino, size} //nolint:unconvert // Dev is narrower on some systems.
	mu.Lock()
	defer mu.Unlock()
	if mappings[id] == nil && len(mappings) < mostMappings {
		if data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED); err == nil {
			mappings[id] = data
		}
	}
	return mappings[id]
}

// dropPages loses nothing: a page that is touched again comes back from the file.
func dropPages(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) }
