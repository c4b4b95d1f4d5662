//go:build linux

package enginetest_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// midway names a file that a worker writes in the middle of each step.
var midway = map[string]string{train.name: "/round-000002/shard-", trainTables.name: "/round-000002/state-", predict.name: "part-"}

// strike lets fault happen once, while a worker waits for its upload in the middle of a step.
func strike(gcs *storetest.GCS, in step, fault func()) {
	var once sync.Once
	gcs.Before(func(r *http.Request) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Query().Get("name"), midway[in.name]) {
			once.Do(fault)
		}
	})
}

func (s site) wantRecovery(reason string) {
	s.t.Helper()
	if !s.said("submitting the job again") || !s.said(reason) {
		s.t.Errorf("no job was submitted again after %q", reason)
	}
	s.log.Lock()
	defer s.log.Unlock()
	s.log.text.Reset()
}

func checkKilledWorker(t *testing.T, o runners.Options, gcs *storetest.GCS) {
	signs := t.TempDir()
	s := newSite(t, o, gcs.Root, "platform.env."+signsVariable+"="+signs)
	for _, step := range []step{train, predict, trainTables} {
		strike(gcs, step, func() { signal(living(signs), syscall.SIGKILL) })
		s.matches(step)
		s.wantRecovery("")
	}
	awaitWorkersGone(t, signs)
}

// checkFrozenWorker needs a Flink job server with no way to cancel, whose first
// job is thus still there when its worker wakes up after the second has ended.
func checkFrozenWorker(t *testing.T, o runners.Options, gcs *storetest.GCS) {
	signs := t.TempDir()
	s := newSite(t, o, gcs.Root, "platform.env."+signsVariable+"="+signs, "platform.timeout_seconds=10", "platform.retries=8")
	for _, step := range []step{train, predict} {
		frozen := make(chan []int, 1)
		strike(gcs, step, func() {
			pids := living(signs)
			signal(pids, syscall.SIGSTOP)
			frozen <- pids
		})
		s.matches(step)
		s.wantRecovery("no sign of life")
		before := s.listing()
		if len(frozen) == 0 || len(living(signs)) == 0 {
			t.Fatalf("%s: there is no frozen worker to thaw", step.name)
		}
		signal(<-frozen, syscall.SIGCONT)
		awaitWorkersGone(t, signs)
		if after := s.listing(); !slices.Equal(before, after) {
			t.Errorf("%s: the thawed worker changed the files\n%v\nto\n%v", step.name, before, after)
		}
	}
}

// listing gives each file's path and checksum. Times are left out: an upload
// that was under way ends on waking, and puts the same bytes in their place.
func (s site) listing() (lines []string) {
	s.t.Helper()
	files, err := storage.List(s.t.Context(), s.dir)
	check(s.t, err)
	for _, file := range files {
		data, err := storage.ReadFile(s.t.Context(), file.Path)
		check(s.t, err)
		lines = append(lines, fmt.Sprintf("%s %x\n", strings.TrimPrefix(file.Path, s.dir), sha256.Sum256(data)))
	}
	return lines
}

func TestEveryDoFnMayRunTwice(t *testing.T) {
	newSite(t, runners.Options{}, t.TempDir(), "platform.engine.run_twice=true").matches(train, evaluate, predict, trainTables)
}

func TestGCSMayAnswer503(t *testing.T) {
	gcs := storetest.StartGCS(t)
	gcs.FailEvery(5)
	newSite(t, runners.Options{}, gcs.Root).matches(train, evaluate, predict)
	if gcs.Failures() < 20 {
		t.Errorf("only %d requests failed", gcs.Failures())
	}
}

// driverVariable makes the test binary a driver, with its files in the folder that it names.
const driverVariable = "GRADBEAM_TEST_DRIVER"

func TestAKilledDriverLeavesNothingAndItsRunResumes(t *testing.T) {
	o := enginetest.Spark.Options(t)
	if root := os.Getenv(driverVariable); root != "" {
		newSite(t, o, root).train()
		return
	}
	gcs, signs, temporary := storetest.StartGCS(t), t.TempDir(), t.TempDir()
	driver := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	driver.Env = append(os.Environ(), driverVariable+"="+gcs.Root, signsVariable+"="+signs, "TMPDIR="+temporary)
	driver.Stdout = t.Output()
	hadFiles := make(chan bool, 1)
	check(t, driver.Start())
	strike(gcs, train, func() {
		hadFiles <- len(names(temporary)) > 0 && len(living(signs)) > 0
		_ = driver.Process.Kill()
	})
	if err := driver.Wait(); len(hadFiles) == 0 || !<-hadFiles {
		t.Fatalf("the driver was not killed while it had a job server and workers: %v", err)
	}
	// The supervisor removes the folder only once the JVM has exited.
	eventually(t, "the temporary folder is empty", func() bool { return len(names(temporary)) == 0 })
	awaitWorkersGone(t, signs)

	s := newSite(t, runners.Options{}, gcs.Root)
	s.matches(train, predict)
	if !s.said("Resuming after round 1") {
		t.Error("the run began anew")
	}
}
