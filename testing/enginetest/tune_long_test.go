//go:build linux && long

package enginetest_test

import (
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
)

// tune runs a search in which no trial may fail, and counts the job servers that it started.
func (s site) tune(settings ...string) (model string, starts int) {
	s.t.Helper()
	job := s.job(append(settings, "data.label=digit", "model=linear", "train.workers=2", "train.epochs=4")...)
	_, err := pipelines.Tune(s.t.Context(), pipelines.TuneParams{Job: job, Out: storage.Join(s.dir, "tuned"), Console: s.console()})
	check(s.t, err)
	if table := s.read("tuned/trials.csv"); strings.Contains(table, "failed") {
		s.t.Errorf("a trial failed:\n%s", table)
	}
	return s.read("tuned/model.onnx"), strings.Count(s.log.text.String(), "Starting Beam's job server")
}

func TestASearchStopsTrialsAndKeepsItsSpark(t *testing.T) {
	o := enginetest.Spark.Options(t)
	delete(o.Engine, "workers")
	s := newSite(t, o, t.TempDir())
	_, starts := s.tune("tune.objective=time", "tune.rounds=[1, 30, 31]", "train.rounds=1", "train.batch_size=8")
	if stopped := strings.Count(s.read("tuned/trials.csv"), "stopped"); starts != 1 || stopped != 2 {
		t.Errorf("Spark was started %d times, and %d trials were stopped", starts, stopped)
	}
}

func TestASearchOfASparkClustersExecutors(t *testing.T) {
	_, o := enginetest.Spark.Cluster(t)
	settings := []string{"train.rounds=1", "tune.engine.spark.executor.cores=[1]", "tune.engine.spark.executor.memory=512m,1g"}
	got, starts := newSite(t, o, t.TempDir()).tune(settings...)
	want, _ := newSite(t, runners.Options{}, t.TempDir()).tune("train.rounds=1", "tune.threads=[1]")
	// One engine decodes the data, and each trial has its own.
	if got != want || starts != 3 {
		t.Errorf("Spark was started %d times; the model is the local runner's: %v", starts, got == want)
	}
}
