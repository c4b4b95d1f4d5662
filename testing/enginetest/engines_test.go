//go:build linux

package enginetest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// share starts e's job server, and gives the options with which other runners use it.
func share(t *testing.T, e enginetest.Engine) (*runners.Runner, runners.Options) {
	t.Helper()
	o := e.Options(t)
	r := enginetest.Open(t, o)
	o.Endpoint = r.Endpoint()
	return r, o
}

func TestEveryEngineGivesTheSameBytes(t *testing.T) {
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Flink2, enginetest.Spark} {
		t.Run(string(e), func(t *testing.T) {
			gcs := storetest.StartGCS(t) // first, so that the engine's workers inherit its address
			r, o := share(t, e)
			t.Run("jobs", func(t *testing.T) {
				s := newSite(t, o, t.TempDir())
				s.matches(train, evaluate, predict, example)
				s.checkTraces()
			})
			t.Run("many workers", func(t *testing.T) { newSite(t, o, t.TempDir()).matches(trainWide) })
			t.Run("trees and clusters", func(t *testing.T) { newSite(t, o, t.TempDir()).matches(trainTables) })
			t.Run("doctor", func(t *testing.T) { newSite(t, o, gcs.Root).diagnose() })
			t.Run("direct modes", func(t *testing.T) { checkDirectModes(t, inOwnProcesses(o), t.TempDir()) })
			switch e {
			case enginetest.Flink1:
				t.Run("frozen peer", func(t *testing.T) { checkLostPeer(t, inOwnProcesses(o), syscall.SIGSTOP) })
				t.Run("frozen worker", func(t *testing.T) { checkFrozenWorker(t, o, gcs) })
			case enginetest.Spark:
				t.Run("killed peer", func(t *testing.T) { checkLostPeer(t, inOwnProcesses(o), syscall.SIGKILL) })
				t.Run("killed worker", func(t *testing.T) { checkKilledWorker(t, o, gcs) })
			}
			t.Run("failure", func(t *testing.T) { checkFailure(t, r) })
			t.Run("cancel", func(t *testing.T) {
				checkCancel(t, r, func() { t.Run("private", func(t *testing.T) { checkPrivate(t, e) }) })
			})
		})
	}
}

// Flink closes a job's class loader at its end. The first job here is the survey of the workers, which uses no state.
func TestALaterJobOnAFlinkClusterUsesState(t *testing.T) {
	_, o := enginetest.Flink1.Cluster(t)
	o.Env = map[string]string{stepVariable: "12345"}
	check(t, enginetest.Open(t, o).Run(t.Context(), rounds(1, workerFn{}, 5)))
}

// committed counts the rounds in the run's metrics.
func (s site) committed() int {
	text, _ := storage.ReadFile(s.t.Context(), storage.Join(s.run(), "metrics.jsonl")) // none before the first round
	return strings.Count(string(text), "\n")
}

func TestTwoHundredRoundsLocally(t *testing.T) { checkTwoHundredRounds(t, runners.Options{}) }

func checkTwoHundredRounds(t *testing.T, o runners.Options) (model string) {
	t.Helper()
	s := newSite(t, o, t.TempDir(), "model=linear", "train.workers=2", "train.epochs=20", "train.rounds=200", "train.patience=0")
	if model = s.train(); s.committed() != 200 {
		t.Errorf("%d rounds were run", s.committed())
	}
	return model
}

// checkCancel calls meanwhile, if it is not nil, while the job runs.
func checkCancel(t *testing.T, r *runners.Runner, meanwhile func()) {
	t.Helper()
	signs, cause := t.TempDir(), errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	result := make(chan error, 1)
	go func() { result <- r.Run(ctx, rounds(1, workerFn{Sleep: time.Hour, Signs: signs}, 0)) }()
	eventually(t, "a worker works", func() bool { return len(names(signs))+len(result) > 0 })
	if meanwhile != nil {
		meanwhile()
	}
	cancel(cause)
	if err := <-result; !errors.Is(err, cause) {
		t.Errorf("a cancelled job gave %v", err)
	}
	awaitWorkersGone(t, signs)
}

func checkFailure(t *testing.T, r *runners.Runner) {
	t.Helper()
	if err := r.Run(t.Context(), rounds(1, workerFn{Fail: true}, 0)); fmt.Sprint(err) != complaint || !errors.Is(err, runners.ErrDoFn) {
		t.Errorf("a failed job gave %v", err)
	}
}
