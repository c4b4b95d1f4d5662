package storage_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	gcs "cloud.google.com/go/storage"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestGCSContract(t *testing.T) { testContract(t, storetest.StartGCS(t).Root) }

func TestGCSContractWith503s(t *testing.T) {
	fake := storetest.StartGCS(t)
	fake.FailEvery(4)
	testContract(t, fake.Root)
	if fake.Failures() == 0 {
		t.Error("no request failed")
	}
}

// intercept puts handle between the client and the fake, which next leads to.
func intercept(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	t.Helper()
	fake := &url.URL{Scheme: "http", Host: os.Getenv("STORAGE_EMULATOR_HOST")}
	next := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(fake) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
	t.Cleanup(proxy.Close)
	t.Setenv("STORAGE_EMULATOR_HOST", proxy.Listener.Addr().String())
}

func isDownload(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/test-bucket/") }

func TestGCSWriteNewKnowsItsOwnObject(t *testing.T) {
	path := storage.Join(storetest.StartGCS(t).Root, "claim")
	var lost atomic.Bool
	intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if lost.Swap(true) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	check(t, storage.WriteNew(t.Context(), path, []byte("mine")))
	wantContent(t, path, []byte("mine"))
}

func TestGCSReadFileFollowsAReplacement(t *testing.T) {
	root := storetest.StartGCS(t).Root
	put(t, root, "old")
	var replaced atomic.Bool
	intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isDownload(r) && !replaced.Swap(true) {
			if err := storage.WriteFile(t.Context(), root+"/old", []byte("new and longer")); err != nil {
				t.Error(err)
			}
		}
		next.ServeHTTP(w, r)
	})
	wantContent(t, root+"/old", []byte("new and longer"))
}

func TestGCSSequentialReadsShareRequests(t *testing.T) {
	root := storetest.StartGCS(t).Root
	var ranges atomic.Int32
	intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isDownload(r) {
			ranges.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	r, _ := openNoise(t, root, 4<<20)
	_, err := io.Copy(io.Discard, io.NewSectionReader(r, 1000, r.Size()))
	check(t, err)
	if ranges.Load() != 3 {
		t.Errorf("4 MiB in small reads took %d requests, want 3", ranges.Load())
	}
}

func TestGCSListsMoreThanAPage(t *testing.T) {
	root := storetest.StartGCS(t).Root
	intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = "maxResults=2&" + r.URL.RawQuery
		next.ServeHTTP(w, r)
	})
	names := []string{"a", "b", "c/d", "e", "f"}
	put(t, root, names...)
	wantListing(t, root, names...)
}

func TestGCSObjectsFromOtherTools(t *testing.T) {
	root := storetest.StartGCS(t).Root
	client, err := gcs.NewClient(t.Context())
	check(t, err)
	bucket := client.Bucket("test-bucket")
	for _, marker := range []string{"data/", "data/empty/"} {
		check(t, bucket.Object(marker).NewWriter(t.Context()).Close())
	}
	var stored bytes.Buffer
	upload := bucket.Object("data/encoded.csv").NewWriter(t.Context())
	upload.ContentEncoding = "gzip"
	zip := gzip.NewWriter(io.MultiWriter(upload, &stored))
	_, err = zip.Write(noise(300_000))
	check(t, errors.Join(err, zip.Close(), upload.Close()))

	wantListing(t, root+"/data", "encoded.csv")
	wantContent(t, root+"/data/encoded.csv", stored.Bytes())
	check(t, storage.RemoveAll(t.Context(), root+"/data"))
	_, err = storage.Stat(t.Context(), root+"/data")
	wantError(t, err, fs.ErrNotExist)
}

func TestGCSErrors(t *testing.T) {
	fake := storetest.StartGCS(t)
	wantError(t, storage.WriteFile(t.Context(), "gs://other/x", nil), fs.ErrNotExist, "cannot write gs://other/x: no such bucket")
	_, err := storage.Match(t.Context(), "gs://other/x")
	wantError(t, err, fs.ErrNotExist, "no such bucket")
	_, err = storage.Stat(t.Context(), "gs:///x")
	wantError(t, err, nil, "names no bucket")
	wantError(t, storage.RemoveAll(t.Context(), fake.Root), nil, "root")

	intercept(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, `{"error": {"code": 403, "message": "ada lacks storage.objects.get"}}`, http.StatusForbidden)
	})
	_, err = storage.ReadFile(t.Context(), fake.Root+"/x")
	wantError(t, err, fs.ErrPermission, "/x: permission denied: ada lacks storage.objects.get")
}

func TestGCSRetriesEndWithTheContext(t *testing.T) {
	root := storetest.StartGCS(t).Root
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	intercept(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		cancel(interrupted)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	_, err := storage.ReadFile(ctx, root+"/x")
	wantError(t, err, interrupted)
}

func TestOnlyGCSPathsMakeAGoogleClient(t *testing.T) {
	root := storetest.StartGCS(t).Root
	before := storage.GCSClientCount()
	put(t, t.TempDir(), "local")
	if _, err := storage.Abs(root); err != nil || storage.GCSClientCount() != before {
		t.Errorf("a client was made without a request, error %v", err)
	}
	put(t, root, "a", "b")
	if made := storage.GCSClientCount() - before; made > 1 {
		t.Errorf("two writes made %d clients", made)
	}
}
