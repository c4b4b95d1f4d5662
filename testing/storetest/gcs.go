// Package storetest starts stores on loopback for tests: a fake Google Cloud
// Storage, and a real HDFS cluster.
//
// Each sets environment variables until the test ends, so that package storage
// finds it, here and in child processes. Such a test cannot be parallel.
package storetest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// GCS is a fake Google Cloud Storage in this process, with its objects in memory.
type GCS struct {
	// Root is the gs:// path of an empty bucket.
	Root string

	fake                         http.Handler
	requests, failures, failEach atomic.Int64
	before                       atomic.Pointer[func(*http.Request)]
}

// StartGCS starts a fake that lasts until the test ends. It also keeps
// Google's clients from probing the cloud's metadata address.
func StartGCS(t testing.TB) *GCS {
	t.Helper()
	g := &GCS{Root: "gs://test-bucket"}
	server := httptest.NewUnstartedServer(http.HandlerFunc(g.serve))
	t.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	t.Setenv("STORAGE_EMULATOR_HOST", address)
	t.Setenv("GCE_METADATA_HOST", address)
	t.Setenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN", "googleapis.com")
	t.Setenv("NO_GCE_CHECK", "true")

	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{
		NoListener: true, PublicHost: address, ExternalURL: "http://" + address,
	})
	if err != nil {
		t.Fatalf("cannot start the fake GCS: %v", err)
	}
	fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "test-bucket"})
	g.fake = fake.HTTPHandler()
	server.Start()
	return g
}

// FailEvery answers every nth request from now on with 503. Zero stops that.
func (g *GCS) FailEvery(n int) { g.failEach.Store(int64(n)) }

// Failures counts the requests that were answered with 503.
func (g *GCS) Failures() int { return int(g.failures.Load()) }

// Before has each request from now on wait for f, which lets a test strike at a chosen step of a job.
func (g *GCS) Before(f func(*http.Request)) { g.before.Store(&f) }

func (g *GCS) serve(w http.ResponseWriter, r *http.Request) {
	if f := g.before.Load(); f != nil {
		(*f)(r)
	}
	if n := g.failEach.Load(); n > 0 && g.requests.Add(1)%n == 0 {
		g.failures.Add(1)
		http.Error(w, "storetest: injected failure", http.StatusServiceUnavailable)
		return
	}
	g.fake.ServeHTTP(w, r)
}
