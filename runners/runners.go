// Package runners submits Beam pipelines and hosts their workers.
//
// Unlike Beam's stock submitter it passes options to the engine, cancels a job
// when its context ends, treats a cancelled job as an error, and reports a
// failed job in the words of the DoFn that failed.
//
//	func main() {
//		runners.Init()
//		r, err := runners.Open(ctx, runners.Options{Runner: "flink"})
//		...
//		defer r.Close()
//		err = r.Run(ctx, p)
//	}
package runners

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/runners/internal/beamlog"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/failure"
)

// A kind is one engine that Open can start.
type kind struct {
	open   func(context.Context, engine.Config) (engine.Engine, error)
	traits Traits
}

// ErrDoFn matches, under errors.Is, a job's error that a DoFn returned or
// panicked with. Other failures, such as a lost worker, may be worth a retry.
var ErrDoFn = failure.ErrDoFn

// ErrOptions matches, under errors.Is, the errors of Open that come from its
// options alone, and not from starting or reaching an engine.
var ErrOptions = engine.ErrOptions

var errClosed = errors.New("the runner is closed")

// Options say where pipelines run. The zero value runs them in this process.
type Options struct {
	// Runner is local (the default), flink, spark or dataflow.
	// Beam's names direct and prism mean local too.
	Runner string
	// Master is the address of a Flink or Spark cluster to start a job server
	// for, or yarn. Its machines need nothing installed. Endpoint is that of a job server that is already running.
	// With neither, Open starts the engine on this machine.
	Master, Endpoint string
	// Parallelism is how many slots a job uses; 0 leaves it to the engine.
	Parallelism int
	// Engine holds the engine's own options, which docs/runners.md lists.
	Engine map[string]string
	// Env is set in every worker process. Where workers run in this process,
	// it is set here until Close.
	Env map[string]string
	// Verbose adds Beam's and the engine's logging to Log, or to Debug if that is set.
	Verbose bool
	Debug   io.Writer
	// Log receives notices for people. It defaults to standard error.
	Log io.Writer
}

// A Runner runs any number of jobs on one engine. It is safe for concurrent use.
type Runner struct {
	name   string
	traits Traits
	engine engine.Engine
	open   context.Context // ends on Close
	close  func() error
}

// Open starts whatever the engine needs, which Close stops again.
// The context bounds only the start.
func Open(ctx context.Context, o Options) (*Runner, error) {
	name := canonicalName(o.Runner)
	k, ok := kinds[name]
	if !ok {
		return nil, engine.Refusef("unknown runner %q: use one of %s", o.Runner, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	traits := o.Traits()
	if traits.RoundsPerJob, err = config.Options.TakeCount("rounds_per_job", traits.RoundsPerJob); err != nil {
		return nil, err
	}
	initBeam()
	restoreLogging := beamlog.Redirect(config.Debug)
	e, err := k.open(ctx, config)
	if err != nil {
		restoreLogging()
		return nil, err
	}
	open, shut := context.WithCancel(context.Background())
	return &Runner{name, traits, e, open, sync.OnceValue(func() error {
		shut()
		defer restoreLogging()
		return e.Close()
	})}, nil
}

func canonicalName(runner string) string {
	switch name := strings.TrimSuffix(strings.ToLower(runner), "runner"); name {
	case "", "direct", "prism", BeamName:
		return "local"
	default:
		return name
	}
}

func (o Options) config() (engine.Config, error) {
	if o.Master != "" && o.Endpoint != "" {
		return engine.Config{}, engine.Refusef("both a master (%s) and an endpoint (%s) are set: a running job server already knows its cluster, so give one", o.Master, o.Endpoint)
	}
	if o.Parallelism < 0 {
		return engine.Config{}, engine.Refusef("parallelism is %d: it must be at least 1, or 0 for the engine's default", o.Parallelism)
	}
	if o.Log == nil {
		o.Log = os.Stderr
	}
	c := engine.Config{
		Master: o.Master, Endpoint: o.Endpoint, Parallelism: o.Parallelism,
		Options: maps.Clone(o.Engine), Env: maps.Clone(o.Env),
		Notices: &lockedWriter{w: o.Log},
	}
	if o.Verbose {
		c.Debug = cmp.Or(o.Debug, c.Notices)
	}
	return c, nil
}

// Run runs p to its end. A failed job's error is the failing DoFn's own
// message. When ctx ends first, Run cancels the job and returns ctx's cause.
//
// DoFns that run in this process have their context cancelled when the job
// fails or is cancelled, and Run waits up to three seconds for them to return.
func (r *Runner) Run(ctx context.Context, p *beam.Pipeline) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if r.open.Err() != nil {
		return errClosed
	}
	ctx, cancel := hideDeadline(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.open, func() { cancel(errClosed) })()
	return r.engine.Run(ctx, p)
}

// hideDeadline returns a context that ends with ctx but names no deadline.
// gRPC would send one to the engine, whose calls then fail before ctx has ended.
func hideDeadline(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	inner, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	return inner, func(cause error) {
		unlink()
		cancel(cause)
	}
}

// Close cancels any running job and stops all that Open started. Later calls do nothing.
func (r *Runner) Close() error { return r.close() }

// Name is local, flink, spark or dataflow.
func (r *Runner) Name() string { return r.name }

// Slots is how many training workers suit the engine: 1 for the local runner,
// whose one worker uses every core, and the job's parallelism elsewhere.
func (r *Runner) Slots() int { return r.engine.Slots() }

// Endpoint is the address of the Flink or Spark job server in use, which other
// runners of this user can share until this one is closed or cancels a job.
// Elsewhere it is empty.
func (r *Runner) Endpoint() string {
	if server, ok := r.engine.(interface{ Endpoint() string }); ok {
		return server.Endpoint()
	}
	return ""
}

// A lockedWriter lets loggers and child processes share a writer.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
