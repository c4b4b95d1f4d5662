package flink

import (
	"context"
	"strings"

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
		// A vendor's Flink may differ from Apache's. One of another version is some other cluster's.
		in, err := findInstallation()
		installed := err == nil && in.version == s.version
		var beam, settings string
		if installed || s.spec.Carries {
			if beam, err = cargo.Beam(classPath, s.ownWorkers); err != nil {
				return c, err
			}
		}
		if installed {
			classPath = jvm.JoinClassPath(beam, in.jars())
		}
		if s.spec.Carries {
			if err := files.pack(beam, worker); err != nil {
				return c, err
			}
			classPath, settings = jvm.JoinClassPath(files.small, classPath), residentSettings
		}
		c = s.command(classPath, "FlinkServer", "--flink-master="+cluster.Host)
		c.Prepare = cluster.configure(settings)
		return c.WithLog4j(s.config.Debug != nil), nil
	}
	return nil
}
