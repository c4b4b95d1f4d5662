package rounds_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
)

// awaitSteps returns in the middle of the round.
func (h *hosts) awaitSteps() {
	h.t.Helper()
	for began := time.Now(); time.Since(began) < 5*time.Minute; time.Sleep(time.Millisecond) {
		if pulses, _, _ := h.Folder.ReadProgress(h.t.Context()); len(pulses) == h.count {
			return
		}
	}
	h.t.Fatal("the workers took no step")
}

// noticed checks that each text is in one of the notices, and that there are no more of them.
func (h *hosts) noticed(count int, texts ...string) {
	h.t.Helper()
	notices, err := h.Folder.TakeNotices(h.t.Context())
	noError(h.t, err)
	if len(notices) != count || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(fmt.Sprint(notices), text) }) {
		h.t.Errorf("the notices are %q, want %d with %q", notices, count, texts)
	}
}

func TestWorkersOnSeparateHosts(t *testing.T) {
	needNamespaces(t)
	settings := []string{
		"data.path=../../../../examples/digits.csv", "data.label=digit", "model.hidden=16", "train.workers=3", "train.batch_size=4", "train.epochs=12",
		"train.momentum=0.9", "train.weight_decay=0.1", // whose defaults depend on the mode that a run begins in
	}
	dir, want := trained(t, "", append(settings, "train.sync=allreduce")...)
	_, apart := trained(t, "", settings...)
	scenario := func(name string, peers job.Peers, body func(t *testing.T, h *hosts, workers []*process)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHosts(t, 3, dir).bridged()
			// Like a container bridge: every host has this address, and it leads to no other.
			for i := range h.count {
				h.ip("-n %s link add local0 up type bridge", h.name(i))
				h.ip("-n %s address add 172.17.0.1/16 dev local0", h.name(i))
			}
			h.Peers = peers
			body(t, h, h.start(0, 1, 2))
		})
	}
	impatient := job.Peers{Timeout: 6}

	scenario("with a port range", job.Peers{Ports: "7100-7100"}, func(t *testing.T, h *hosts, workers []*process) {
		if !slices.Equal(h.combine(workers), want) {
			t.Error("the round differs from that within one process")
		}
		h.noticed(0)
	})
	scenario("a killed peer that the engine runs again", job.Peers{Interface: "10.77.0.0/24"}, func(t *testing.T, h *hosts, workers []*process) {
		h.awaitSteps()
		noError(t, workers[1].Process.Kill())
		killed := workers[1].Process.Pid
		if workers[1] = h.start(1)[0]; !slices.Equal(h.combine(workers), want) {
			t.Error("the round differs from an unbroken one")
		}
		h.noticed(1, fmt.Sprintf("round 1: worker 1 (process %d on ", killed), "doing the round again")
	})
	scenario("a frozen peer", impatient, func(t *testing.T, h *hosts, workers []*process) {
		h.awaitSteps()
		noError(t, workers[2].Process.Signal(syscall.SIGSTOP))
		for i, p := range workers {
			if i == 2 {
				noError(t, p.Process.Signal(syscall.SIGCONT))
			}
			if _, err := p.result(); err == nil || !strings.Contains(err.Error(), "has been silent for 6s, and worker 2 did not come back") {
				t.Errorf("worker %d ended with %v", i, err)
			}
		}
		h.noticed(1, fmt.Sprintf("worker 2 (process %d on ", workers[2].Process.Pid))
	})
	scenario("a cut link", job.Peers{Interface: "wire", Timeout: impatient.Timeout}, func(t *testing.T, h *hosts, workers []*process) {
		h.awaitSteps()
		h.ip("-n %s link set port0 nomaster", h.prefix)
		if !slices.Equal(h.combine(workers), apart) {
			t.Error("the round differs from one under sync: rounds")
		}
		h.noticed(2, "has been silent for 6s", "cannot reach worker 0", " at "+hostAddress(0)+":", "Going on with sync: rounds")
	})
	scenario("an interface that is not there", job.Peers{Interface: "eth7", Fallback: job.FallbackFail}, func(t *testing.T, _ *hosts, workers []*process) {
		for i, p := range workers {
			if _, err := p.result(); err == nil || !strings.Contains(err.Error(), "it has no address on eth7") {
				t.Errorf("worker %d ended with %v", i, err)
			}
		}
	})
}
