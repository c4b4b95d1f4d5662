//go:build unix

package enginetest_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/testing/enginetest"
)

func cpuTime(t *testing.T) time.Duration {
	t.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A spinning Prism uses as much CPU time as the workers sleep, and takes a core from training.
func TestPrismIdlesWhileARoundsWorkersWork(t *testing.T) {
	const sleep = 500 * time.Millisecond
	r := enginetest.Open(t, enginetest.Local.Options(t))
	p := rounds(2, workerFn{Sleep: sleep}, 0)
	before := cpuTime(t)
	if err := r.Run(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	if used := cpuTime(t) - before; used > sleep {
		t.Errorf("two rounds of sleep for %v used %v of CPU time", sleep, used)
	}
}
