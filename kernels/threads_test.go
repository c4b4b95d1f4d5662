package kernels

import (
	"slices"
	"sync"
	"testing"
)

func TestParallelRunsEachTaskOnceForManyCallers(t *testing.T) {
	SetThreads(4)
	defer SetThreads(0)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for n := range 200 {
				counts := make([]int, 2*n)
				Parallel(n, func(task int) { Parallel(2, func(inner int) { counts[2*task+inner]++ }) })
				if !slices.Equal(counts, slices.Repeat([]int{1}, 2*n)) {
					t.Errorf("%d tasks ran %v times", n, counts)
				}
			}
		})
	}
	callers.Wait()
}

func TestATasksPanicReachesTheCallerAndFreesThePool(t *testing.T) {
	SetThreads(3)
	defer SetThreads(0)
	defer func() {
		if got := recover(); got != "task 49" || pool.taken.Load() {
			t.Errorf("recovered %v, pool taken: %v", got, pool.taken.Load())
		}
	}()
	Parallel(50, func(task int) {
		if task == 49 {
			panic("task 49")
		}
	})
}

func TestThreadsComeFromTheEnvironment(t *testing.T) {
	t.Cleanup(func() { SetThreads(0) })
	t.Setenv("GRADBEAM_THREADS", "7")
	if SetThreads(0); Threads() != 7 {
		t.Errorf("Threads() = %d, want 7", Threads())
	}
}
