package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"

	"github.com/gradbeam/gradbeam/runners/internal/beamlog"
	"github.com/gradbeam/gradbeam/runners/internal/heartbeat"
)

var canServe atomic.Bool

// ServeIfAsked serves as a worker or a pool of workers, and then exits, if the
// command line is that of one. Otherwise it returns.
func ServeIfAsked() {
	canServe.Store(true)
	serve := role(os.Args[1:])
	if serve == nil {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// role reads the arguments by hand: engines add flags that differ by version.
func role(args []string) func() error {
	if len(args) == 0 {
		return nil
	}
	flags := map[string]string{}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		flags[name] = strings.Trim(value, "'") // Prism quotes the id
	}
	first, _, _ := strings.Cut(args[0], "=")
	switch {
	case first == "--id" && flags["--provision_endpoint"] != "":
		return func() error { return boot(flags) }
	case first == "--worker_pool":
		return func() error { return servePool(flags[first]) }
	case args[0] == "--worker=true":
		return serveInContainer
	default:
		return nil
	}
}

// Self returns the path of this program, for use as a worker.
func Self() (string, error) {
	if !canServe.Load() {
		return "", fmt.Errorf("%s cannot serve as a worker process: call runners.Init first in main", os.Args[0])
	}
	return os.Executable()
}

// ProcessEnvironment has the engine run command for each worker. Arch is its GOARCH, or empty.
func ProcessEnvironment(command, arch string, env map[string]string) *pipepb.Environment {
	return environment(graphx.URNEnvProcess, &pipepb.ProcessPayload{Command: command, Arch: arch, Env: env})
}

// boot speaks Beam's boot protocol, and then is the worker itself, so there is
// no copy of the binary and no child to leave behind.
func boot(flags map[string]string) error {
	disagreement := keepAgreement()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	info, err := provision(grpcx.WriteWorkerID(ctx, flags["--id"]), flags["--provision_endpoint"])
	if err != nil {
		return err
	}
	if info.GetControlEndpoint().GetUrl() == "" {
		info.ControlEndpoint = &pipepb.ApiServiceDescriptor{Url: flags["--control_endpoint"]}
		info.LoggingEndpoint = &pipepb.ApiServiceDescriptor{Url: flags["--logging_endpoint"]}
	}
	var options struct {
		Go runtime.RawOptions `json:"beam:option:go_options:v1"`
	}
	if err := tools.ProtoToOptions(info.GetPipelineOptions(), &options); err != nil {
		return fmt.Errorf("reading the job's options: %w", err)
	}
	hooks.SerializeHooksToOptions() // sends beam/log to the engine, unless the job has its own hooks
	for name, value := range options.Go.Options {
		beam.PipelineOptions.Set(name, value)
	}
	beamlog.Preserve(beam.Init)
	var beats heartbeat.Plan
	_ = json.Unmarshal([]byte(options.Go.Options[heartbeatOption]), &beats) // a job of another submitter has none
	w := newWorker(heartbeat.NewContext(ctx, beats), flags["--id"], Hosting{})
	w.refusal = cmp.Or(checkBuild(options.Go.Options[buildOption], build()), disagreement)
	context.AfterFunc(ctx, w.stop)
	return w.serve(info)
}

// withPrefix returns the entries whose names have the prefix, without it.
func withPrefix(all map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range all {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = value
		}
	}
	return found
}
