package worker

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/grpc"
)

// DefaultPool is where a pool listens unless told otherwise. The port is Beam's convention.
const DefaultPool = "localhost:50000"

// envParam prefixes the parameters that become a pooled worker's variables.
const envParam = "env:"

// PoolEnvironment has the engine ask the pool at address for each worker.
func PoolEnvironment(address string, env map[string]string) *pipepb.Environment {
	params := map[string]string{}
	for name, value := range env {
		params[envParam+name] = value
	}
	return environment(graphx.URNEnvExternal, &pipepb.ExternalPayload{Endpoint: &pipepb.ApiServiceDescriptor{Url: address}, Params: params})
}

// A processPool runs this program once for each worker, so that a job's memory
// is freed with it and a crash costs one job.
type processPool struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer
	ctx     context.Context
	self    string
	running sync.WaitGroup
	stops   sync.Map // by worker id: *context.CancelFunc
}

func servePool(address string) error {
	self, err := Self()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	listener, err := net.Listen("tcp", cmp.Or(address, DefaultPool))
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "worker pool listening on", listener.Addr())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		fmt.Fprintln(os.Stderr, "warning: whoever reaches this address can run code as this user")
	}
	pool := &processPool{ctx: ctx, self: self}
	server := grpc.NewServer()
	fnpb.RegisterBeamFnExternalWorkerPoolServer(server, pool)
	context.AfterFunc(ctx, server.GracefulStop)
	err = server.Serve(listener)
	stop()
	pool.running.Wait()
	return err
}

func (p *processPool) StartWorker(_ context.Context, request *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	ctx, stop := context.WithCancel(p.ctx)
	cmd := exec.CommandContext(ctx, p.self, "--id="+request.GetWorkerId(),
		"--provision_endpoint="+request.GetProvisionEndpoint().GetUrl(),
		"--control_endpoint="+request.GetControlEndpoint().GetUrl(),
		"--logging_endpoint="+request.GetLoggingEndpoint().GetUrl())
	cmd.Env = os.Environ()
	for name, value := range withPrefix(request.GetParams(), envParam) {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = grace + time.Second // then it is killed, even if frozen
	if err := cmd.Start(); err != nil {
		stop()
		return &fnpb.StartWorkerResponse{Error: err.Error()}, nil
	}
	p.stops.Store(request.GetWorkerId(), &stop)
	p.running.Go(func() {
		defer stop()
		_ = cmd.Wait() // the worker has said why, and the engine notices its loss
		p.stops.CompareAndDelete(request.GetWorkerId(), &stop)
	})
	return &fnpb.StartWorkerResponse{}, nil
}

func (p *processPool) StopWorker(_ context.Context, request *fnpb.StopWorkerRequest) (*fnpb.StopWorkerResponse, error) {
	if stop, ok := p.stops.Load(request.GetWorkerId()); ok {
		(*stop.(*context.CancelFunc))()
	}
	return &fnpb.StopWorkerResponse{}, nil
}
