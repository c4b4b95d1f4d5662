package pipelines

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/runners"
)

// useThreads sizes this process's thread pool, which the local runner's workers use.
func useThreads(p job.Platform) {
	if p.Threads > 0 {
		nn.SetThreads(p.Threads)
	}
}

// openRunner starts the engine of a job.
func openRunner(ctx context.Context, p job.Platform, console Console) (*runners.Runner, error) {
	return startRunner(ctx, p, console, false)
}

// openThreadedRunner is openRunner for jobs whose DoFns use every thread by themselves.
func openThreadedRunner(ctx context.Context, p job.Platform, console Console) (*runners.Runner, error) {
	return startRunner(ctx, p, console, true)
}

func startRunner(ctx context.Context, p job.Platform, console Console, wholeBundles bool) (*runners.Runner, error) {
	options := runners.Options{
		Runner: p.Runner, Master: p.Master, Endpoint: p.Endpoint, Parallelism: p.Parallelism, Engine: p.Engine,
		WholeBundles: wholeBundles, Env: map[string]string{}, Verbose: console.Verbose, Log: orDiscard(console.Progress),
	}
	maps.Copy(options.Env, p.Env)
	useThreads(p)
	if p.Threads > 0 {
		options.Env["GRADBEAM_THREADS"] = strconv.Itoa(p.Threads)
	}
	runner, err := runners.Open(ctx, options)
	if errors.Is(err, runners.ErrOptions) {
		err = usage(err)
	}
	return runner, err
}

// checkShared refuses a folder that the workers cannot reach, which Dataflow
// would show only after minutes. Other clusters may mount any path.
func checkShared(runner *runners.Runner, dir string) error {
	if runner.Name() == "dataflow" && storage.IsLocal(dir) {
		return usage(fmt.Errorf("%s is on this machine, where Dataflow's workers cannot reach it: give gs:// paths", dir))
	}
	return nil
}
