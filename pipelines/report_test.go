package pipelines_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/testing/storetest"
	"github.com/gradbeam/gradbeam/testing/tinymodel"
)

// reportOn gives what a report found, what it printed, and its page.
func reportOn(t testing.TB, path string) (findings, printed, html string) {
	t.Helper()
	var said strings.Builder
	result, err := pipelines.Report(t.Context(), pipelines.ReportParams{Path: path, Console: pipelines.Console{Results: &said}})
	noError(t, err)
	page, err := storage.ReadFile(t.Context(), result.Page)
	noError(t, err)
	return strings.Join(result.Findings, ", "), said.String(), string(page)
}

func (r *trial) report() (html string) {
	r.t.Helper()
	_, _, html = reportOn(r.t, r.Out)
	return html
}

// wantDiagnosis checks the findings, and that the terminal and the page both have the words.
func wantDiagnosis(t testing.TB, path, want string, words ...string) {
	t.Helper()
	findings, printed, html := reportOn(t, path)
	if findings != want {
		t.Errorf("found %q, want %q:\n%s", findings, want, printed)
	}
	for _, word := range words {
		if !strings.Contains(printed, word) || !strings.Contains(html, word) {
			t.Errorf("%q is not on the page, or not in\n%s", word, printed)
		}
	}
}

func TestTheDigitsExampleIsHealthy(t *testing.T) {
	wantDiagnosis(t, newTrial(t, "../examples/digits.csv", "data.label=digit").train().Out, "", "Found nothing to change")
}

func TestRoundsTooShortAreFound(t *testing.T) {
	r := toyTrial(t, "train.epochs=12", "train.rounds=100", "train.workers=1", "data.validation=none")
	wantDiagnosis(t, r.train().Out, "rounds too short", "Each of 100 rounds", "train.rounds=")
}

func TestMoreThreadsThanCoresAreFound(t *testing.T) {
	defer nn.SetThreads(0)
	cores := runtime.GOMAXPROCS(0)
	r := toyTrial(t, fmt.Sprint("platform.threads=", 4*cores), "data.validation=none")
	wantDiagnosis(t, r.train().Out, "more threads than cores", fmt.Sprint("--threads ", cores))
}

func TestOverfittingIsFound(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 1)), "a,b,c,d,e,f,label\n"
	for range 400 {
		for range 6 {
			text += fmt.Sprintf("%.3f,", random.NormFloat64())
		}
		text += fmt.Sprintln(random.IntN(2))
	}
	r := newTrial(t, toyFile(t, text), "data.label=label", "data.validation=0.5", "train.epochs=150", "train.weight_decay=0", "model.dropout=0")
	wantDiagnosis(t, r.train().Out, "no better than guessing, overfitting", "the validation loss rose", "--epochs")
}

// stall holds up the first read of slow after the write of from. It waits for the write of until, and
// then several times as long as all so far, however busy the machine. All three are parts of files' names.
func stall(gcs *storetest.GCS, slow, from, until string, meanwhile func()) {
	var written sync.Map
	var once sync.Once
	began, has := time.Now(), func(name string) bool { _, ok := written.Load(name); return ok }
	gcs.Before(func(r *http.Request) {
		for _, name := range []string{from, until} {
			if r.Method == http.MethodPost && strings.Contains(r.URL.Query().Get("name"), name) {
				written.Store(name, true)
			}
		}
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, slow) && has(from) {
			once.Do(func() {
				for !has(until) && time.Since(began) < time.Minute {
					time.Sleep(10 * time.Millisecond)
				}
				time.Sleep(2*time.Second + 3*time.Since(began))
				meanwhile()
			})
		}
	})
}

func TestASlowStoreMakesARunInputBound(t *testing.T) {
	waitsForTheStore(t)
	gcs, r := storetest.StartGCS(t), toyTrial(t, "train.epochs=1")
	r.Out = storage.Join(gcs.Root, "run")
	stall(gcs, "/block-", "index.json", "index.json", func() {})
	wantDiagnosis(t, r.train().Out, "input-bound", "Workers waited for their blocks", "data.block_mb")
}

func TestOneSlowFileIsAPredictionsStraggler(t *testing.T) {
	gcs := storetest.StartGCS(t)
	// Each is too large to share a task with the other.
	rows := []byte("note,calls,months,plan\n" + strings.Repeat(strings.Repeat("x", 1000)+",1,0,pro\n", 9000))
	for _, name := range []string{"quick.csv", "slow.csv"} {
		noError(t, storage.WriteFile(t.Context(), storage.Join(gcs.Root, "data", name), rows))
	}
	p := pipelines.PredictParams{Model: tinymodel.Write(t), Out: storage.Join(gcs.Root, "scores"), Keep: []string{"plan"}}
	noError(t, p.Job.Set("data.path", storage.Join(gcs.Root, "data")))
	var during strings.Builder
	stall(gcs, "slow.csv", "-plan", "scores/part-", func() {
		if _, err := pipelines.Report(t.Context(), pipelines.ReportParams{Path: p.Out, Console: pipelines.Console{Results: &during}}); err != nil {
			t.Error(err)
		}
	})
	_, err := pipelines.Predict(t.Context(), p)
	noError(t, err)
	if !strings.Contains(during.String(), "has not finished") {
		t.Errorf("during the run the report said %q", &during)
	}
	wantDiagnosis(t, p.Out, "straggler", "ran alone")
}

func TestAReportDuringTrainingShowsTheRoundsSoFar(t *testing.T) {
	r := toyTrial(t, "train.epochs=8", "train.rounds=8", "platform.engine.rounds_per_job=4")
	var html string
	r.Console.Progress = onLine(func(line string) {
		if strings.HasPrefix(line, "epoch 3/") {
			result, _ := pipelines.Report(t.Context(), pipelines.ReportParams{Path: r.Out})
			page, _ := os.ReadFile(result.Page)
			html = string(page)
		}
	})
	if r.train(); !strings.Contains(html, "Not finished") || !strings.Contains(html, "4 of 8") || !strings.Contains(html, "<path") {
		t.Errorf("the page was\n%s", html)
	}
}

func TestARunFromBeforeTracesIsReported(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	noError(t, os.CopyFS(dir, os.DirFS("testdata/run-format-1")))
	wantDiagnosis(t, dir, "", "has no trace")
}
