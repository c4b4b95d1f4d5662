package cargo

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ownCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
}

func writeJar(t *testing.T, path string, texts map[string]string) {
	t.Helper()
	var data bytes.Buffer
	jar := zip.NewWriter(&data)
	check(t, addTexts(jar, texts))
	check(t, jar.Close())
	check(t, os.WriteFile(path, data.Bytes(), 0o600))
}

// entry is "absent" if the jar has none of that name.
func entry(t *testing.T, path, name string) string {
	t.Helper()
	jar, err := zip.OpenReader(path)
	check(t, err)
	defer func() { _ = jar.Close() }()
	text, err := fs.ReadFile(jar, name)
	if err != nil {
		return "absent"
	}
	return string(text)
}

func TestBeamsJarHasWhatAClusterLacks(t *testing.T) {
	ownCache(t)
	const replaced, list = "org/apache/beam/sdk/fn/server/ServerFactory.class", services + "Registrar"
	jars := t.TempDir()
	writeJar(t, jars+"/a.jar", map[string]string{
		"org/apache/beam/A.class": "a", replaced: "Beam's", "org/apache/beam/sdk/extensions/gcp/G.class": "g",
		list: "# a comment\r\norg.apache.beam.A\r\norg.apache.beam.sdk.extensions.gcp.G",
	})
	writeJar(t, jars+"/b.jar", map[string]string{"org/apache/beam/B.class": "b", "com/google/common/C.class": "c", list: "org.apache.beam.B\n"})
	packed, err := Beam(jars+"/*", true)
	check(t, err)
	for name, want := range map[string]string{
		"org/apache/beam/A.class": "a", list: "org.apache.beam.A\norg.apache.beam.B\n", "gradbeam/private-sockets": "",
		"org/apache/beam/sdk/extensions/gcp/G.class": "absent", "com/google/common/C.class": "absent",
	} {
		if got := entry(t, packed, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got := entry(t, packed, replaced); got[:4] != "\xca\xfe\xba\xbe" {
		t.Errorf("%s is %q", replaced, got)
	}

	shared, err := Beam(jars+"/*", false)
	if check(t, err); entry(t, shared, "gradbeam/private-sockets") != "absent" {
		t.Error("a pool's workers could not reach private sockets")
	}
	writeJar(t, jars+"/b.jar", map[string]string{"org/apache/beam/B.class": "x"})
	changed, err := Beam(jars+"/*", true)
	if check(t, err); entry(t, changed, "org/apache/beam/B.class") != "x" {
		t.Error("the cache gave a stale jar")
	}
}

func TestAWorkerIsPackedOnceAndKeptWhileItIsUsed(t *testing.T) {
	ownCache(t)
	pack := func(program string) Worker {
		path := filepath.Join(t.TempDir(), "worker")
		check(t, os.WriteFile(path, []byte(program), 0o600))
		w, err := PackWorker(path)
		if check(t, err); entry(t, w.Jar, "gradbeam/"+w.Sum) != program {
			t.Errorf("the jar lacks %q", program)
		}
		return w
	}
	used, unused, long := pack("one"), pack("two"), time.Now().Add(-2*kept)
	for _, path := range []string{used.Jar, used.Jar + usedSuffix, unused.Jar, unused.Jar + usedSuffix} {
		check(t, os.Chtimes(path, long, long))
	}
	pack("one")
	pack("three")
	if info, err := os.Stat(used.Jar); err != nil || info.ModTime().Unix() != long.Unix() {
		t.Errorf("the jar in use was removed or written again: %v", err)
	}
	if _, err := os.Stat(unused.Jar); err == nil {
		t.Error("the unused jar is still there")
	}
	receipt := func(w Worker, machines string) Receipt { return ReceiptFor(machines, []string{w.Jar}) }
	if receipt(used, "a b").Keep(); !receipt(used, "a b").Exists() || receipt(used, "a c").Exists() || receipt(unused, "a b").Exists() {
		t.Error("a receipt is not for one worker on one set of machines")
	}
}
