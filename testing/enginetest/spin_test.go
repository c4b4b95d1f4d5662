//go:build unix

package enginetest_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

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

func init() {
	beam.RegisterDoFn(nap)
	beam.RegisterDoFn(napAndReturn)
}

func nap(d int64) { time.Sleep(time.Duration(d)) }

func napAndReturn(d int64) int64 {
	nap(d)
	return d
}

// A spinning Prism uses as much CPU time as a DoFn sleeps, and takes a core from training.
func TestPrismIdlesWhileDoFnsWork(t *testing.T) {
	const sleep = 800 * time.Millisecond
	pipelines := map[string]*beam.Pipeline{"round": rounds(1, workerFn{Sleep: sleep}, 0)}
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, nap, beam.Reshuffle(s, beam.Create(s, int64(sleep))))
	beam.ParDo(s, napAndReturn, beam.Create(s, int64(sleep)))
	pipelines["last stages"] = p

	r := enginetest.Open(t, enginetest.Local.Options(t))
	for name, p := range pipelines {
		before := cpuTime(t)
		if err := r.Run(t.Context(), p); err != nil {
			t.Fatal(err)
		}
		if used := cpuTime(t) - before; used > sleep/3 {
			t.Errorf("%s: sleeping for %v used %v of CPU time", name, sleep, used)
		}
	}
}
