//go:build linux

package enginetest_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/runners/standalone"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// A distribution is an engine as its makers ship it.
type distribution struct {
	runner string
	// home is the engine's own variable for its folder, and variable the one in which the tests are given that.
	home, variable string
	// start starts a master and three workers, each of which has the variables in env at its index.
	start func(t *testing.T, env [3][]string) (master string, workers []*host)
}

var spark = distribution{"spark", "SPARK_HOME", "GRADBEAM_SPARK_HOME", startSpark}

// fetch installs d on the gateway, and gets the jars that it and HDFS need.
func (d distribution) fetch(t *testing.T, onYARN bool) {
	t.Helper()
	if os.Getenv(d.variable) == "" {
		t.Skipf("%s is not set; see docs/development.md", d.variable)
	}
	t.Setenv(d.home, os.Getenv(d.variable))
	check(t, standalone.FetchJars(t.Context(), d.runner, onYARN, t.Output()))
	storetest.HadoopJars(t)
}

func (d distribution) options(master string) runners.Options {
	return runners.Options{Runner: d.runner, Master: master, Engine: map[string]string{"class_archive": "false"}}
}

func startSpark(t *testing.T, env [3][]string) (string, []*host) {
	t.Setenv(standalone.SparkSecret, rand.Text())
	start := func(name, class, args string, env []string) *host {
		return startHost(t, name, machine{
			software: map[string]string{"spark": os.Getenv("SPARK_HOME")},
			files: map[string][]byte{"/conf/spark-defaults.conf": fmt.Appendf(nil,
				"spark.authenticate true\nspark.authenticate.secret %s\nspark.master.rest.enabled false\n", os.Getenv(standalone.SparkSecret))},
			env:     append(env, "SPARK_HOME=/opt/spark", "SPARK_CONF_DIR=/conf", "SPARK_LOCAL_IP="+addressOf(name)),
			command: fmt.Sprintf("/opt/spark/bin/spark-class org.apache.spark.deploy.%s --host %s %s", class, name, args),
		})
	}
	master := start("master", "master.Master", "", nil)
	master.await(t, "New state: ALIVE", 1)
	var workers []*host
	for i, name := range hostNames[2:] {
		workers = append(workers, start(name, "worker.Worker", "--cores 1 --memory 2g --work-dir /work spark://master:7077", env[i]))
	}
	master.await(t, "Registering worker", len(workers))
	return "spark://master:7077", workers
}

func TestSparkWithNothingInstalled(t *testing.T) { checkBareCluster(t, spark) }

// checkBareCluster has a host with a lesser CPU and one with a wrong clock. The third is lost in the middle of training, with a datanode.
func checkBareCluster(t *testing.T, d distribution) {
	onGateway(t, func() {
		d.fetch(t, false)
		lower := "go"
		if kernels.Tier() == "avx512" {
			lower = "avx2"
		}
		t.Setenv("GRADBEAM_KERNELS", lower) // for the local runs to compare with
	}, func() {
		hdfs := storetest.StartHDFS(t, storetest.OnNetwork("gateway"))
		master, hosts := d.start(t, [3][]string{{"GRADBEAM_KERNELS=" + kernels.Tier()}, {skewVariable + "=1"}, nil})
		o := d.options(master)
		checkAllreduce(t, o, hdfs.Root, len(hosts))
		s := newSite(t, o, hdfs.Root)
		s.trainThrough(func() {
			checkPrivateOnHosts(t, hosts)
			hosts[2].kill()
			hdfs.KillDatanode()
		})
		s.matches(evaluate, predict)
		if _, err := os.Stat(hosts[1].root + skewSign); err != nil && canSkew {
			t.Errorf("no worker had a wrong clock: %v", err)
		}
		for _, h := range hosts[:2] {
			eventually(t, "the workers are gone", func() bool { return len(h.running("--provision_endpoint")) == 0 })
			if kept, _ := filepath.Glob(h.root + "/tmp/gradbeam-*/*"); len(kept) != 1 {
				t.Errorf("%s should keep one worker, and nothing else: %q", h.name, kept)
			}
		}
	})
}

// checkAllreduce wants a worker in each of the cluster's slots.
func checkAllreduce(t *testing.T, o runners.Options, root string, slots int) {
	passed := t.Run("allreduce", func(t *testing.T) {
		settings := []string{"train.sync=allreduce", "train.epochs=2", "train.rounds=2", "platform.peers.fallback=fail", "platform.peers.timeout_seconds=180"}
		settings = append(settings, fmt.Sprint("train.workers=", slots))
		want, s := newSite(t, runners.Options{}, t.TempDir(), settings...).train(), newSite(t, o, root, settings...)
		if s.train() != want || s.processes() != slots {
			t.Errorf("the model differs from a local run's, or %d processes are not %d", s.processes(), slots)
		}
	})
	if !passed {
		t.FailNow()
	}
}

// trainThrough lets fault strike once a round is committed, and wants the model of a clean local run.
func (s site) trainThrough(fault func()) {
	t := s.t
	t.Helper()
	s.want(train)
	trained := make(chan bool)
	go func() {
		trained <- t.Run("train", func(t *testing.T) { site{t, s.options, s.dir, nil, s.log}.matches(train) })
	}()
	eventually(t, "a round is committed", func() bool { return s.committed() > 0 || t.Failed() })
	if !t.Failed() {
		fault()
	}
	if s.committed() == 4 {
		t.Error("training was over before the fault")
	}
	if !<-trained {
		t.FailNow()
	}
}

// checkPrivateOnHosts wants Beam's servers on private sockets, and no port that the engine would not have.
func checkPrivateOnHosts(t *testing.T, hosts []*host) {
	for _, h := range hosts {
		java := slices.DeleteFunc(h.pids(), func(pid string) bool { return !strings.Contains(commandLine(pid), "org.apache.") })
		sockets := 0
		for _, l := range listeners(java) {
			if folder, err := os.Stat(h.root + filepath.Dir(l.path)); l.path != "" && err == nil && folder.Mode().Perm() == 0o700 {
				sockets++
			} else if l.port.Addr().String() != addressOf(h.name) {
				t.Errorf("%s listens on %v", h.name, l)
			}
		}
		if secret := os.Getenv(standalone.SparkSecret); sockets < 6 || secret != "" && len(h.running(secret)) > 0 {
			t.Errorf("%s has %d private sockets, or the secret on a command line", h.name, sockets)
		}
	}
}
