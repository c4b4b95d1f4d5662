package nn

import "github.com/gradbeam/gradbeam/kernels"

// SetThreads sets the size of the process's thread pool. With n <= 0 it is
// GRADBEAM_THREADS, or else the number of cores under the cgroup's quota.
func SetThreads(n int) { kernels.SetThreads(n) }

// Threads returns the size of the process's thread pool.
func Threads() int { return kernels.Threads() }

// KernelTier names the instruction set that the kernels use on this CPU.
func KernelTier() string { return kernels.Tier() }
