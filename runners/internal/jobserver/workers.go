package jobserver

import (
	"cmp"
	"context"

	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"

	"github.com/gradbeam/gradbeam/internal/base/hadoop"
	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/worker"
)

// workers is where an engine's Go workers run.
type workers struct {
	elsewhere func(env map[string]string) *pipepb.Environment // nil: in this process
	env       map[string]string
	agreement worker.Agreement
	carried   cargo.Worker
	binary    worker.Binary // what is carried
	close     func()
}

// WorkerMode is loopback, process or pool, unless c's options are wrong.
func WorkerMode(c engine.Config) string {
	switch {
	case c.Options["workers"] != "":
		return c.Options["workers"]
	case c.Options["worker_pool"] != "":
		return "pool"
	case c.Options["worker_command"] == "" && c.Master == "" && c.Endpoint == "":
		return "loopback"
	default:
		return "process"
	}
}

// placeWorkers takes the options workers, worker_command, worker_binary and worker_pool.
// Where jobs carry files, the worker is among them unless a command is named.
func placeWorkers(c engine.Config, carries bool) (w workers, err error) {
	mode := c.Options.Take("workers", WorkerMode(c))
	command, binary, pool := c.Options.Take("worker_command", ""), c.Options.Take("worker_binary", ""), c.Options.Take("worker_pool", "")
	carries = carries && mode == "process" && command == ""
	w.env, w.close = c.Env, func() {}
	if c.Master != "" || c.Endpoint != "" {
		w.env = hadoop.WorkerEnv(c.Env)
	}
	switch {
	case mode != "loopback" && mode != "process" && mode != "pool":
		err = engine.Refusef("engine option workers is %q: it must be loopback, process or pool", mode)
	case command != "" && mode != "process", pool != "" && mode != "pool":
		err = engine.Refusef("the workers are %s: worker_command is only for process workers, and worker_pool for pool workers", mode)
	case binary != "" && !carries:
		err = engine.Refusef("engine option worker_binary names a program to send to a cluster's master, but these jobs carry no worker")
	case carries:
		err = w.carry(binary)
	case mode == "loopback":
		w.close, err = worker.Setenv(c.Env)
	case mode == "pool":
		var secret worker.PoolSecret
		if secret, err = worker.FindPoolSecret(); err != nil {
			return w, engine.Refusef("%v", err)
		}
		w.elsewhere = func(env map[string]string) *pipepb.Environment {
			return worker.PoolEnvironment(cmp.Or(pool, worker.DefaultPool), secret, env)
		}
	default:
		if command == "" {
			command, err = worker.Self()
		}
		w.elsewhere = func(env map[string]string) *pipepb.Environment { return worker.ProcessEnvironment(command, "", env) }
	}
	return w, err
}

func (w *workers) carry(path string) (err error) {
	if w.binary, err = worker.FindBinary(path); err != nil {
		return engine.Refusef("%v", err)
	}
	if w.carried, err = cargo.PackWorker(w.binary.Path); err != nil {
		return err
	}
	// A cluster that has Beam installed may pass over the job's classes. It then runs the path, as for a copied binary.
	binary := w.binary
	w.env["GRADBEAM_CARRIED_WORKER"] = w.carried.Sum
	w.elsewhere = func(env map[string]string) *pipepb.Environment {
		return worker.ProcessEnvironment(binary.Path, binary.Arch, env)
	}
	return nil
}

// forJob returns how one job's workers are started, and what to call when it is over.
func (w workers) forJob(ctx context.Context) (env *pipepb.Environment, done func(), err error) {
	if w.elsewhere != nil {
		return w.elsewhere(w.agreement.AddTo(w.env)), func() {}, nil
	}
	session, err := worker.NewSession(ctx, worker.Hosting{})
	if err != nil {
		return nil, nil, err
	}
	return session.Environment(), session.Close, nil
}
