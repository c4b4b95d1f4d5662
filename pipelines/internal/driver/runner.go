package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/runners"
)

// UseThreads sizes this process's thread pool, which the local runner's workers use.
func UseThreads(p job.Platform) {
	if p.Threads > 0 {
		nn.SetThreads(p.Threads)
	}
}

// Options says which engine a platform asks for.
func Options(p job.Platform) runners.Options {
	return runners.Options{Runner: p.Runner, Master: p.Master, Endpoint: p.Endpoint, Parallelism: p.Parallelism, Engine: p.Engine}
}

// OpenThreaded is Open for jobs whose DoFns use every thread by themselves.
func OpenThreaded(ctx context.Context, p job.Platform, c console.Console) (*runners.Runner, error) {
	if Options(p).Traits().InProcess {
		// Prism would split a bundle up to eight ways, which only multiplies the memory.
		engine := map[string]string{"split_bundles": "false"}
		maps.Copy(engine, p.Engine)
		p.Engine = engine
	}
	return Open(ctx, p, c)
}

// Open starts the engine of a job.
func Open(ctx context.Context, p job.Platform, c console.Console) (*runners.Runner, error) {
	options := Options(p)
	if p.Timeout > 0 && options.Traits().Managed {
		return nil, console.Usage(errors.New("platform.timeout_seconds has no effect on Dataflow, which replaces silent workers itself: remove it"))
	}
	options.Env = map[string]string{}
	options.Verbose, options.Debug, options.Log = c.Verbose, c.Debug, c.Log()
	maps.Copy(options.Env, p.Env)
	UseThreads(p)
	if p.Threads > 0 {
		options.Env["GRADBEAM_THREADS"] = strconv.Itoa(p.Threads)
	}
	if p.Master != "" {
		patience := max(time.Duration(p.Timeout)*time.Second, clusterTimeout)
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, patience, fmt.Errorf("the cluster ran no job in %s (platform.timeout_seconds)", patience))
		defer stop()
	}
	runner, err := runners.Open(ctx, options)
	if errors.Is(err, runners.ErrOptions) {
		err = console.Usage(err)
	}
	return runner, err
}

// checkShared refuses a folder that the workers cannot reach, which Dataflow
// would show only after minutes. Other clusters may mount any path.
func checkShared(runner *runners.Runner, dir string) error {
	if runner.Traits().Managed && storage.IsLocal(dir) {
		return console.Usage(fmt.Errorf("%s is on this machine, where Dataflow's workers cannot reach it: give gs:// paths", dir))
	}
	return nil
}

// ScratchDir names a new folder through which workers can hand the driver small
// files, and gives the function that removes it. For workers on other machines
// it lies in near, which they are known to reach.
func ScratchDir(ctx context.Context, runner *runners.Runner, near string) (dir string, remove func()) {
	if runner.Traits().InProcess {
		near = os.TempDir()
	}
	dir = storage.Join(near, ".gradbeam-"+runfolder.NewID())
	return dir, func() { _ = storage.RemoveAll(context.WithoutCancel(ctx), dir) }
}
