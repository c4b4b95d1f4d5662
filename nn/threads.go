package nn

import (
	"sync"

	"github.com/gradbeam/gradbeam/kernels"
)

// SetThreads sets the size of the process's thread pool. With n <= 0 it is
// GRADBEAM_THREADS, or else the number of cores under the cgroup's quota.
func SetThreads(n int) { kernels.SetThreads(n) }

// Threads returns the size of the process's thread pool.
func Threads() int { return kernels.Threads() }

// KernelTier names the instruction set that the kernels use on this CPU.
func KernelTier() string { return kernels.Tier() }

// running lets no more batches run at once than there are threads. More would only take memory.
var running = gate{freed: sync.NewCond(new(sync.Mutex))}

type gate struct {
	freed  *sync.Cond
	inside int
}

func (g *gate) enter() (leave func()) {
	g.freed.L.Lock()
	defer g.freed.L.Unlock()
	for g.inside >= Threads() {
		g.freed.Wait()
	}
	g.inside++
	return g.leave
}

func (g *gate) leave() {
	g.freed.L.Lock()
	defer g.freed.L.Unlock()
	g.inside--
	g.freed.Signal()
}
