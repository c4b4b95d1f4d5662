package learn

import (
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/gradbeam/gradbeam/internal/base/memory"
)

// An Arena is the memory for a worker's examples, or for its share of a model. A large one lies outside Go's heap, which would
// grow to twice its size. One that memory cannot hold lies in a scratch file, which the system pages.
// What is taken from it lasts only as long as the arena can be reached.
type Arena struct {
	free []byte
}

// arenaBytes is what this process's large arenas hold in memory.
var arenaBytes atomic.Int64

// NewArena makes one of so many bytes, with room to align so many pieces.
func NewArena(bytes, pieces int64) (*Arena, error) {
	const mostOnHeap = 16 << 20
	bytes += pieces * cacheLine
	if bytes <= mostOnHeap {
		return &Arena{make([]byte, bytes)}, nil
	}
	held := bytes
	if arenaBytes.Add(held) > memory.Budget(math.MaxInt64, 2) {
		arenaBytes.Add(-held)
		held = 0
	}
	data, release, err := mapMemory(int(bytes), held == 0)
	if err != nil {
		arenaBytes.Add(-held)
		return nil, fmt.Errorf("making room for %s (TMPDIR names the folder for what memory cannot hold): %w", memory.Format(bytes), err)
	}
	a := &Arena{data}
	runtime.AddCleanup(a, func(held int64) {
		release()
		arenaBytes.Add(-held)
	}, held)
	return a, nil
}

const cacheLine = 64

// Take gives n zeros from an arena. It is for one goroutine at a time.
func Take[T byte | uint16 | int32 | float32](a *Arena, n int) []T {
	var one T
	size := (n*int(unsafe.Sizeof(one)) + cacheLine - 1) &^ (cacheLine - 1)
	piece := a.free[:size]
	a.free = a.free[size:]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(piece))), n)
}
