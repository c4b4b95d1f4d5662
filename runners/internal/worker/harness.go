// Package worker runs Beam's Go harness for an engine, in the driver's process
// or in processes of its own.
package worker

import (
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// grace is how long cancelled DoFns get to return.
const grace = 3 * time.Second

// A worker is one harness that can be stopped in good order.
//
// Beam's harness has one context for DoFns and connections, and does not wait
// for its bundles. If they end while its streams close, it can deadlock or
// panic. So a worker intercepts the harness's streams: it gives them a context
// of their own, and counts the bundles that pass on the control stream.
type worker struct {
	work, streams          context.Context
	cancelWork, disconnect context.CancelFunc
	onFailure              func(text string) // called before the engine hears of a failed bundle

	mu      sync.Mutex
	bundles map[string]bool // running, by instruction
	drained chan struct{}   // closed once work is cancelled and no bundle runs
}

type workerKey struct{}

func init() {
	stock := grpcx.Dial
	grpcx.Dial = func(ctx context.Context, endpoint string, timeout time.Duration) (*grpc.ClientConn, error) {
		w, ok := ctx.Value(workerKey{}).(*worker)
		if !ok {
			return stock(ctx, endpoint, timeout)
		}
		return Dial(endpoint, grpc.WithStreamInterceptor(w.intercept))
	}
}

// Dial connects to a Beam service, lazily, with no limit on the size of messages.
func Dial(endpoint string, opts ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+endpoint, append(opts,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))...)
}

// newWorker returns a worker whose DoFns get a context derived from ctx.
func newWorker(ctx context.Context, id string, onFailure func(string)) *worker {
	w := &worker{onFailure: onFailure, bundles: map[string]bool{}, drained: make(chan struct{})}
	ctx = grpcx.WriteWorkerID(context.WithValue(ctx, workerKey{}, w), id)
	w.work, w.cancelWork = context.WithCancel(ctx)
	w.streams, w.disconnect = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(w.work, func() { w.finish("") })
	return w
}

// serve runs bundles until the engine hangs up or stop is called.
func (w *worker) serve(info *fnpb.ProvisionInfo) error {
	defer w.stop()
	return harness.MainWithOptions(w.work, info.GetLoggingEndpoint().GetUrl(), info.GetControlEndpoint().GetUrl(),
		harness.Options{RunnerCapabilities: info.GetRunnerCapabilities()})
}

// stop cancels the DoFns, waits for them for a while, and then hangs up.
func (w *worker) stop() {
	w.cancelWork()
	select {
	case <-w.drained:
	case <-w.streams.Done():
	case <-time.After(grace):
	}
	w.disconnect()
}

// begin admits a bundle, unless the worker is stopping.
func (w *worker) begin(instruction string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.work.Err() != nil {
		return false
	}
	w.bundles[instruction] = true
	return true
}

func (w *worker) running(instruction string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.bundles[instruction]
}

func (w *worker) finish(instruction string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.bundles, instruction)
	if len(w.bundles) > 0 || w.work.Err() == nil {
		return
	}
	select {
	case <-w.drained:
	default:
		close(w.drained)
	}
}

func (w *worker) intercept(_ context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(w.streams, desc, cc, method, opts...)
	if err != nil || !strings.HasSuffix(method, ".BeamFnControl/Control") {
		return stream, err
	}
	return controlStream{stream, w}, nil
}

type controlStream struct {
	grpc.ClientStream
	w *worker
}

// RecvMsg holds back new bundles from a stopping worker, and the stream's end
// from a harness that still has bundles running.
func (s controlStream) RecvMsg(m any) error {
	for {
		if err := s.ClientStream.RecvMsg(m); err != nil {
			s.w.stop()
			return err
		}
		request := m.(*fnpb.InstructionRequest)
		if request.GetProcessBundle() == nil || s.w.begin(request.GetInstructionId()) {
			return nil
		}
	}
}

// SendMsg reports no bundle as done once it has been cancelled: the harness
// takes a cancelled context for the end of the bundle's input.
func (s controlStream) SendMsg(m any) error {
	response := m.(*fnpb.InstructionResponse)
	if !s.w.running(response.GetInstructionId()) {
		return s.ClientStream.SendMsg(m)
	}
	defer s.w.finish(response.GetInstructionId())
	if s.w.work.Err() != nil {
		response = &fnpb.InstructionResponse{InstructionId: response.GetInstructionId(), Error: "the worker was stopped"}
	} else if response.GetError() != "" && s.w.onFailure != nil {
		s.w.onFailure(response.GetError())
	}
	return s.ClientStream.SendMsg(response)
}
