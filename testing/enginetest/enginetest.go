// Package enginetest runs tests on real Flink and Spark engines, which it starts
// and stops. It needs Java, and Maven for the first run.
//
// An engine is used only if the variable GRADBEAM_ENGINES names it, in a list
// with commas; elsewhere its tests are skipped, so that plain go test needs only
// Go. The value all (or 1) names every engine.
//
// Workers are processes of the test binary, as on a cluster, so they share no
// globals with the test, and TestMain must call pipetest.Main or runners.Init.
package enginetest

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/runners/standalone"
)

const variable = "GRADBEAM_ENGINES"

// slots is the parallelism of every engine, so that tests do not depend on the machine.
const slots = 2

// An Engine is somewhere to run pipelines. Its value is its name in GRADBEAM_ENGINES.
type Engine string

// The engines. All but Local run inside the JVM of their job server.
const (
	Local  Engine = "local"
	Flink1 Engine = "flink-1.20"
	Flink2 Engine = "flink-2.0"
	Spark  Engine = "spark"
)

var engines = []Engine{Local, Flink1, Flink2, Spark}

// ForEach runs body as a subtest on every engine, one after another. Starting
// a JVM takes seconds, so let one body run many jobs.
func ForEach(t *testing.T, body func(t *testing.T, r *runners.Runner)) {
	t.Helper()
	for _, e := range engines {
		t.Run(string(e), func(t *testing.T) { body(t, Open(t, e.Options(t))) })
	}
}

// Options returns the options that start e, or skips the test if e is not wanted.
func (e Engine) Options(t testing.TB) runners.Options {
	t.Helper()
	o := runners.Options{Log: t.Output(), Engine: map[string]string{}}
	if e == Local {
		return o
	}
	e.require(t)
	name, version, versioned := strings.Cut(string(e), "-")
	o.Runner, o.Parallelism, o.Engine["workers"] = name, slots, "process"
	o.Engine["class_archive"] = "false" // it pays only over many starts
	if versioned {
		o.Engine["version"] = version
	}
	return o
}

func (e Engine) require(t testing.TB) {
	t.Helper()
	value := os.Getenv(variable)
	if value == "all" || value == "1" {
		return
	}
	wanted := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range wanted {
		if !slices.Contains(engines, Engine(name)) {
			t.Fatalf("%s names %q: it must be all, or some of %v", variable, name, engines)
		}
	}
	if !slices.Contains(wanted, string(e)) {
		t.Skipf("%s needs Java and Maven: set %s=%s, or all, to run this test", e, variable, e)
	}
}

// Open opens a runner that is closed when the test ends.
func Open(t testing.TB, o runners.Options) *runners.Runner {
	t.Helper()
	r, err := runners.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// makeSparkSecret sets the variable that a cluster and its drivers, in any process below this one, both read.
var makeSparkSecret = sync.OnceFunc(func() {
	if os.Getenv(standalone.SparkSecret) == "" {
		_ = os.Setenv(standalone.SparkSecret, rand.Text()) // fails only for a bad name
	}
})

// Cluster starts e as a standalone cluster with two worker JVMs, until the test
// ends, and returns it with the options that run jobs on it.
// It has Beam's jars and the worker installed. It skips the test if e is not wanted.
func (e Engine) Cluster(t testing.TB) (*standalone.Cluster, runners.Options) {
	t.Helper()
	cluster, o := e.cluster(t, standalone.StartFlink)
	o.Engine["send_jars"] = "false"
	return cluster, o
}

// BareCluster is Cluster with nothing installed, so that jobs carry what they need.
func (e Engine) BareCluster(t testing.TB) (*standalone.Cluster, runners.Options) {
	t.Helper()
	return e.cluster(t, standalone.StartBareFlink)
}

type flinkStarter func(ctx context.Context, version string, workers int, log io.Writer) (*standalone.Cluster, error)

func (e Engine) cluster(t testing.TB, startFlink flinkStarter) (*standalone.Cluster, runners.Options) {
	t.Helper()
	o := e.Options(t)
	var cluster *standalone.Cluster
	var err error
	switch o.Runner {
	case "flink":
		cluster, err = startFlink(t.Context(), o.Engine["version"], slots, o.Log)
	case "spark":
		makeSparkSecret()
		cluster, err = standalone.StartSpark(t.Context(), slots, o.Log)
	default:
		t.Fatalf("%s has no cluster", e)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	o.Master = cluster.Master()
	return cluster, o
}
