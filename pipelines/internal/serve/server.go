// Package serve answers HTTP requests with a model's predictions.
//
// Each protocol turns its request into a record of the columns that the model
// reads. The batcher scores records of one model and schema together, and the
// protocol writes its own rows of the result.
package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
)

const (
	defaultMaxBody     = 32 << 20
	defaultMaxRequests = 1024
	defaultTimeout     = 30 * time.Second
	defaultPoll        = time.Second

	// idleTimeout outlasts those of load balancers, which must be the ones to hang up.
	idleTimeout    = 11 * time.Minute
	maxHeaderBytes = 64 << 10
	maxAnswerBytes = 256 << 20

	modelHeader = "Gradbeam-Model"
)

// Config says what to serve, and how. A zero limit is the default one.
type Config struct {
	Model   predictor.Ref
	Options predictor.Options
	Name    string // of the model in the Open Inference protocol; "" takes it from the path
	Token   string // "" lets in all who are on this machine

	MaxBody     int64
	MaxRequests int
	Timeout     time.Duration
	Poll        time.Duration // between looks for a newer model

	Notice func(format string, args ...any) // called by one goroutine at a time
}

// A Server holds a model that is ready to answer.
type Server struct {
	config  Config
	model   atomic.Pointer[model]
	metrics *metrics
	batcher batcher
	failed  chan error // ends Serve

	requests, bodyBytes atomic.Int64 // in hand
}

// New loads the model.
func New(ctx context.Context, c Config) (*Server, error) {
	c.MaxBody = cmp.Or(c.MaxBody, defaultMaxBody)
	c.MaxRequests = cmp.Or(c.MaxRequests, defaultMaxRequests)
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.Name = cmp.Or(c.Name, nameOf(c.Model.Path))
	c.Poll = cmp.Or(c.Poll, defaultPoll)
	s := &Server{config: c, failed: make(chan error, 1)}
	var noticing sync.Mutex
	s.config.Notice = func(format string, args ...any) {
		noticing.Lock()
		defer noticing.Unlock()
		c.Notice(format, args...)
	}
	loaded, err := c.Model.Load(ctx)
	if err != nil {
		return nil, err
	}
	m, err := newModel(loaded, c.Options)
	if err != nil {
		return nil, err
	}
	s.model.Store(m)
	s.metrics = newMetrics(s)
	s.batcher.metrics, s.batcher.check = s.metrics, s.checkPrecision
	return s, nil
}

// String names the model and what it takes and gives.
func (s *Server) String() string { return fmt.Sprintf("%q, %s", s.config.Name, s.model.Load()) }

// Serve answers on listener until ctx ends, and then finishes the requests in hand.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: s.config.Timeout,
		ReadTimeout:       s.config.Timeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(noticeWriter(s.config.Notice), "", 0),
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		err := server.Serve(listener)
		cancel()
		stopped <- err
	}()
	var watching sync.WaitGroup
	watching.Go(func() { s.watch(ctx) })
	var failure error
	select {
	case <-ctx.Done():
	case failure = <-s.failed:
		cancel()
	}
	grace, endGrace := context.WithTimeout(context.WithoutCancel(ctx), 2*s.config.Timeout) // to score, and to write
	defer endGrace()
	if server.Shutdown(grace) != nil {
		s.config.Notice("Warning: some requests did not end in time, and were cut off")
		_ = server.Close()
	}
	watching.Wait()
	if err := <-stopped; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return failure
}

type noticeWriter func(format string, args ...any)

func (n noticeWriter) Write(line []byte) (int, error) {
	n("Warning: %s", strings.TrimSpace(string(line)))
	return len(line), nil
}

// A route answers a request from the model that was current when it came. It
// may add to the header.
type route func(m *model, r *http.Request, header http.Header) (answer []byte, err error)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for path, state := range map[string]string{"/healthz": "live", "/readyz": "ready", "/v2/health/live": "live", "/v2/health/ready": "ready"} {
		mux.Handle(path, s.handler("health", http.MethodGet, func(*model, *http.Request, http.Header) ([]byte, error) {
			return json.Marshal(map[string]bool{state: true})
		}))
	}
	guarded := func(name, method, path string, answer route) {
		mux.Handle(path, s.handler(name, method, s.guard(answer)))
	}
	guarded("predict", http.MethodPost, "/predict", s.withBody(s.predict))
	guarded("metrics", http.MethodGet, "/metrics", s.metrics.page)
	guarded("metadata", http.MethodGet, "/{$}", s.modelMetadata)
	guarded("metadata", http.MethodGet, "/v2", serverMetadata)
	for _, path := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		guarded("metadata", http.MethodGet, path, s.named(s.modelMetadata))
		guarded("health", http.MethodGet, path+"/ready", s.named(s.modelReady))
		guarded("infer", http.MethodPost, path+"/infer", s.named(s.withBody(s.infer)))
	}
	mux.Handle("/", s.handler("unknown", "", func(_ *model, r *http.Request, _ http.Header) ([]byte, error) {
		return nil, refuse(http.StatusNotFound, "there is no route %.100q; post rows to /predict", r.URL.Path)
	}))
	return mux
}

// handler counts a route's requests under name, and writes its answer or its error.
func (s *Server) handler(name, method string, answer route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, header := time.Now(), w.Header()
		header.Set("Content-Type", "application/json")
		header.Set("X-Content-Type-Options", "nosniff")
		var body []byte
		var err error
		if method == "" || r.Method == method || r.Method == http.MethodHead && method == http.MethodGet {
			body, err = answer(s.model.Load(), r, header)
		} else {
			header.Set("Allow", method)
			err = refuse(http.StatusMethodNotAllowed, "this route takes %s", method)
		}
		status := http.StatusOK
		if err != nil {
			status, body = s.statusOf(err), append(appendError(nil, err.Error()), '\n')
			discardBody(r, s.config.MaxBody)
		}
		s.metrics.countRequest(name, status, time.Since(start))
		header.Set("Content-Length", strconv.Itoa(len(body)))
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.config.Timeout)) // every real connection has one
		w.WriteHeader(status)
		_, _ = w.Write(body) // the client has gone
	})
}

// A refusal is an error with its HTTP status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

var errLargeAnswer = refuse(http.StatusRequestEntityTooLarge, "the rows are too many for an answer of %d MiB; send fewer at a time", maxAnswerBytes>>20)

// statusOf takes any error but a refusal for the server's own fault.
func (s *Server) statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	s.config.Notice("Warning: a request failed: %v", err)
	return http.StatusInternalServerError
}
