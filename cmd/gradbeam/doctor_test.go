package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines"
)

func TestDoctorReportsFromDriverAndWorkers(t *testing.T) {
	defer nn.SetThreads(0)
	dir := t.TempDir()
	got := gradbeam(t, "doctor", "*.go", "--json", "--runner", "local", "--threads", "3", "--out", filepath.Join(dir, "run"))
	var d pipelines.Diagnosis
	if err := json.Unmarshal([]byte(got.stdout), &d); err != nil || got.code != 0 || !d.Healthy || len(d.Checks) != 3 || len(d.Workers) != 1 {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, m := range []pipelines.Machine{d.Driver, d.Workers[0].Machine} {
		if m.KernelTier != nn.KernelTier() || m.GFLOPS <= 0 || m.Threads != 3 || m.UsableCores < 1 {
			t.Errorf("got %+v", m)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestDoctorNamesWhatFails(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	closed := server.Listener.Addr().String()
	for args, want := range map[string]string{
		"nothing.csv":                       "nothing.csv: ",
		"hdfs://" + closed + "/sales":       "connection refused",
		"hive://" + closed + "/shop/sales":  "metastore",
		"--endpoint " + closed:              "no Beam job server answers",
		"--runner flink --master " + closed: "no Flink cluster answers",
		// The workers' answer then comes back as the job's error.
		"--runner local --out main.go": "this worker does not see the driver's files",
	} {
		got := gradbeam(t, strings.Fields("doctor "+args)...)
		if got.code != exitFailed || !strings.Contains(got.stdout, "FAILED") || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", args, got, want)
		}
	}
	for _, args := range []string{"--runner flinq", "--master " + closed, "--project shop --runner local", "--runner dataflow"} {
		if got := gradbeam(t, strings.Fields("doctor "+args)...); got.code != exitUsage {
			t.Errorf("%s: got %+v", args, got)
		}
	}
}
