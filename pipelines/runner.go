package pipelines

import (
	"context"
	"errors"
	"maps"
	"strconv"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/runners"
)

// openRunner starts the engine of a job. It also sizes this process's thread
// pool, which the local runner's workers use.
func openRunner(ctx context.Context, p job.Platform, console Console) (*runners.Runner, error) {
	options := runners.Options{
		Runner: p.Runner, Master: p.Master, Endpoint: p.Endpoint, Parallelism: p.Parallelism, Engine: p.Engine,
		Env: map[string]string{}, Verbose: console.Verbose, Log: orDiscard(console.Progress),
	}
	maps.Copy(options.Env, p.Env)
	if p.Threads > 0 {
		nn.SetThreads(p.Threads)
		options.Env["GRADBEAM_THREADS"] = strconv.Itoa(p.Threads)
	}
	runner, err := runners.Open(ctx, options)
	if errors.Is(err, runners.ErrOptions) {
		err = usage(err)
	}
	return runner, err
}
