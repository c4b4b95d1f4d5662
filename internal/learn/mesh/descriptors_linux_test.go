package mesh_test

import (
	"syscall"
	"testing"

	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/learn/mesh/meshtest"
)

func TestWorkersThatLackFileDescriptorsFallBack(t *testing.T) {
	var limit syscall.Rlimit
	noError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	noError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 200, Max: limit.Max}))
	defer func() { noError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	for _, err := range meshtest.RunAll(t.Context(), meshtest.Configs(t, 20), greetAll) {
		wantVerdict(t, err, mesh.Fallback, "may open only 200 files")
	}
}
