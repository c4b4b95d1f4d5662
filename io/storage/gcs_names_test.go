package storage_test

import (
	"io"
	"net/http"
	"testing"

	gcs "cloud.google.com/go/storage"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestGCSNamesWithTwoSlashesCanBeRead(t *testing.T) {
	root := storetest.StartGCS(t).Root
	client, err := gcs.NewClient(t.Context())
	check(t, err)
	for _, name := range []string{"d/a//b", "d/a/b"} {
		w := client.Bucket("test-bucket").Object(name).NewWriter(t.Context())
		_, err := io.WriteString(w, name)
		check(t, err)
		check(t, w.Close())
	}
	found := map[int64]string{}
	check(t, storage.Walk(t.Context(), root+"/d", func(f storage.File) { found[f.Size] = f.Path }))
	wantContent(t, found[5], []byte("d/a/b"))
	wantContent(t, found[6], []byte("d/a//b"))
}

func TestGCSNamesTheProjectThatPays(t *testing.T) {
	root := storetest.StartGCS(t).Root
	t.Setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "shop")
	intercept(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("userProject") != "shop" && r.Header.Get("X-Goog-User-Project") != "shop" {
			t.Errorf("%s %s names no payer", r.Method, r.URL)
		}
		next.ServeHTTP(w, r)
	})
	put(t, root, "paid")
	wantContent(t, root+"/paid", []byte("paid"))
}
