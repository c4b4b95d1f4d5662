package storetest

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// S3 is a MinIO server in a process of its own, behind a proxy that can add faults.
type S3 struct {
	// Root is the s3:// path of an empty bucket.
	Root string

	faults   faults
	careless atomic.Bool
}

// StartS3 starts a server that lasts until the test ends. It also keeps Amazon's clients from the user's
// own settings and from the cloud's metadata address. It needs the program minio on the PATH, so the
// test is skipped unless the variable GRADBEAM_ENGINES is set.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	if os.Getenv("GRADBEAM_ENGINES") == "" {
		t.Skip("S3 needs the program minio: set GRADBEAM_ENGINES=1 to run this test")
	}
	const bucket, user, region = "test-bucket", "tester", "us-east-1"
	dir, secret, s := t.TempDir(), rand.Text(), &S3{Root: "s3://" + bucket}
	address := startMinIO(t, dir, user, secret)
	s.faults.next = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: address})
			r.Out.Host = r.In.Host // it is signed
		},
		ModifyResponse: s.hideRefusal, ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy := httptest.NewServer(&s.faults)
	t.Cleanup(proxy.Close)

	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // which restores it in the end
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": proxy.URL, "AWS_REGION": region,
		"AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": secret,
		"AWS_CONFIG_FILE": filepath.Join(dir, "none"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(dir, "none"),
	} {
		t.Setenv(name, value)
	}
	client := s3.New(s3.Options{
		BaseEndpoint: &proxy.URL, UsePathStyle: true, Region: region, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(user, secret, ""),
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(bucket)})
		if err == nil {
			return s
		} else if time.Now().After(deadline) {
			t.Fatalf("MinIO did not start: %v", err)
		}
	}
}

func startMinIO(t testing.TB, dir, user, secret string) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = listener.Addr().String()
	_ = listener.Close()
	server := exec.Command("minio", "server", "--quiet", "--address", address, "--console-address", "127.0.0.1:0", filepath.Join(dir, "data"))
	server.Env = []string{
		"HOME=" + dir, "MINIO_ROOT_USER=" + user, "MINIO_ROOT_PASSWORD=" + secret,
		"MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=on",
	}
	if err := server.Start(); err != nil {
		t.Fatalf("cannot start MinIO, which conda-forge has as minio-server: %v", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	return address
}

// FailEvery answers every nth request from now on with 503. Zero stops that.
func (s *S3) FailEvery(n int) { s.faults.failEach.Store(int64(n)) }

// Failures counts the requests that were answered with 503.
func (s *S3) Failures() int { return int(s.faults.failures.Load()) }

// Before has each request from now on wait for f.
func (s *S3) Before(f func(*http.Request)) { s.faults.before.Store(&f) }

// IgnoreConditions has every conditional upload from now on seem to win, as on some servers.
func (s *S3) IgnoreConditions() { s.careless.Store(true) }

func (s *S3) hideRefusal(answer *http.Response) error {
	if s.careless.Load() && answer.Request.Method == http.MethodPut && answer.StatusCode == http.StatusPreconditionFailed {
		_ = answer.Body.Close()
		answer.StatusCode, answer.Body = http.StatusOK, http.NoBody
		answer.Header.Del("Content-Length")
	}
	return nil
}
