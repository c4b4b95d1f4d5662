//go:build xla

package xla

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWorkersSpreadOverGPUs(t *testing.T) {
	folder := t.TempDir()
	take := func(count int, visible string, want int) *flock.Flock {
		t.Helper()
		got, seat, err := takeSeat(folder, nameGPUs(count, visible))
		if err != nil || got != want {
			t.Fatalf("among %q got GPU %d (%v), want %d", visible, got, err, want)
		}
		t.Cleanup(func() { _ = seat.Close() })
		return seat
	}
	take(3, "", 0)
	second := take(3, "", 1)
	take(2, "1,2", 1) // which is the host's 2
	take(3, "", 0)
	_ = second.Close()
	take(3, "", 1)
}

func TestEnginesAssignGPUs(t *testing.T) {
	folder := t.TempDir()
	spark := write(t, filepath.Join(folder, "resources.json"), `[
		{"id": {"componentName": "spark.executor", "resourceName": "fpga"}, "addresses": ["0"]},
		{"id": {"componentName": "spark.executor", "resourceName": "gpu"}, "addresses": ["2", "3"]}]`)
	flink := write(t, filepath.Join(folder, "flink"), "0 71\n1 72\n4 71\n")
	for want, jvm := range map[string]process{"2,3": {9, []string{"java", "--resourcesFile", spark}}, "0,4": {id: 71}, "": {id: 7}} {
		if got := assignedGPUs([]process{{id: 100}, jvm, {id: 1}}, flink); strings.Join(got, ",") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if all := ancestors(); !slices.ContainsFunc(all, func(p process) bool { return p.id == os.Getppid() && p.arguments != nil }) {
		t.Errorf("the parent is not among %v", all)
	}
}

func TestPluginIsFoundInPython(t *testing.T) {
	older, newer := t.TempDir(), t.TempDir()
	write(t, filepath.Join(older, installedPlugins[1]), "")
	want := write(t, filepath.Join(newer, installedPlugins[0]), "")
	t.Setenv(pluginVariable, "")
	t.Setenv("PYTHONPATH", older+":"+newer)
	if got, err := findPlugin("cuda"); got != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := findPlugin("cpu"); !errors.Is(err, ErrNoPlugin) {
		t.Errorf("for the CPU got %v", err)
	}
}

func TestUnusableDevicesAreErrors(t *testing.T) {
	t.Setenv(pluginVariable, write(t, filepath.Join(t.TempDir(), "plugin.so"), "no library"))
	for o, want := range map[Options]string{
		{Device: "cpu"}:                   "loading the PJRT plugin",
		{Device: "cuda:999"}:              "device cuda: ",
		{Device: "gpu"}:                   `unknown device "gpu"`,
		{Device: "cuda:-1"}:               "unknown device",
		{Device: "cuda", MemoryShare: 2}:  "from 0 to 1",
		{Device: "cpu", MemoryShare: 0.5}: "the device is the CPU",
	} {
		if _, err := Open(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", o, err, want)
		}
	}
}
