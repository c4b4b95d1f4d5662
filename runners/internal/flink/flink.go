// Package flink runs pipelines on Apache Flink.
package flink

import (
	"cmp"
	"context"
	"errors"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jobserver"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/yarn"
)

// An embedded cluster has 64 MB of network buffers by default, too few for unrolled rounds.
const embeddedConfig = `rest.bind-address: localhost
jobmanager.bind-host: localhost
taskmanager.bind-host: localhost
taskmanager.memory.network.min: 256m
taskmanager.memory.network.max: 256m
`

// Open returns the Flink engine.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	if err := c.RefuseServerOptions("jars", "java_options", "send_jars"); err != nil {
		return nil, err
	}
	if c.Options["rest"] != "" && c.Master == "" && c.Endpoint == "" {
		return nil, engine.Refusef("engine option rest names a cluster, but the job would run on this machine: give the cluster as the master")
	}
	s := server{
		config: c, jars: c.Options.Take("jars", ""), version: c.Options.Take("version", ""),
		ownWorkers: jobserver.WorkerMode(c) == "process",
	}
	s.spec = jobserver.Spec{Slots: c.Parallelism, Options: map[string]any{
		// In pipelined mode Flink 1.x can deadlock on graphs that branch and join.
		"execution_mode_for_batch": "BATCH_FORCED",
	}}
	var err error
	switch {
	case c.Endpoint != "":
		err = s.useEndpoint(ctx)
	case c.Master == "":
		s.embed()
	case c.Master == yarn.Master:
		err = s.startSession()
	default:
		err = s.joinCluster(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c.Endpoint == "" {
		// Beam would send its 170 MB of jars with every job, and has no option against that but to name a class.
		s.spec.Options["pipeline_resources_detector_factory_class"] = "JobFiles"
	}
	if s.spec.Slots > 0 {
		s.spec.Options["parallelism"] = s.spec.Slots
	}
	s.spec.Slots = max(s.spec.Slots, 1)
	return jobserver.Open(ctx, s.config, s.spec)
}

// A server gathers what sets one job server for Flink apart.
type server struct {
	config        engine.Config
	spec          jobserver.Spec
	jars, version string
	ownWorkers    bool // whether TaskManagers start their workers themselves
}

func (s *server) command(classPath, main string, args ...string) jvm.Command {
	return jvm.Command{Name: "Beam's job server for Flink", ClassPath: classPath, Main: main, Args: append(args, "--flink-conf-dir="+jvm.Dir)}
}

// embed runs Flink inside the job server.
func (s *server) embed() {
	s.spec.Slots = cmp.Or(s.spec.Slots, jobserver.LocalSlots())
	s.spec.Command = func(ctx context.Context, _ cargo.Worker) (jvm.Command, error) {
		classPath, err1 := classPath(ctx, s.jars, s.version, s.config.Notices)
		k, err2 := newKey()
		c := s.command(classPath, "org.apache.beam.runners.flink.FlinkJobServerDriver", "--flink-master=[local]")
		c.Prepare = k.configure(embeddedConfig + lockRest + lockInternal)
		return c, cmp.Or(err1, err2)
	}
}

func (s *server) useEndpoint(ctx context.Context) error {
	if address := s.config.Options.Take("rest", ""); address != "" {
		_, err := s.consult(ctx, address)
		return err
	}
	s.spec.Halt = func(context.Context, string) error {
		return errors.New("a job server's cancel does not stop Flink; set the engine option rest to the cluster's address")
	}
	return nil
}

// consult asks a cluster for its slots and version, and has it cancel jobs.
func (s *server) consult(ctx context.Context, address string) (*rest, error) {
	cluster, err := parseRest(address)
	if err != nil {
		return nil, err
	}
	if err := cluster.bypassYARN(ctx); err != nil {
		return nil, err
	}
	o, err := cluster.overview(ctx)
	s.spec.Slots, s.spec.Halt = cmp.Or(s.spec.Slots, o.Slots), cluster.halt
	s.version = cmp.Or(s.version, minorVersion(o.Version))
	return cluster, err
}
