//go:build linux

package enginetest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/pipetest"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

// eventually waits far longer than should be needed: JVMs are slow on a busy machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func names(t *testing.T, dir string) (found []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

// awaitWorkersGone waits until the other processes that left signs have exited.
func awaitWorkersGone(t *testing.T, signs string) {
	t.Helper()
	for _, pid := range names(t, signs) {
		eventually(t, "worker "+pid+" is gone", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ") || pid == fmt.Sprint(os.Getpid())
		})
	}
}

// interrupted runs a job whose workers sleep for good, and calls interrupt once they do.
func interrupted(t *testing.T, r *runners.Runner, interrupt func(context.CancelCauseFunc)) error {
	t.Helper()
	signs := t.TempDir()
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	result := make(chan error, 1)
	go func() { result <- r.Run(ctx, rounds(1, workerFn{Sleep: time.Hour, Signs: signs}, 0)) }()
	eventually(t, "a worker works", func() bool { return len(names(t, signs))+len(result) > 0 })
	interrupt(cancel)
	err := <-result
	awaitWorkersGone(t, signs)
	return err
}

func checkCancel(t *testing.T, r *runners.Runner) {
	t.Helper()
	cause := errors.New("interrupted")
	if err := interrupted(t, r, func(cancel context.CancelCauseFunc) { cancel(cause) }); !errors.Is(err, cause) {
		t.Errorf("a cancelled job gave %v", err)
	}
}

func checkFailure(t *testing.T, r *runners.Runner) {
	t.Helper()
	if err := r.Run(t.Context(), rounds(1, workerFn{Fail: true}, 0)); fmt.Sprint(err) != complaint {
		t.Errorf("a failed job gave %v", err)
	}
}

func TestEveryEngineFailsRunsAFullJobAndCancels(t *testing.T) {
	enginetest.ForEach(t, func(t *testing.T, r *runners.Runner) {
		checkFailure(t, r)
		signs := t.TempDir()
		if err := r.Run(t.Context(), rounds(r.RoundsPerJob(), workerFn{Signs: signs}, 0)); err != nil {
			t.Fatal(err)
		}
		if pids := names(t, signs); len(pids) != 1 || (pids[0] == fmt.Sprint(os.Getpid())) != (r.Name() == "local") {
			t.Errorf("the driver is process %d, and the workers were %v", os.Getpid(), pids)
		}
		checkCancel(t, r)
		awaitWorkersGone(t, signs)
	})
}

func TestWorkersInTheDriverAndAJobAfterACancel(t *testing.T) {
	o := enginetest.Spark.Options(t)
	delete(o.Engine, "workers")
	o.Env = map[string]string{stepVariable: "12345"}
	o.Engine["storage_level"] = "MEMORY_AND_DISK" // one of Beam's own
	r := enginetest.Open(t, o)
	checkCancel(t, r)
	if err := r.Run(t.Context(), rounds(2, workerFn{}, 5)); err != nil {
		t.Error(err)
	}
}

func startPool(t *testing.T) (address string) {
	t.Helper()
	pool := exec.CommandContext(t.Context(), os.Args[0], "--worker_pool=127.0.0.1:0")
	pool.Cancel = func() error { return pool.Process.Signal(syscall.SIGTERM) }
	stderr, err := pool.StderrPipe()
	if err == nil {
		err = pool.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pool.Wait() })
	if _, err := fmt.Fscanf(stderr, "worker pool listening on %s\n", &address); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return address
}

func TestFlinkClusterWithAWorkerPool(t *testing.T) {
	cluster, o := enginetest.Flink1.Cluster(t)
	o.Parallelism, o.Env = 0, map[string]string{stepVariable: "12345"}
	o.Engine = map[string]string{"worker_pool": startPool(t)}
	r := enginetest.Open(t, o)
	if r.Slots() != 2 {
		t.Errorf("the cluster has 2 slots, not %d", r.Slots())
	}
	if err := r.Run(t.Context(), rounds(2, workerFn{}, 5)); err != nil {
		t.Fatal(err)
	}
	checkCancel(t, r)
	response, err := http.Get("http://" + cluster.Master() + "/overview")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if overview, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(overview), `"jobs-running":0`) {
		t.Errorf("after the cancel: %s, %v", overview, err)
	}
}

func TestSparkClusterOutlivesAWorker(t *testing.T) {
	cluster, o := enginetest.Spark.Cluster(t)
	o.Env = map[string]string{stepVariable: "12345"}
	r := enginetest.Open(t, o)
	signs := t.TempDir()
	result := make(chan error, 1)
	go func() { result <- r.Run(t.Context(), rounds(3, workerFn{Sleep: time.Second, Signs: signs}, 5)) }()
	eventually(t, "a worker works", func() bool { return len(names(t, signs))+len(result) > 0 })
	cluster.KillWorker(0)
	if err := <-result; err != nil {
		t.Error(err)
	}
	awaitWorkersGone(t, signs)
}

func TestAKilledDriverLeavesNothing(t *testing.T) {
	const signsVariable = "GRADBEAM_TEST_SIGNS"
	o := enginetest.Flink1.Options(t)
	if signs := os.Getenv(signsVariable); signs != "" {
		t.Fatal(enginetest.Open(t, o).Run(t.Context(), rounds(1, workerFn{Sleep: time.Hour, Signs: signs}, 0)))
	}
	signs, temporary := t.TempDir(), t.TempDir()
	driver := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	driver.Env = append(os.Environ(), signsVariable+"="+signs, "TMPDIR="+temporary)
	driver.Stdout = t.Output()
	if err := driver.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a worker works", func() bool { return len(names(t, signs)) > 0 })
	if len(names(t, temporary)) == 0 {
		t.Error("the job server has no temporary folder to leave")
	}
	if err := driver.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = driver.Wait()
	// The supervisor removes the folder only once the JVM has exited.
	eventually(t, "the temporary folder is empty", func() bool { return len(names(t, temporary)) == 0 })
	awaitWorkersGone(t, signs)
}
