package flink

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// joinCluster sends jobs to a session that is running.
func (s *server) joinCluster(ctx context.Context) (err error) {
	if s.spec.Carries, err = s.config.Options.TakeSwitch("send_jars", true); err != nil {
		return err
	}
	s.config.Options.Take("rest", "") // the master is that
	cluster, err := s.consult(ctx, s.config.Master)
	if err != nil {
		return err
	}
	// A job that asks for more slots than there are counts on the cluster to start them.
	if !strings.HasPrefix(s.version, "1.") && s.spec.Slots <= cluster.taskManagers(ctx).slots() {
		s.spec.Adjust = cluster.fitting(s.spec.Slots)
	}
	files := &courier{cluster: cluster, slots: s.spec.Slots}
	if s.spec.Carries {
		s.spec.Deliver = files.deliver
	}
	s.spec.Command = func(ctx context.Context, worker cargo.Worker) (c jvm.Command, err error) {
		classPath, err := classPath(ctx, s.jars, s.version, s.config.Notices)
		if err != nil {
			return c, err
		}
		files.worker = worker
		if files.beam, err = cargo.Beam(classPath, s.ownWorkers); err != nil {
			return c, err
		}
		// A vendor's Flink may differ from Apache's. One of another version is some other cluster's.
		if in, err := findInstallation(); err == nil && in.version == s.version {
			classPath = jvm.JoinClassPath(files.beam, in.jars())
		}
		c = s.command(classPath, "FlinkServer", "--flink-master="+cluster.Host)
		c.Prepare = cluster.configure
		return c.WithLog4j(s.config.Debug != nil), nil
	}
	return nil
}

// A courier says which files go with a job. Flink keeps none of them for the next,
// but the TaskManagers' machines keep the worker, which is the larger part.
type courier struct {
	cluster *rest
	slots   int
	beam    string
	worker  cargo.Worker
}

// deliver runs a job with the list that JobFiles.java reads in dir.
func (c *courier) deliver(ctx context.Context, dir string, run func() error) error {
	send := func(list string) error {
		if err := os.WriteFile(filepath.Join(dir, "job-files"), []byte(list), 0o600); err != nil {
			return err
		}
		return run()
	}
	if c.worker.Jar == "" {
		return send(c.beam)
	}
	managers := c.cluster.taskManagers(ctx)
	machines, slots := managers.names(), managers.slots()
	reachesAll := slots == c.slots
	if c.slots <= slots && c.worker.WasSent(machines) {
		if err := send(c.beam); !errors.Is(err, fault.AbsentWorker) {
			return err
		}
	}
	err := send(c.beam + "\n" + c.worker.Jar)
	if err == nil && reachesAll && slots > 0 {
		c.worker.NoteSent(machines)
	}
	return err
}
