// Package jobserver is what Flink and Spark have in common: jobs go to one of
// Beam's Java job servers, which is either given or started here.
package jobserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/gradbeam/gradbeam/runners/internal/cargo"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/portable"
)

// A Spec is what sets one engine apart.
type Spec struct {
	// Slots is 0 where the job server counts them.
	Slots int
	// Options are defaults for Beam's pipeline options.
	Options map[string]any
	// Adjust, if not nil, gives options for the next job that go over those.
	Adjust func(ctx context.Context, afterFailure bool) map[string]any
	// Carries is set if jobs bring a cluster what they need.
	Carries bool
	// Command describes the job server, less its addresses, given the worker to carry if there is one.
	// It is not called for an endpoint.
	Command func(context.Context, cargo.Worker) (jvm.Command, error)
	// Deliver, if not nil, is called in place of run, which submits a job. Dir is the job server's temporary folder.
	Deliver func(ctx context.Context, dir string, run func() error) error
	// Halt, if not nil, makes sure that the job with the given name does not run on.
	Halt func(ctx context.Context, job string) error
	// Stale, if not nil, reports whether a job's failure calls for a new job server.
	Stale func(error) bool
}

// LocalSlots is the parallelism of an engine started on this machine. Workers
// share the cores anyway, and the cost of a shuffle grows with its square.
func LocalSlots() int { return min(runtime.GOMAXPROCS(0), 4) }

type runner struct {
	spec    Spec
	config  engine.Config
	workers workers
	command jvm.Command
	archive *jvm.Archive // nil unless one is wanted

	turn    chan struct{} // a lock on what follows: a Spark job server takes one job at a time
	process *jvm.Process  // nil for an endpoint
	address string
	conn    *grpc.ClientConn
	warm    bool // whether process has finished a job, and so loaded what the archive should hold
	failed  bool // whether the last job did
}

// Open connects to c.Endpoint, or else starts a job server. The options left in
// c after its own are Beam's pipeline options.
func Open(ctx context.Context, c engine.Config, spec Spec) (_ engine.Engine, err error) {
	javaOptions := strings.Fields(c.Options.Take("java_options", ""))
	archived, err := c.Options.TakeSwitch("class_archive", true)
	if err != nil {
		return nil, err
	}
	r := &runner{spec: spec, config: c, turn: make(chan struct{}, 1)}
	if r.workers, err = placeWorkers(c, spec.Carries); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = r.Close() // never fails
		}
	}()
	if c.Endpoint == "" {
		if r.command, err = spec.Command(ctx, r.workers.carried); err != nil {
			return nil, err
		}
		r.command.Flags = append(r.command.Flags, javaOptions...)
		r.command.Debug, r.command.Notices = c.Debug, c.Notices
		if archived {
			if archive, err := jvm.ArchiveFor(r.command.ClassPath); err == nil {
				r.archive = &archive
			}
		}
		fmt.Fprintf(c.Notices, "Starting %s.\n", r.command.Name)
	}
	if err := r.connect(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.countSlots(), r.checkOptions(ctx)); err != nil {
		return nil, err
	}
	if c.Master != "" && r.workers.elsewhere != nil {
		return r, r.survey(ctx)
	}
	return r, nil
}

// countSlots reads what Launch.java has left.
func (r *runner) countSlots() error {
	if r.spec.Slots > 0 || r.process == nil {
		return nil
	}
	text, err := os.ReadFile(r.process.Expand(jvm.Dir + "/slots"))
	if err == nil {
		r.spec.Slots, err = strconv.Atoi(string(text))
	}
	return err
}

// checkOptions refuses the names that the server does not know, and would ignore.
func (r *runner) checkOptions(ctx context.Context) error {
	if len(r.config.Options) == 0 {
		return nil
	}
	described, err := r.client().DescribePipelineOptions(ctx, &jobpb.DescribePipelineOptionsRequest{})
	if err != nil {
		return fmt.Errorf("asking the job server for its options: %s", status.Convert(err).Message())
	}
	for _, name := range slices.Sorted(maps.Keys(r.config.Options)) {
		if !slices.ContainsFunc(described.GetOptions(), func(o *jobpb.PipelineOptionDescriptor) bool { return o.GetName() == name }) {
			return engine.Refusef("engine option %q is neither one of this runner's (see docs/runners.md) nor a pipeline option that the job server knows", name)
		}
	}
	return nil
}

func (r *runner) Slots() int { return r.spec.Slots }

func (r *runner) Endpoint() string {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	return r.address
}

func (r *runner) Close() error {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	if r.warm && r.archive != nil && !r.archive.Exists() {
		fmt.Fprintln(r.config.Notices, "Archiving the job server's classes, so that it starts sooner. This happens once.")
		if err := r.archive.Make(r.process); err != nil {
			fmt.Fprintf(r.config.Notices, "warning: no archive was made (the engine option class_archive=false stops the attempt): %v\n", err)
		}
	}
	r.disconnect()
	r.workers.close()
	return nil
}

func (r *runner) Run(ctx context.Context, p *beam.Pipeline) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	_, err := r.run(ctx, p)
	return err
}

// run is for the holder of the turn. It returns the job's id.
func (r *runner) run(ctx context.Context, p *beam.Pipeline) (id string, err error) {
	if err := r.connect(ctx); err != nil {
		r.disconnect()
		return "", err
	}
	submit := func() (err error) {
		id, err = r.submit(ctx, p)
		return err
	}
	if r.spec.Deliver == nil {
		err = submit()
	} else {
		err = r.spec.Deliver(ctx, r.process.Expand(jvm.Dir), submit)
	}
	if err != nil && id != "" && r.spec.Stale != nil && r.spec.Stale(err) {
		r.disconnect()
	}
	return id, r.workers.learnFrom(err)
}

func (r *runner) submit(ctx context.Context, p *beam.Pipeline) (id string, err error) {
	env, done, err := r.workers.forJob(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	job, err := portable.NewJob(ctx, p, env)
	if err != nil {
		return "", err
	}
	if r.config.Master == "" && r.process != nil && job.UsesDocker() {
		return "", errors.New("a cross-language transform's container cannot reach gradbeam's private job server: start one yourself, and give its endpoint")
	}
	// Without a cache, the engines start the Go worker anew for every stage.
	job.Options["environment_cache_millis"] = 10_000
	maps.Copy(job.Options, r.spec.Options)
	if r.spec.Adjust != nil {
		maps.Copy(job.Options, r.spec.Adjust(ctx, r.failed))
	}
	for name, value := range r.config.Options {
		job.Options[name] = value
	}
	id, err = r.service().Run(ctx, job)
	r.warm, r.failed = err == nil && r.process != nil, err != nil
	if err != nil && id != "" {
		return id, r.abandon(ctx, job.Name, err)
	}
	return id, err
}

func (r *runner) service() portable.Service {
	return portable.Service{Client: r.client(), Debug: r.config.Debug}
}

// abandon sees to it that nothing is left of a job that did not end well.
func (r *runner) abandon(ctx context.Context, job string, cause error) error {
	// Beam's Cancel leaves Flink jobs and frozen workers running. Our own server
	// takes its embedded engine with it, and the next job starts another.
	if ctx.Err() != nil && r.process != nil {
		r.disconnect()
	}
	if r.spec.Halt == nil {
		return cause
	}
	afterwards, stop := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer stop()
	if err := r.spec.Halt(afterwards, job); err != nil && ctx.Err() != nil {
		fmt.Fprintf(r.config.Notices, "warning: job %s may still be running: %v\n", job, err)
	}
	return cause
}
