//go:build linux && long

package enginetest_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/testing/enginetest"
)

// throttle lets the first of the worker processes run for a fifth of the time.
func throttle(ctx context.Context, signs string) {
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if pids := slices.Sorted(slices.Values(living(signs))); len(pids) == 2 {
			signal(pids[:1], syscall.SIGSTOP)
			time.Sleep(40 * time.Millisecond)
			signal(pids[:1], syscall.SIGCONT)
		}
	}
}

// Beside other work, one process can be the slower in every round without any throttle.
func TestAThrottledProcessIsAStraggler(t *testing.T) {
	_, o := enginetest.Spark.Cluster(t)
	for _, want := range []string{"[]", "[straggler]"} {
		signs := t.TempDir()
		s := newSite(t, o, t.TempDir(), "platform.env."+signsVariable+"="+signs, "platform.threads=1")
		ctx, stop := context.WithCancel(t.Context())
		var throttling sync.WaitGroup
		if want != "[]" {
			throttling.Go(func() { throttle(ctx, signs) })
		}
		job := s.job("data.label=digit", "data.validation=none", "model.hidden=512,512", "train.workers=2", "train.epochs=180", "train.rounds=6")
		_, err := pipelines.Train(t.Context(), pipelines.TrainParams{Job: job, Out: s.run()})
		stop()
		throttling.Wait()
		check(t, err)
		result, err := pipelines.Report(t.Context(), pipelines.ReportParams{Path: s.run(), Console: pipelines.Console{Results: t.Output()}})
		if check(t, err); fmt.Sprint(result.Findings) != want {
			t.Errorf("found %v, want %s", result.Findings, want)
		}
	}
}
