//go:build linux

package enginetest_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
)

func self() string { return fmt.Sprint(os.Getpid()) }

// wantRefusals checks that all of the listeners refuse a stranger, and that these are the ways in which they do.
func wantRefusals(t *testing.T, all []listener, ways ...string) {
	t.Helper()
	wantLoopback(t, all)
	counts := refusals(t, all)
	t.Log("listeners:", counts)
	if got := slices.Sorted(maps.Keys(counts)); !slices.Equal(got, slices.Sorted(slices.Values(ways))) {
		t.Errorf("the listeners %v refuse as %q, want %q", all, got, ways)
	}
}

func wantLoopback(t *testing.T, all []listener) {
	t.Helper()
	for _, l := range all {
		if l.path == "" && !l.port.Addr().IsLoopback() {
			t.Errorf("%v is open to the network: %s", l, l.command)
		}
	}
}

func TestTheLocalRunnerServesNobodyElse(t *testing.T) {
	checkCancel(t, enginetest.Open(t, runners.Options{}), func() {
		all := listeners(family(self()))
		if len(all) != 1 {
			t.Errorf("the workers' pool should be the only listener: %v", all)
		}
		wantRefusals(t, all, poolSecret)
	})
}

func TestAWorkerPoolServesNobodyElse(t *testing.T) {
	startPool(t)
	wantRefusals(t, listeners(family(self())[1:]), poolSecret)
}

// checkPrivate looks at all that this process has started, which is a job server with e inside it.
func checkPrivate(t *testing.T, e enginetest.Engine) {
	enginesOwn := certificate
	if e == enginetest.Spark {
		enginesOwn = sparkSecret
	}
	wantRefusals(t, listeners(family(self())[1:]), privateFolder, enginesOwn)
}
