package pipelines_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/pipelines"
)

// toyRows gives a table whose label says if (x, y) lies above a line that depends on the colour.
func toyRows(n int, seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 1)), []byte("x,y,colour,shop,day,label\n")
	for i := range n {
		x, y, colour := r.NormFloat64(), r.NormFloat64(), r.IntN(2)
		label := map[bool]string{true: "yes", false: "no"}[x+y > float64(colour)-0.5]
		text = fmt.Appendf(text, "%.3f,%.3f,%s,s%d,2026-03-%02d,%s\n", x, y, []string{"red", "blue"}[colour], i%10, 1+i%20, label)
	}
	return string(text)
}

func toyFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	noError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trial is a train command that a test can change and repeat.
type trial struct {
	pipelines.TrainParams
	t testing.TB
	// printed is all that the latest command said.
	printed strings.Builder
}

// newTrial takes settings as key=value.
func newTrial(t testing.TB, data string, settings ...string) *trial {
	t.Helper()
	r := &trial{t: t}
	r.Out = filepath.Join(t.TempDir(), "run")
	r.Console = pipelines.Console{Results: &r.printed, Progress: &r.printed}
	return r.set("data.path=" + data).set(settings...)
}

// toyTrial is a short run on 300 rows.
func toyTrial(t testing.TB, settings ...string) *trial {
	t.Helper()
	return newTrial(t, toyFile(t, toyRows(300, 1)), "data.label=label", "train.epochs=3").set(settings...)
}

func (r *trial) set(settings ...string) *trial {
	r.t.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		noError(r.t, r.Job.Set(key, value))
	}
	return r
}

func (r *trial) try() (pipelines.TrainResult, error) {
	r.printed.Reset()
	return pipelines.Train(r.t.Context(), r.TrainParams)
}

func (r *trial) train() *trial {
	r.t.Helper()
	if _, err := r.try(); err != nil {
		r.t.Fatalf("%v\n%s", err, &r.printed)
	}
	return r
}

// fails checks that the command ends with a short error that has each of these parts.
func (r *trial) fails(parts ...string) {
	r.t.Helper()
	_, err := r.try()
	if err == nil || strings.Count(err.Error(), "\n") > 1 {
		r.t.Fatalf("got %v, want an error of one or two lines with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			r.t.Errorf("%q lacks %q", err, part)
		}
	}
}

func (r *trial) said(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.printed.String(), part) {
			r.t.Errorf("%q is not in\n%s", part, &r.printed)
		}
	}
}

type onLine func(string)

func (f onLine) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

// interrupt ends the command between jobs of four rounds, once it has shown an epoch.
func (r *trial) interrupt() *trial {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	p := r.TrainParams
	noError(r.t, p.Job.Set("platform.engine", "{rounds_per_job: 4}"))
	p.Console.Progress = onLine(func(line string) {
		if strings.HasPrefix(line, "epoch 3/") {
			r.awaitCommit(ctx)
			cancel()
		}
	})
	if _, err := pipelines.Train(ctx, p); !errors.Is(err, context.Canceled) {
		r.t.Fatalf("the interrupted command gave %v", err)
	}
	return r
}

// awaitCommit lets the last round in metrics.jsonl be committed, which follows its line there.
func (r *trial) awaitCommit(ctx context.Context) {
	folder := runfolder.Folder{Dir: r.Out}
	lines, _ := folder.Metrics(ctx, 1)
	for committed := false; !committed && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		latest, _, _ := folder.Latest(ctx)
		committed = latest.Round >= len(lines)
	}
}

func (r *trial) read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.Out, name))
	noError(r.t, err)
	return string(data)
}

func (r *trial) model() string { return r.read("model.onnx") }

func (r *trial) predictor() *predictor.Predictor {
	r.t.Helper()
	p, err := predictor.Open(r.t.Context(), r.Out)
	noError(r.t, err)
	return p
}

func (r *trial) run() (run runfolder.Run) {
	r.t.Helper()
	noError(r.t, json.Unmarshal([]byte(r.read("run.json")), &run))
	return run
}

func (r *trial) rounds() []runfolder.Line {
	r.t.Helper()
	lines, err := runfolder.Folder{Dir: r.Out}.Metrics(r.t.Context(), 1)
	noError(r.t, err)
	return lines
}

// files gives the time of each file in the run folder, by name.
func (r *trial) files() map[string]int64 {
	files := map[string]int64{}
	_ = fs.WalkDir(os.DirFS(r.Out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, err := entry.Info()
			noError(r.t, err)
			files[name] = info.ModTime().UnixNano()
		}
		return nil
	})
	return files
}

// figure evaluates the model on other data.
func (r *trial) figure(name, data string) float64 {
	r.t.Helper()
	return r.figureIn("", name, data)
}

func (r *trial) figureIn(precision, name, data string) float64 {
	r.t.Helper()
	var job pipelines.Job
	noError(r.t, job.Set("data.path", data))
	if precision != "" {
		noError(r.t, job.Set("predict.precision", precision))
	}
	report, err := pipelines.Evaluate(r.t.Context(), pipelines.EvaluateParams{Job: job, Model: r.Out})
	noError(r.t, err)
	figure, ok := report.Figure(name)
	if !ok {
		r.t.Fatalf("the report has no %s", name)
	}
	return figure
}
