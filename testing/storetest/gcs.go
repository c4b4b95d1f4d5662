// Package storetest starts stores on loopback for tests: a fake Google Cloud
// Storage, a real S3 server, and a real HDFS cluster.
//
// Each sets environment variables until the test ends, so that package storage
// finds it, here and in child processes. Such a test cannot be parallel.
package storetest

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// GCS is a fake Google Cloud Storage in this process, with its objects in memory.
type GCS struct {
	// Root is the gs:// path of an empty bucket.
	Root string

	faults faults
}

// StartGCS starts a fake that lasts until the test ends. It also keeps
// Google's clients from probing the cloud's metadata address.
func StartGCS(t testing.TB) *GCS {
	t.Helper()
	g := &GCS{Root: "gs://test-bucket"}
	server := httptest.NewUnstartedServer(&g.faults)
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
	g.faults.next = fake.HTTPHandler()
	server.Start()
	return g
}

// FailEvery answers every nth request from now on with 503. Zero stops that.
func (g *GCS) FailEvery(n int) { g.faults.failEach.Store(int64(n)) }

// Failures counts the requests that were answered with 503.
func (g *GCS) Failures() int { return int(g.faults.failures.Load()) }

// Before has each request from now on wait for f, which lets a test strike at a chosen step of a job.
func (g *GCS) Before(f func(*http.Request)) { g.faults.before.Store(&f) }
