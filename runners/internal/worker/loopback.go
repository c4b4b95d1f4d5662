package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
)

// sessionParam carries a session's secret from the job to the pool, so that
// only the engine that was given the job can have workers started.
const sessionParam = "session"

// The loopback pool starts workers in this process. It is never stopped,
// because Prism panics if a pool that it was told of does not answer.
var loopback = sync.OnceValues(func() (*loopbackPool, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the worker pool: %w", err)
	}
	pool := &loopbackPool{address: listener.Addr().String(), sessions: map[string]*Session{}}
	server := grpc.NewServer()
	fnpb.RegisterBeamFnExternalWorkerPoolServer(server, pool)
	go func() { _ = server.Serve(listener) }() // returns only after Stop
	return pool, nil
})

type loopbackPool struct {
	fnpb.UnimplementedBeamFnExternalWorkerPoolServer
	address string

	mu       sync.Mutex // guards the sessions' workers too
	sessions map[string]*Session
}

// A Session is the workers that one job has in this process.
type Session struct {
	ctx     context.Context
	pool    *loopbackPool
	secret  string
	hosting Hosting
	workers map[string]*worker
}

// NewSession readies this process to work for one job. DoFns get a context
// derived from ctx.
func NewSession(ctx context.Context, hosting Hosting) (*Session, error) {
	pool, err := loopback()
	if err != nil {
		return nil, err
	}
	s := &Session{ctx, pool, rand.Text(), hosting, map[string]*worker{}}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.sessions[s.secret] = s
	return s, nil
}

// Environment tells the engine how to start the session's workers.
func (s *Session) Environment() *pipepb.Environment {
	return environment(graphx.URNEnvExternal, &pipepb.ExternalPayload{
		Endpoint: &pipepb.ApiServiceDescriptor{Url: s.pool.address},
		Params:   map[string]string{sessionParam: s.secret},
	})
}

// Close cancels the session's DoFns and waits a short while for them to return.
func (s *Session) Close() {
	var stopping sync.WaitGroup
	s.pool.mu.Lock()
	delete(s.pool.sessions, s.secret)
	for _, w := range s.workers {
		stopping.Go(w.stop)
	}
	s.pool.mu.Unlock()
	stopping.Wait()
}

// StartWorker answers with no error for a job that is already over: Prism panics on one.
func (p *loopbackPool) StartWorker(_ context.Context, request *fnpb.StartWorkerRequest) (*fnpb.StartWorkerResponse, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sessions[request.GetParams()[sessionParam]]; s != nil {
		w := newWorker(s.ctx, request.GetWorkerId(), s.hosting)
		s.workers[request.GetWorkerId()] = w
		go s.serve(w, request)
	}
	return &fnpb.StartWorkerResponse{}, nil
}

func (s *Session) serve(w *worker, request *fnpb.StartWorkerRequest) {
	info, err := provision(grpcx.WriteWorkerID(s.ctx, request.GetWorkerId()), request.GetProvisionEndpoint().GetUrl())
	if err == nil {
		info.ControlEndpoint, info.LoggingEndpoint = request.GetControlEndpoint(), request.GetLoggingEndpoint()
		_ = w.serve(info) // the engine notices a lost worker and reports it
	} else if s.hosting.OnFailure != nil {
		s.hosting.OnFailure(err.Error())
	}
}

func (p *loopbackPool) StopWorker(_ context.Context, request *fnpb.StopWorkerRequest) (*fnpb.StopWorkerResponse, error) {
	if w := p.find(request.GetWorkerId()); w != nil {
		w.stop()
	}
	return &fnpb.StopWorkerResponse{}, nil
}

// find returns the worker with the given id, unless several engines have chosen
// it. Those workers stop when their engines hang up.
func (p *loopbackPool) find(id string) (found *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sessions {
		if w := s.workers[id]; w != nil {
			if found != nil {
				return nil
			}
			found = w
		}
	}
	return found
}

// Setenv sets variables for the workers in this process, until restore is called.
func Setenv(env map[string]string) (restore func(), err error) {
	var undo []func() error
	restore = func() {
		for _, f := range undo {
			_ = f() // the names were accepted before
		}
	}
	for name, value := range env {
		old, had := os.LookupEnv(name)
		if err := os.Setenv(name, value); err != nil {
			restore()
			return nil, fmt.Errorf("setting the workers' variable %q: %w", name, err)
		}
		if had {
			undo = append(undo, func() error { return os.Setenv(name, old) })
		} else {
			undo = append(undo, func() error { return os.Unsetenv(name) })
		}
	}
	return restore, nil
}
