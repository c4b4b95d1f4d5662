package kernels

import (
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	// spinTime covers the gap between two kernels of one step, since waking a
	// parked thread costs more than many kernels do.
	spinTime = 200 * time.Microsecond
	// spinsPerLook is how many polls pass between two looks at the clock.
	spinsPerLook = 64
)

// SetThreads sets how many threads one call may use, the caller's included.
// With n <= 0 it restores the default: GRADBEAM_THREADS, or else GOMAXPROCS,
// which follows the cgroup quota. Results do not depend on it.
func SetThreads(n int) {
	if n <= 0 {
		n, _ = strconv.Atoi(os.Getenv("GRADBEAM_THREADS"))
	}
	if n <= 0 {
		n = runtime.GOMAXPROCS(0)
	}
	pool.threads.Store(int32(min(n, 1<<10)))
}

// Threads returns how many threads one call may use.
func Threads() int { return int(pool.threads.Load()) }

func init() { SetThreads(0) }

// Parallel calls body(0) to body(n-1) on the process's thread pool and returns
// when all are done. While the pool is taken, as it is inside body, calls run on
// their own goroutine. A closure built once and reused costs no allocation.
func Parallel(n int, body func(task int)) { spread(n, taskFunc(body)) }

// Occupy says that the caller keeps a thread busy until it calls leave. While that is so of
// every thread, calls do not share their work: the pool would only compete for the cores.
func Occupy() (leave func()) {
	pool.occupied.Add(1)
	return vacate
}

func vacate() { pool.occupied.Add(-1) }

type taskFunc func(int)

func (f taskFunc) run(task int) { f(task) }

// A job is work cut into independent numbered tasks.
type job interface{ run(task int) }

// spread runs tasks 0 to n-1 of j. Jobs are plain values and not closures, so
// that they can be copied to a reused box instead of escaping to the heap.
func spread[J job](n int, j J) { spreadIf(true, n, j) }

// spreadIf is spread, but keeps the tasks on this thread unless they are worth sharing.
func spreadIf[J job](worthSharing bool, n int, j J) {
	if !worthSharing || n <= 1 || pool.threads.Load() <= max(1, pool.occupied.Load()) || !pool.taken.CompareAndSwap(false, true) {
		for task := range n {
			j.run(task)
		}
		return
	}
	defer pool.taken.Store(false)
	b, ok := pool.boxes[(*J)(nil)].(*box[J])
	if !ok {
		b = new(box[J])
		pool.boxes[(*J)(nil)] = b
	}
	b.job = j
	pool.share(n, b)
	*b = box[J]{}
}

type box[J job] struct{ job J }

func (b *box[J]) run(task int) { b.job.run(task) }

var pool = threadPool{boxes: map[any]job{}, finished: make(chan struct{}, 1)}

type threadPool struct {
	threads  atomic.Int32
	occupied atomic.Int32
	taken    atomic.Bool

	// These belong to whoever took the pool.
	boxes   map[any]job // by job type
	workers []*worker
	job     job

	failure  atomic.Pointer[any] // a task's panic, raised again in the caller
	finished chan struct{}       // gets a token when the last task ends

	_ [64]byte
	// open holds the unclaimed tasks as first<<32 | end. The caller claims from
	// the front and workers from the back, so that from one kernel to the next a
	// thread tends to meet the data that it left in its own cache.
	open    atomic.Uint64
	pending atomic.Int64
	_       [64]byte
}

type worker struct {
	parked atomic.Bool
	wake   chan struct{}
}

func (p *threadPool) share(n int, j job) {
	p.job = j
	p.pending.Store(int64(n))
	p.open.Store(uint64(n))
	p.rouse(min(n, Threads()) - 1)
	p.drain(true)
	spinUntil(func() bool { return len(p.finished) > 0 })
	<-p.finished
	if failure := p.failure.Swap(nil); failure != nil {
		panic(*failure)
	}
}

func (p *threadPool) rouse(count int) {
	for len(p.workers) < count {
		w := &worker{wake: make(chan struct{}, 1)}
		p.workers = append(p.workers, w)
		go p.serve(w, len(p.workers))
	}
	for _, w := range p.workers[:count] {
		if w.parked.CompareAndSwap(true, false) {
			w.wake <- struct{}{}
		}
	}
}

func (p *threadPool) serve(w *worker, rank int) {
	wanted := func() bool {
		open := p.open.Load()
		return uint32(open>>32) < uint32(open) && rank < Threads()
	}
	for {
		if spinUntil(wanted) {
			p.drain(false)
			continue
		}
		w.parked.Store(true)
		if !wanted() || !w.parked.CompareAndSwap(true, false) {
			<-w.wake
		}
	}
}

// drain claims and runs tasks until none is left.
func (p *threadPool) drain(front bool) {
	for {
		open := p.open.Load()
		first, end := int(open>>32), int(uint32(open))
		if first >= end {
			return
		}
		// Long runs first keep claims rare; single tasks last even out the finish.
		count := max(1, (end-first)/(4*Threads()))
		rest := open + uint64(count)<<32
		if !front {
			first, rest = end-count, open-uint64(count)
		}
		if p.open.CompareAndSwap(open, rest) {
			p.runTasks(first, count)
		}
	}
}

func (p *threadPool) runTasks(first, count int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r
			p.failure.Store(&failure)
		}
		if p.pending.Add(int64(-count)) == 0 {
			p.finished <- struct{}{}
		}
	}()
	for task := range count {
		p.job.run(first + task)
	}
}

// spinUntil polls ready for at most spinTime and reports whether it came true.
func spinUntil(ready func() bool) bool {
	var start time.Time
	for {
		for range spinsPerLook {
			if ready() {
				return true
			}
			tiers[0].pause()
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
	}
}
