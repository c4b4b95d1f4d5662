//go:build linux && long

package enginetest_test

import (
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/runners/standalone"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestTwoHundredRoundsOnEveryEngine(t *testing.T) {
	want := checkTwoHundredRounds(t, runners.Options{})
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Flink2, enginetest.Spark} {
		t.Run(string(e), func(t *testing.T) {
			o := e.Options(t)
			delete(o.Engine, "workers")
			if checkTwoHundredRounds(t, o) != want {
				t.Error("the model differs from the local runner's")
			}
		})
	}
}

func TestAKilledWorkerOnFlink(t *testing.T) {
	gcs := storetest.StartGCS(t)
	_, o := share(t, enginetest.Flink2)
	checkKilledWorker(t, o, gcs)
}

func TestWorkersInTheDriverAndAJobAfterACancel(t *testing.T) {
	o := enginetest.Spark.Options(t)
	delete(o.Engine, "workers")
	o.Env = map[string]string{stepVariable: "12345"}
	o.Engine["storage_level"] = "MEMORY_AND_DISK" // one of Beam's own
	r := enginetest.Open(t, o)
	checkCancel(t, r, nil)
	check(t, r.Run(t.Context(), rounds(2, workerFn{}, 5)))
}

func TestFlinkClusterWithAWorkerPool(t *testing.T) {
	cluster, o := enginetest.Flink1.Cluster(t)
	o.Parallelism, o.Env = 0, map[string]string{stepVariable: "12345"}
	o.Engine = map[string]string{"worker_pool": startPool(t), "class_archive": "false"}
	r := enginetest.Open(t, o)
	if r.Slots() != 2 {
		t.Errorf("the cluster has 2 slots, not %d", r.Slots())
	}
	check(t, r.Run(t.Context(), rounds(2, workerFn{}, 5)))
	checkCancel(t, r, nil)
	response, err := http.Get("http://" + cluster.Master() + "/overview")
	check(t, err)
	defer response.Body.Close()
	if overview, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(overview), `"jobs-running":0`) {
		t.Errorf("after the cancel: %s, %v", overview, err)
	}
}

// The clusters have Beam's jars and the worker on their own disks, and each loses a worker JVM.
func TestClustersWithCopiedFiles(t *testing.T) {
	hdfs := storetest.StartHDFS(t)
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Spark} {
		t.Run(string(e), func(t *testing.T) {
			cluster, o := e.Cluster(t)
			// These come first, as they need both worker JVMs at once.
			t.Run("direct modes", func(t *testing.T) { checkDirectModes(t, o, hdfs.Root) })
			t.Run("private", func(t *testing.T) { checkPrivateOnCluster(t, e, o) })
			s := newSite(t, o, hdfs.Root)
			s.trainThrough(func() { cluster.KillWorker(0) })
			s.matches(evaluate, predict, example)
		})
	}
}

// checkPrivateOnCluster looks at the job server, and at Beam's servers in the JVMs that start workers.
func checkPrivateOnCluster(t *testing.T, e enginetest.Engine, o runners.Options) {
	checkCancel(t, enginetest.Open(t, o), func() {
		pids := slices.DeleteFunc(family(self()), func(pid string) bool { return !strings.Contains(commandLine(pid), "-Dgradbeam.sockets") })
		all := listeners(pids)
		wantLoopback(t, all)
		of := func(main string) []listener {
			return slices.DeleteFunc(slices.Clone(all), func(l listener) bool { return !strings.Contains(l.command, main) })
		}
		if e == enginetest.Spark {
			wantRefusals(t, of("--job-host"), privateFolder, sparkSecret)
			wantRefusals(t, of("ExecutorBackend"), privateFolder, sparkSecret)
			for _, pid := range pids {
				if strings.Contains(commandLine(pid), os.Getenv(standalone.SparkSecret)) {
					t.Errorf("the secret is on a command line: %s", commandLine(pid))
				}
			}
			return
		}
		wantRefusals(t, of("--job-host"), privateFolder)
		wantRefusals(t, of("TaskManagerRunner"), privateFolder, certificate)
	})
}
