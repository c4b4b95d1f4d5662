//go:build linux && long

package enginetest_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/enginetest"
)

// commandVariable has the path of the built command, for a test's copy on the gateway too.
const commandVariable = "GRADBEAM_TEST_COMMAND"

func buildCommand(t *testing.T) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gradbeam")
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", path, "../../cmd/gradbeam").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Setenv(commandVariable, path)
}

// gradbeam runs the command as a user types it, and gives its standard output.
func gradbeam(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Getenv(commandVariable), args...)
	command.Stderr = t.Output()
	output, err := command.Output()
	if t.Logf("gradbeam %s\n%s", strings.Join(args, " "), output); err != nil {
		t.Fatal(err)
	}
	return string(output)
}

// checkCommand trains on the digits in data, with the flags that name a cluster and without, and wants one model.
func checkCommand(t *testing.T, data, out string, cluster ...string) {
	t.Helper()
	model := func(out string, flags ...string) string {
		gradbeam(t, slices.Concat([]string{"train", "--data", data, "--label", "digit", "--out", out}, flags)...)
		saved, err := storage.ReadFile(t.Context(), storage.Join(out, "model.onnx"))
		check(t, err)
		return string(saved)
	}
	if model(out, cluster...) != model(t.TempDir()) {
		t.Error("the model differs from a local run's")
	}
}

func TestFlinkBehindAProxyWithTLS(t *testing.T) {
	buildCommand(t)
	for _, e := range []enginetest.Engine{enginetest.Flink1, enginetest.Flink2} {
		t.Run(string(e), func(t *testing.T) { checkBehindAProxy(t, e) })
	}
}

func checkBehindAProxy(t *testing.T, e enginetest.Engine) {
	_, o := e.BareCluster(t)
	toFlink := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: o.Master})
	proxy := httptest.NewTLSServer(http.StripPrefix("/team/flink", toFlink))
	defer proxy.Close()
	authority := filepath.Join(t.TempDir(), "authority.pem")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", authority)
	data, err := filepath.Abs("../../examples/digits.csv")
	check(t, err)
	checkCommand(t, data, t.TempDir(), "--runner", "flink", "--master", proxy.URL+"/team/flink", "--set=platform.engine.class_archive=false")
}
