//go:build linux && amd64

package runners_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	df "google.golang.org/api/dataflow/v1b3"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// mockDataflow plays the service and Google's token endpoint, for one job.
type mockDataflow struct {
	states []string // answers to polls, the last of them for good; 503 and 403 are statuses
	onPoll func()

	mu        sync.Mutex
	job       df.Job
	graph     []byte
	requested string
}

func (m *mockDataflow) handler(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, answer func(*http.Request) (status int, body any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			defer m.mu.Unlock()
			if r.URL.Path != "/token" && r.Header.Get("Authorization") != "Bearer made-up" {
				t.Errorf("%s came without the token", r.URL)
			}
			status, body := answer(r)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	const jobs = "/v1b3/projects/shop/locations/europe-west1/jobs"
	handle("POST /token", func(*http.Request) (int, any) { return 200, map[string]any{"access_token": "made-up"} })
	handle("POST "+jobs, func(r *http.Request) (int, any) {
		var options struct{ Options struct{ PipelineURL string } }
		err := errors.Join(json.NewDecoder(r.Body).Decode(&m.job), json.Unmarshal(m.job.Environment.SdkPipelineOptions, &options))
		if err == nil {
			m.graph, err = storage.ReadFile(r.Context(), options.Options.PipelineURL)
		}
		if err != nil {
			t.Error(err)
		}
		return 200, df.Job{Id: "j1"}
	})
	handle("GET "+jobs+"/j1", func(*http.Request) (int, any) { return m.poll() })
	handle("PUT "+jobs+"/j1", func(r *http.Request) (int, any) {
		var update df.Job
		_ = json.NewDecoder(r.Body).Decode(&update)
		m.requested = update.RequestedState
		return 200, update
	})
	handle("GET "+jobs+"/j1/messages", func(r *http.Request) (int, any) {
		const failed = "generic::unknown: process bundle failed for instruction 7 using plan 3 : while executing Process for Plan[3]:\n" +
			"\tcaused by:\nDoFn[UID:2, PID:e3, Name: main.f] failed:\n"
		if r.FormValue("pageToken") == "" {
			return 200, df.ListJobMessagesResponse{NextPageToken: "2", JobMessages: []*df.JobMessage{{MessageText: failed + "a passing fault"}}}
		}
		return 200, df.ListJobMessagesResponse{JobMessages: []*df.JobMessage{{MessageText: failed + complaint}, {MessageText: "Workflow failed."}}}
	})
	return mux
}

func (m *mockDataflow) poll() (status int, body any) {
	state := m.states[0]
	if len(m.states) > 1 {
		m.states = m.states[1:]
	}
	if m.onPoll != nil {
		m.onPoll()
	}
	if _, err := fmt.Sscan(state, &status); err == nil {
		return status, map[string]any{"error": map[string]any{"code": status, "message": "not now"}}
	}
	return 200, df.Job{CurrentState: "JOB_STATE_" + state}
}

var accountKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// start points Google's clients at loopback, and returns options that lead to m.
func (m *mockDataflow) start(t *testing.T) runners.Options {
	t.Helper()
	staging := storetest.StartGCS(t).Root
	server := httptest.NewServer(m.handler(t))
	t.Cleanup(server.Close)
	key, err := accountKey()
	if err != nil {
		t.Fatal(err)
	}
	account, _ := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "nobody@example.invalid", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	accountPath, workerPath := filepath.Join(t.TempDir(), "account.json"), filepath.Join(t.TempDir(), "worker")
	if err := errors.Join(os.WriteFile(accountPath, account, 0o600), os.WriteFile(workerPath, amd64Header, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", accountPath)
	return runners.Options{Runner: "dataflow", Endpoint: server.URL, Log: io.Discard,
		Engine: map[string]string{"project": "shop", "region": "europe-west1", "staging": staging, "worker_binary": workerPath}}
}

// amd64Header is an ELF file with nothing in it, which is quick to stage.
var amd64Header = append([]byte("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x3e\x00\x01"), make([]byte, 43)...)

func TestDataflowGetsTheJobAsConfigured(t *testing.T) {
	mock := &mockDataflow{states: []string{"PENDING", "503", "RUNNING", "DONE"}}
	o := mock.start(t)
	o.Parallelism, o.Env = 3, map[string]string{"GRADBEAM_THREADS": "8"}
	o.Engine["machine_type"], o.Engine["accelerator"] = "g2-standard-8", "type:nvidia-l4;count:1"
	maps.Copy(o.Engine, map[string]string{"public_ips": "false", "disk_gb": "50", "disk_type": "ssd", "zone": "europe-west1-b",
		"kms_key": "keys/ml", "labels.team": "risk", "experiments": "one two", "min_cpu_platform": "AMD Milan"})
	if err := open(t, o).Run(t.Context(), trivial()); err != nil {
		t.Fatal(err)
	}
	env := mock.job.Environment
	pool := env.WorkerPools[0]
	if pool.NumWorkers != 3 || pool.MachineType != "g2-standard-8" || !slices.Equal(env.ServiceOptions, []string{"worker_accelerator=type:nvidia-l4;count:1"}) {
		t.Errorf("got %+v with %v", pool, env.ServiceOptions)
	}
	got := fmt.Sprint(pool.IpConfiguration, " ", pool.DiskSizeGb, " ", pool.DiskType, " ", env.WorkerZone, " ", env.ServiceKmsKeyName, " ",
		mock.job.Labels, " ", env.Experiments[len(env.Experiments)-3:], " ", storage.Base(pool.Packages[0].Location))
	if want := "WORKER_IP_PRIVATE 50 ssd europe-west1-b keys/ml map[team:risk] [one two min_cpu_platform=AMD Milan] worker"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, want := range []string{`"gradbeam_build":`, `"gradbeam_env_GRADBEAM_THREADS":"8"`, fmt.Sprintf(`"pipelineProtoHash":"%x"`, sha256.Sum256(mock.graph))} {
		if !strings.Contains(string(env.SdkPipelineOptions), want) {
			t.Errorf("%s is not in %s", want, env.SdkPipelineOptions)
		}
	}
	staged, err := storage.List(t.Context(), o.Engine["staging"])
	if err != nil || len(staged) != 1 || staged[0].Path != pool.Packages[0].Location || !strings.Contains(string(mock.graph), staged[0].Path) {
		t.Errorf("only the worker that the job names should stay staged: got %v, %v", staged, err)
	}
}

func TestDataflowJobsThatDoNotFinish(t *testing.T) {
	for _, c := range []struct{ state, want, requested string }{
		{"FAILED", complaint, ""},
		{"CANCELLED", "the job did not finish: Dataflow reports job j1 as cancelled", ""},
		{"403", "lost sight of Dataflow job j1: not now (403 Forbidden)", "JOB_STATE_CANCELLED"},
		{"RUNNING", context.Canceled.Error(), "JOB_STATE_CANCELLED"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		mock := &mockDataflow{states: []string{c.state}}
		if c.state == "RUNNING" {
			mock.onPoll = cancel
		}
		err := open(t, mock.start(t)).Run(ctx, trivial())
		cancel()
		if fmt.Sprint(err) != c.want || mock.requested != c.requested {
			t.Errorf("%s: got %v, and the state %q was requested", c.state, err, mock.requested)
		}
	}
}

func TestDataflowRefusesBeforeSubmitting(t *testing.T) {
	mock := &mockDataflow{}
	o := mock.start(t)
	err := open(t, o).Run(t.Context(), pipeline(func(s beam.Scope) { beam.Create(s, make([]byte, 10<<20)) }))
	if !strings.Contains(fmt.Sprint(err), "and Dataflow takes 10") {
		t.Errorf("a huge graph gave %v", err)
	}
	o.Engine["machine_type"] = "t2a-standard-4"
	if _, err := runners.Open(t.Context(), o); !strings.Contains(fmt.Sprint(err), "GOARCH=arm64") {
		t.Errorf("an Arm machine gave %v", err)
	}
	o.Engine["staging"] = "/tmp/staging"
	if _, err := runners.Open(t.Context(), o); !strings.Contains(fmt.Sprint(err), "staging (gs://BUCKET/PATH)") {
		t.Errorf("local staging gave %v", err)
	}
}

func TestTheRealGraphsFitDataflow(t *testing.T) {
	mock := &mockDataflow{states: []string{"FAILED"}}
	o := mock.start(t)
	root, ctx := o.Engine["staging"], t.Context()
	run, data := storage.Join(root, "run"), storage.Join(root, "sales.csv")
	var job pipelines.Job
	set := func(settings map[string]string) {
		for key, value := range settings {
			if err := job.Set(key, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	set(map[string]string{"data.path": data, "data.label": "y", "train.epochs": "1", "train.workers": "64", "train.sync": "step"})
	err := storage.WriteFile(ctx, data, []byte("x,y\n"+strings.Repeat("1,a\n2,b\n3,a\n4,b\n", 10)))
	if err == nil {
		_, err = pipelines.Train(ctx, pipelines.TrainParams{Job: job, Out: run})
	}
	if err != nil {
		t.Fatal(err)
	}

	set(map[string]string{"train.epochs": "1000", "platform.runner": "dataflow", "platform.endpoint": o.Endpoint, "platform.retries": "0"})
	for name, value := range o.Engine {
		set(map[string]string{"platform.engine." + name: value})
	}
	submitted := func(step string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if !strings.HasPrefix(fmt.Sprint(err), complaint) || !strings.Contains(string(mock.graph), step) || len(mock.graph) > 10e6 {
				t.Errorf("%s: a graph of %d bytes, and %v", step, len(mock.graph), err)
			}
			t.Logf("%s: %d bytes", step, len(mock.graph))
		}
	}
	submitted("eval.")(pipelines.Evaluate(ctx, pipelines.EvaluateParams{Job: job, Model: run}))
	submitted("infer.PredictFiles")(pipelines.Predict(ctx, pipelines.PredictParams{Job: job, Model: run, Out: storage.Join(root, "scores")}))
	submitted("prepare.Profile")(pipelines.Train(ctx, pipelines.TrainParams{Job: job, Out: run + "2"}))
	submitted("slot499")(pipelines.Train(ctx, pipelines.TrainParams{Job: job, Out: run}))

	if _, err := pipelines.Train(ctx, pipelines.TrainParams{Job: job, Out: t.TempDir()}); !errors.Is(err, pipelines.ErrUsage) {
		t.Errorf("a run folder on this machine gave %v", err)
	}
}
