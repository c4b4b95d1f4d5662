package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/gradbeam/gradbeam/runners/internal/beamlog"
)

// Prism cannot be stopped, so a process has one for its whole life.
var shared struct {
	sync.Mutex
	client jobpb.JobServiceClient
}

func sharedPrism(notices io.Writer) (jobpb.JobServiceClient, error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.client == nil {
		client, err := startPrism(func(port int) error { return confine(port, notices) })
		if err != nil {
			return nil, fmt.Errorf("starting the local runner: %w", err)
		}
		shared.client = client
	}
	return shared.client, nil
}

// startPrism starts Prism, and calls secure before it accepts any connection.
//
// Prism listens on all interfaces, authenticates nobody, and runs any command
// that a job names. It offers no way to choose its address, but it logs its port
// between opening the socket and serving on it, which is when secure is called.
// If secure fails, a panic unwinds Prism's start, so that it never serves.
func startPrism(secure func(port int) error) (client jobpb.JobServiceClient, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			client, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	secured := false
	beamlog.Observe(func(r slog.Record) {
		if port, ok := announcedPort(r); ok {
			if err := secure(port); err != nil {
				panic(fmt.Errorf("cannot keep it to the loopback interface: %w", err))
			}
			secured = true
		}
	}, func() { client, err = prism.CreateJobServer(ctx, prism.Options{}) })
	if err == nil && !secured {
		return nil, errors.New("this version of Beam does not announce Prism's port, so it cannot be kept to the loopback interface")
	}
	return client, err
}

func announcedPort(r slog.Record) (port int, ok bool) {
	if r.Message != "Serving JobManagement" {
		return 0, false
	}
	r.Attrs(func(a slog.Attr) bool {
		n, err := strconv.Atoi(strings.TrimPrefix(a.Value.String(), "localhost:"))
		port, ok = n, err == nil && a.Key == "endpoint"
		return !ok
	})
	return port, ok
}
