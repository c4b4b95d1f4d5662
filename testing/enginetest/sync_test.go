//go:build linux

package enginetest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
)

// inOwnProcesses keeps the slots of an embedded engine from sharing a worker process. Beam deals the processes
// out in the order in which tasks open their stages, so two slots are sure to differ only if the deal never comes round.
func inOwnProcesses(o runners.Options) runners.Options {
	o.Engine = maps.Clone(o.Engine)
	o.Engine["sdk_worker_parallelism"] = "100"
	return o
}

func (s site) weights() []float32 {
	s.t.Helper()
	p, err := predictor.Open(s.t.Context(), s.run())
	check(s.t, err)
	return p.Network.Weights()
}

func (s site) processes() int {
	s.t.Helper()
	traces, err := trace.Load(s.t.Context(), runfolder.Folder{Dir: s.run()}.TraceDir())
	check(s.t, err)
	most, byRound := 0, map[int]map[string]bool{}
	for _, span := range traces.Of(trace.Train) {
		if byRound[span.Round] == nil {
			byRound[span.Round] = map[string]bool{}
		}
		byRound[span.Round][span.Process] = true
		most = max(most, len(byRound[span.Round]))
	}
	return most
}

// checkDirectModes compares ten steps, in two rounds, with the same under sync: step, and periodic with rounds.
func checkDirectModes(t *testing.T, o runners.Options, root string) {
	tenSteps := []string{"data.validation=none", "train.epochs=1", "train.batch_size=23", "platform.peers.fallback=fail", "platform.peers.timeout_seconds=120"}
	reference := newSite(t, runners.Options{}, t.TempDir(), append(tenSteps, "train.sync=step", "train.rounds=0")...)
	if reference.train(); reference.committed() != 10 {
		t.Fatalf("the reference took %d steps", reference.committed())
	}
	want := reference.weights()
	for _, sync := range []string{"allreduce", "server"} {
		t.Run(sync, func(t *testing.T) {
			s := newSite(t, o, root, append(tenSteps, "train.sync="+sync, "train.rounds=2")...)
			s.train()
			gap := 0.0
			for i, w := range s.weights() {
				gap = max(gap, math.Abs(float64(w-want[i])))
			}
			if t.Logf("off by %v, in %d processes", gap, s.processes()); !(gap <= 1e-5) || s.processes() < 2 {
				t.Error("want at most 1e-5, in at least 2")
			}
		})
	}
	t.Run("periodic", func(t *testing.T) {
		fiveMerges := slices.Concat(tenSteps, []string{"train.rounds=5"})
		reference, s := newSite(t, runners.Options{}, t.TempDir(), fiveMerges...), newSite(t, o, root, append(fiveMerges, "train.sync=periodic")...)
		if s.train() != reference.train() || s.committed() != 1 || s.processes() < 2 {
			t.Errorf("the model is not that of sync: rounds, or took %d rounds in %d processes", s.committed(), s.processes())
		}
	})
}

// checkLostPeer strikes worker 1's process in the middle of a long round.
func checkLostPeer(t *testing.T, o runners.Options, fault syscall.Signal) {
	settings := []string{"train.sync=allreduce", "train.workers=2", "train.rounds=1", "model=linear", "train.batch_size=2", "train.epochs=50", "data.validation=none"}
	want := newSite(t, runners.Options{}, t.TempDir(), settings...).train()
	signs := t.TempDir()
	s := newSite(t, o, t.TempDir(), append(settings, "platform.env."+signsVariable+"="+signs, "platform.peers.timeout_seconds=10")...)
	trained := make(chan bool)
	go func() {
		trained <- t.Run("train", func(t *testing.T) {
			if (site{t, o, s.dir, s.settings, s.log}).train() != want {
				t.Error("the model differs from an unbroken run's")
			}
		})
	}()
	var seats [2]struct{ Process int }
	eventually(t, "the workers take steps", func() bool {
		pulses, _, _ := runfolder.Folder{Dir: s.run()}.ReadProgress(t.Context())
		stepping := 0
		for _, p := range pulses {
			stepping += min(p.Round, 1)
		}
		return stepping > 0 || t.Failed()
	})
	for worker := range seats {
		notes, _ := filepath.Glob(filepath.Join(s.run(), "peers", "*", "round-000001", fmt.Sprint("meeting0-seat", worker)))
		for _, path := range notes {
			text, _ := os.ReadFile(path)
			_ = json.Unmarshal(text, &seats[worker])
		}
	}
	victim := seats[1].Process
	if victim == 0 || victim == seats[0].Process {
		t.Errorf("the workers are in the processes %v", seats)
		<-trained
		return
	}
	signal([]int{victim}, fault)
	<-trained
	signal([]int{victim}, syscall.SIGCONT)
	s.wantRecovery(fmt.Sprintf("worker 1 (process %d on ", victim))
	awaitWorkersGone(t, signs)
}

func TestWorkersWithTooFewSlotsFallBack(t *testing.T) {
	// Each task takes both of Spark's cores, so the two run in turn.
	s := newSite(t, enginetest.Spark.Options(t), t.TempDir(), "train.sync=allreduce", "platform.peers.timeout_seconds=2", "platform.engine.spark.task.cpus=2")
	s.train()
	reference := newSite(t, runners.Options{}, t.TempDir(), "train.momentum=0.9") // the run keeps the default of sync: allreduce
	if reference.train(); !slices.Equal(s.weights(), reference.weights()) || !s.said("too few free slots") || !s.said("Going on with sync: rounds") {
		t.Error("the run did not fall back to sync: rounds, or did not say why")
	}
}
