//go:build linux

package enginetest_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/runners"
)

// signsVariable names a folder in which each worker process leaves a file named by its id.
const signsVariable = "GRADBEAM_TEST_SIGNS"

// scratch lasts as long as the tests.
var scratch string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == strangerFlag {
		actAsStranger(os.Args[2:])
		return
	}
	if signs := os.Getenv(signsVariable); signs != "" && strings.HasPrefix(os.Args[1], "--id=") {
		if err := os.WriteFile(filepath.Join(signs, fmt.Sprint(os.Getpid())), nil, 0o600); err != nil {
			log.Fatal(err)
		}
	}
	if os.Getenv(skewVariable) != "" && canSkew {
		if err := skewClock(); err != nil {
			log.Fatal(err)
		}
	}
	runners.Init()
	if os.Getenv(driverVariable) == "" {
		var err error
		if scratch, err = os.MkdirTemp("", "enginetest-"); err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(scratch)
	}
	m.Run()
}

// eventually waits far longer than should be needed: JVMs are slow on a busy machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func names(dir string) (found []string) {
	entries, _ := os.ReadDir(dir) // a test's own folder
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

// living lists the workers that left signs and still run this program.
func living(signs string) (pids []int) {
	self, _ := os.Executable()
	for _, name := range names(signs) {
		program, _ := os.Readlink("/proc/" + name + "/exe")
		if pid, _ := strconv.Atoi(name); program == self && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

func signal(pids []int, s syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, s) // it may have exited meanwhile
	}
}

func awaitWorkersGone(t *testing.T, signs string) {
	t.Helper()
	eventually(t, "the workers are gone", func() bool { return len(living(signs)) == 0 })
}

func startPool(t *testing.T) (address string) {
	t.Helper()
	t.Setenv("GRADBEAM_POOL_SECRET", rand.Text())
	pool := exec.CommandContext(t.Context(), os.Args[0], "--worker_pool=127.0.0.1:0")
	pool.Cancel = func() error { return pool.Process.Signal(syscall.SIGTERM) }
	stderr, err := pool.StderrPipe()
	check(t, err)
	check(t, pool.Start())
	t.Cleanup(func() { _ = pool.Wait() })
	_, err = fmt.Fscanf(stderr, "worker pool listening on %s\n", &address)
	check(t, err)
	go func() { _, _ = io.Copy(io.Discard, stderr) }()
	return address
}
