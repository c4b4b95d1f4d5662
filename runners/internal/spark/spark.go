// Package spark runs pipelines on Apache Spark.
package spark

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jobserver"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// Open returns the Spark engine.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	if err := cmp.Or(refuseSecret(c.Options), c.RefuseServerOptions("jars", "java_options", "send_jars")); err != nil {
		return nil, err
	}
	spec := jobserver.Spec{Slots: c.Parallelism, Options: map[string]any{"enable_spark_metric_sinks": false}}
	switch {
	case c.Endpoint != "":
		spec.Slots = max(spec.Slots, 1)
		return jobserver.Open(ctx, c, spec)
	case c.Master == "" || localMaster.MatchString(c.Master):
		return openHere(ctx, c, spec)
	default:
		return openCluster(ctx, c, spec)
	}
}

// openHere runs Spark inside the job server.
func openHere(ctx context.Context, c engine.Config, spec jobserver.Spec) (engine.Engine, error) {
	spec.Slots = cmp.Or(spec.Slots, jobserver.LocalSlots())
	master := cmp.Or(c.Master, fmt.Sprintf("local[%d]", spec.Slots))
	// Weights hardly compress, and here they cross no network.
	settings := settings{"spark.shuffle.compress": "false", "spark.broadcast.compress": "false"}
	settings.take(c)
	settings.guardPorts(master, "", c.Notices)
	jars := c.Options.Take("jars", "")
	spec.Command = func(ctx context.Context, _ cargo.Worker) (jvm.Command, error) {
		classPath, err := installation{}.fetch(ctx, jars, false, c.Notices)
		return jobServer(classPath, "org.apache.beam.runners.spark.SparkJobServerDriver", master, settings, c.Debug != nil), err
	}
	return jobserver.Open(ctx, c, spec)
}

func jobServer(classPath, main, master string, s settings, verbose bool) jvm.Command {
	c := jvm.Command{Name: "Beam's job server for Spark", ClassPath: classPath, Main: main}.WithLog4j(verbose)
	c.Args = []string{"--spark-master-url=" + master}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		c.Hidden = append(c.Hidden, "-D"+name+"="+s[name])
	}
	return c
}

// settings are Spark's, by name.
type settings map[string]string

// take adds the user's.
func (s settings) take(c engine.Config) {
	if c.Parallelism > 0 {
		s["spark.default.parallelism"] = fmt.Sprint(c.Parallelism)
	}
	for name, value := range c.Options.TakePrefixed("spark.") {
		s["spark."+name] = value
	}
}

func (s settings) fallBack(name string, value any) { s[name] = cmp.Or(s[name], fmt.Sprint(value)) }

// prepend puts a value ahead of those that a setting has.
func (s settings) prepend(name, value, separator string) {
	s[name] = strings.TrimSuffix(value+separator+s[name], separator)
}
