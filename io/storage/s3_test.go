package storage_test

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestS3(t *testing.T) {
	server := storetest.StartS3(t)
	t.Run("Contract", func(t *testing.T) { testContract(t, storage.Join(server.Root, "calm")) })
	t.Run("ContractWith503s", func(t *testing.T) {
		server.FailEvery(4)
		defer server.FailEvery(0)
		testContract(t, strings.Replace(server.Root, "s3:", "s3a:", 1)+"/rough")
		if server.Failures() == 0 {
			t.Error("no request failed")
		}
	})
	t.Run("AnAbortedUploadIsEnded", func(t *testing.T) {
		var ended atomic.Bool
		server.Before(func(r *http.Request) {
			if r.Method == http.MethodDelete && r.URL.Query().Has("uploadId") {
				ended.Store(true)
			}
		})
		w, err := storage.Create(t.Context(), storage.Join(server.Root, "large"))
		check(t, err)
		_, err = w.Write(noise(9 << 20))
		check(t, err)
		if w.Abort(); !ended.Load() {
			t.Error("its parts were left on the server")
		}
	})
	t.Run("Refusals", func(t *testing.T) {
		_, err := storage.Match(t.Context(), "s3://absent-bucket/x")
		wantError(t, err, fs.ErrNotExist, "no such bucket")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		_, err = storage.List(t.Context(), server.Root)
		wantError(t, err, fs.ErrPermission, "permission denied")
	})
}

func TestAServerThatIgnoresConditionsIsFoundOut(t *testing.T) {
	server := storetest.StartS3(t)
	server.IgnoreConditions()
	wantError(t, storage.WriteNew(t.Context(), storage.Join(server.Root, "run/claim"), nil), errors.ErrUnsupported, "conditional writes")
	put(t, server.Root, "data")
	wantListing(t, server.Root, "data")
}
