package hub

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	firstCommit = "1111111111111111111111111111111111111111"
	nextCommit  = "2222222222222222222222222222222222222222"
	secret      = "hf_secret"
)

// A mockHub has the model org/name. As the real one does, it lists files in pages, and keeps large ones elsewhere.
type mockHub struct {
	server *httptest.Server

	mu        sync.Mutex
	commit    string
	files     map[string]string
	spoil     func(content string, w http.ResponseWriter) (handled bool)
	downloads []string // with the range that was asked for
}

func startHub(t *testing.T, files map[string]string) *mockHub {
	h := &mockHub{commit: firstCommit, files: files}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent on to the store")
		}
		h.serveFile(w, r, r.URL.Path[1:])
	}))
	routes := http.NewServeMux()
	routes.HandleFunc("/api/models/org/name/revision/main", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"sha": h.commit})
	})
	routes.HandleFunc("/api/models/org/name/tree/", h.serveListing)
	routes.HandleFunc("/org/name/resolve/{commit}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, store.URL+"/"+r.PathValue("file"), http.StatusFound)
	})
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(store.Close)
	t.Cleanup(h.server.Close)
	for _, name := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN_PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", h.server.URL)
	t.Setenv("HF_TOKEN", secret)
	firstDelay = time.Millisecond
	return h
}

func (h *mockHub) serveListing(w http.ResponseWriter, r *http.Request) {
	names := slices.Sorted(maps.Keys(h.files))
	if r.URL.Query().Has("cursor") {
		names = names[1:]
	} else {
		names = names[:1]
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?cursor=1>; rel="next"`, h.server.URL, r.URL.Path))
	}
	page := []object{}
	for _, name := range names {
		content := h.files[name]
		item := object{"type": "file", "path": name, "size": len(content)}
		item["oid"] = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		if name == WeightsFile {
			item["lfs"] = object{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
		}
		page = append(page, item)
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (h *mockHub) serveFile(w http.ResponseWriter, r *http.Request, name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.downloads = append(h.downloads, strings.TrimSpace(name+" "+r.Header.Get("Range")))
	if name != WeightsFile || h.spoil == nil || !h.spoil(h.files[name], w) {
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(h.files[name]))
	}
}

func (h *mockHub) wantDownloads(t *testing.T, want ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.downloads, want) {
		t.Errorf("downloaded %q, want %q", h.downloads, want)
	}
	h.downloads = nil
}

func usualFiles() map[string]string {
	return map[string]string{
		configFile: `{"model_type": "bert"}`, "1_Pooling/config.json": "{}", WeightsFile: "0123456789",
		"pytorch_model.bin": "pickle", InnerONNX: "export", "../../config.json": "outside", "modeling.py": "code",
	}
}

func mustFetch(t *testing.T, path string) string {
	t.Helper()
	dir, err := Fetch(t.Context(), path, Watcher{})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantRefusal(t *testing.T, path, want string) {
	t.Helper()
	if _, err := Fetch(t.Context(), path, Watcher{}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", path, err, want)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, []byte(want)) {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestAModelIsFetchedOnceIntoTheHubsCache(t *testing.T) {
	h := startHub(t, usualFiles())
	var told int64
	dir, err := Fetch(t.Context(), "hf://org/name", Watcher{Progress: func(_ string, done, _ int64) { told = done }})
	cached := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--org--name")
	if err != nil || dir != filepath.Join(cached, "snapshots", firstCommit) || Title(dir) != "hf://org/name@"+firstCommit || told != 10 {
		t.Fatalf("got %s after %d bytes: %v", dir, told, err)
	}
	h.wantDownloads(t, "1_Pooling/config.json", configFile, WeightsFile)
	wantContent(t, filepath.Join(cached, "refs", "main"), firstCommit)
	wantContent(t, filepath.Join(cached, "blobs", fmt.Sprintf("%x", sha256.Sum256([]byte("0123456789")))), "0123456789")
	mustFetch(t, "hf://org/name")
	h.wantDownloads(t)

	h.commit, h.files[configFile] = nextCommit, `{"model_type": "mpnet"}`
	wantContent(t, filepath.Join(mustFetch(t, "hf://org/name"), WeightsFile), "0123456789")
	h.wantDownloads(t, configFile)
	wantContent(t, filepath.Join(mustFetch(t, "hf://org/name@"+firstCommit), configFile), `{"model_type": "bert"}`)
}

func TestTheCacheServesWithoutTheHub(t *testing.T) {
	h := startHub(t, usualFiles())
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantRefusal(t, "hf://org/name", "HF_HUB_OFFLINE is set")
	t.Setenv("HF_HUB_OFFLINE", "0")
	dir := mustFetch(t, "hf://org/name")

	h.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	var cause error
	if again, err := Fetch(t.Context(), "hf://org/name", Watcher{Unreachable: func(err error) { cause = err }}); again != dir || cause == nil {
		t.Errorf("got %q, %v, having been told %v", again, err, cause)
	}
	// Without its pooling the model would give other answers.
	t.Setenv("HF_HUB_OFFLINE", "true")
	mustFetch(t, "hf://org/name")
	if err := os.Remove(filepath.Join(dir, "1_Pooling", configFile)); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, "hf://org/name", "1_Pooling/config.json is not in the cache")
}

func TestADownloadGoesOnWhereItBrokeAndIsVerified(t *testing.T) {
	h := startHub(t, map[string]string{configFile: `{"model_type": "bert"}`, WeightsFile: "0123456789"})
	h.spoil = func(content string, w http.ResponseWriter) bool {
		_, _ = w.Write([]byte(strings.Replace(content, "5", "x", 1)))
		return true
	}
	wantRefusal(t, "hf://org/name", "does not have the hash")
	h.downloads = nil
	h.spoil = func(content string, w http.ResponseWriter) bool {
		h.spoil = nil
		w.Header().Set("Content-Length", "10")
		_, _ = w.Write([]byte(content[:4]))
		return true
	}
	wantContent(t, filepath.Join(mustFetch(t, "hf://org/name"), WeightsFile), "0123456789")
	h.wantDownloads(t, WeightsFile, WeightsFile+" bytes=4-")
}

func TestWhatCannotBeRunIsRefusedBeforeItsWeightsCome(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"pickled":         {configFile: `{"model_type": "bert"}`, "pytorch_model.bin": "pickle"},
		"code of its own": {configFile: `{"model_type": "bert", "auto_map": {"AutoModel": "a.B"}}`, WeightsFile: "0"},
		"optimum-cli export onnx --model org/name name-onnx": {configFile: `{"model_type": "gpt2"}`, WeightsFile: "0"},
	} {
		h := startHub(t, files)
		wantRefusal(t, "hf://org/name", want)
		h.wantDownloads(t, configFile)
	}
	for _, path := range []string{"hf://", "hf://org/../name", "hf://org/name@../x", "hf://a/b/c", "hf://org/name@"} {
		wantRefusal(t, path, "is named hf://ORG/NAME")
	}
	t.Setenv("HF_TOKEN", "")
	wantRefusal(t, "hf://org/name", "set HF_TOKEN")
}

func TestAStagedCopyHasWhatWorkersRead(t *testing.T) {
	startHub(t, usualFiles())
	snapshot := mustFetch(t, "hf://org/name")
	staged, err := Stage(t.Context(), snapshot, t.TempDir())
	if err != nil || staged == snapshot || Title(staged) != Title(snapshot) || !maps.Equal(filesIn(staged), filesIn(snapshot)) {
		t.Errorf("%s has %v: %v", staged, filesIn(staged), err)
	}
}
