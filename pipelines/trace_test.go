package pipelines_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func (r *trial) traced() trace.Trace {
	r.t.Helper()
	all, err := trace.Load(r.t.Context(), runfolder.Folder{Dir: r.Out}.TraceDir())
	noError(r.t, err)
	return all
}

func TestATraceAccountsForEveryRoundThroughRetriesAndAResume(t *testing.T) {
	r := toyTrial(t, "train.epochs=8", "train.rounds=8", "train.workers=2").interrupt()
	all := r.set("platform.engine.run_twice=true").train().traced()
	rows := map[int]int64{}
	for _, s := range all.Of(trace.Train) {
		if rows[s.Round] += s.Rows; s.Rows > 0 && (s.Compute <= 0 || s.Read <= 0 || s.Engine <= 0 || s.BytesSent == 0 || s.Phased() > s.Seconds+1e-4) {
			t.Errorf("a worker's span is %+v", s)
		}
	}
	for _, line := range r.rounds() {
		if rows[line.Round] != line.Examples {
			t.Errorf("round %d took %d examples, and its spans have %d", line.Round, line.Examples, rows[line.Round])
		}
	}
	// Each of two workers is a group to itself.
	if sent, received := trace.Sum(all.Of(trace.Train)).BytesSent, trace.Sum(all.Of(trace.Shard)).BytesReceived; sent != received {
		t.Errorf("workers sent %d bytes and shards received %d", sent, received)
	}
	encoded, outcome := trace.Sum(all.Of(trace.Encode)), r.run().Outcome
	if len(all.Of(trace.Command)) != 2 || encoded.Rows != 300 || encoded.BytesRead != int64(len(toyRows(300, 1))) || all.Usage().CPU <= 0 {
		t.Errorf("%d commands used %+v, and encoded %+v", len(all.Of(trace.Command)), all.Usage(), encoded)
	}
	if *all.Validation.Loss != outcome.Validation["loss"] {
		t.Errorf("the trace has the validation %+v, and the model %+v", all.Validation, outcome)
	}
}

func TestOverwritingReplacesTheTraceAndTheReportButNoOtherFile(t *testing.T) {
	r := toyTrial(t).train()
	r.report()
	model := r.model()
	noError(t, os.WriteFile(filepath.Join(r.Out, "trace", "mine.json"), nil, 0o600))
	r.Overwrite = true
	r.set("platform.trace=false").train()
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(r.files())), func(name string) bool { return strings.HasPrefix(name, "checkpoints/") })
	if fmt.Sprint(left) != "[metrics.jsonl model.onnx run.json trace/mine.json]" || r.model() != model {
		t.Errorf("the folder has %v, or another model", left)
	}
}

func TestAStoreThatRefusesTracesFailsNoRun(t *testing.T) {
	r := toyTrial(t)
	noError(t, os.MkdirAll(r.Out, 0o700))
	noError(t, os.WriteFile(filepath.Join(r.Out, "trace"), []byte("a file in the way"), 0o600))
	r.train().said("the trace is incomplete")
}

func TestATraceTakesFewWritesOnARemoteStore(t *testing.T) {
	waitsForTheStore(t)
	gcs := storetest.StartGCS(t)
	var writes atomic.Int64
	gcs.Before(func(r *http.Request) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Query().Get("name"), "/trace/") {
			writes.Add(1)
		}
	})
	r, began := toyTrial(t, "train.workers=4", "train.rounds=8"), time.Now()
	r.Out = storage.Join(gcs.Root, "run")
	spans := r.train().traced().Of(trace.Train)
	// The seven files at the end, and no more than as many in each quarter of a minute.
	if most := 7 * (1 + int64(time.Since(began)/(15*time.Second))); writes.Load() < 7 || writes.Load() > most || len(spans) != 4*9 {
		t.Errorf("%d spans took %d writes", len(spans), writes.Load())
	}
}

func TestTensorBoardAndPandasReadATrace(t *testing.T) {
	python := os.Getenv("GRADBEAM_PYTHON")
	if python == "" {
		t.Skip("set GRADBEAM_PYTHON to an interpreter that has tensorboard and pandas")
	}
	r := toyTrial(t, "train.workers=2", "train.rounds=3").train()
	read := exec.CommandContext(t.Context(), python, "testdata/read_trace.py", filepath.Join(r.Out, "trace"))
	read.Stderr = t.Output()
	text, err := read.Output()
	noError(t, err)
	var got struct {
		Scalars      map[string][][2]float64
		RowsByWorker []int64   `json:"rows_by_worker"`
		Losses       []float64 `json:"losses"`
		CPU          float64   `json:"cpu_seconds"`
	}
	noError(t, json.Unmarshal(text, &got))
	for tag, want := range map[string]func(runfolder.Line) float64{
		"train/loss":            func(l runfolder.Line) float64 { return l.Loss },
		"train/rows_per_second": func(l runfolder.Line) float64 { return math.Round(float64(l.Examples) / l.Seconds) },
		"validation/auc":        func(l runfolder.Line) float64 { return l.Validation["auc"] },
	} {
		var points [][2]float64
		for _, l := range r.rounds() {
			points = append(points, [2]float64{float64(l.Round), float64(float32(want(l)))})
		}
		if !slices.Equal(got.Scalars[tag], points) {
			t.Errorf("TensorBoard has %v as %s, want %v", got.Scalars[tag], tag, points)
		}
	}
	if len(got.Scalars["seconds/compute"]) != 4 || len(got.Scalars["machine/memory_mb"]) == 0 {
		t.Errorf("TensorBoard has %v", got.Scalars)
	}
	if len(got.RowsByWorker) != 2 || got.RowsByWorker[0]+got.RowsByWorker[1] != 3*r.run().Counts.Training ||
		math.Abs(got.Losses[2]-r.rounds()[2].Loss) > 1e-9 || math.Abs(got.CPU-r.traced().Usage().CPU) > 1e-3 {
		t.Errorf("pandas has %v rows, the losses %v and %v s of CPU", got.RowsByWorker, got.Losses, got.CPU)
	}
}

// BenchmarkTracing trains with and without a trace in turn. It reports the median
// ratio of their times, and the share of the run that was measured inside tracing.
func BenchmarkTracing(b *testing.B) {
	timer := trace.For(b.TempDir(), trace.Run{}).Start(trace.Train, 1, 0)
	const laps, lapsInAStep = 100_000, 3
	began := time.Now()
	for range laps {
		timer.Lap(trace.Compute)
	}
	lap := time.Since(began).Seconds() / laps

	for _, c := range []struct {
		name  string
		trial func(testing.TB) *trial
	}{
		{"digits", func(b testing.TB) *trial { return newTrial(b, "../examples/digits.csv", "data.label=digit") }},
		{"digits-4-workers", func(b testing.TB) *trial {
			return newTrial(b, "../examples/digits.csv", "data.label=digit", "train.workers=4", "train.epochs=30")
		}},
		{"fashion-mlp", func(b testing.TB) *trial {
			return exampleTrial(b, "fashion-mlp.yaml", filepath.Join(folderIn(b, "FASHION_MNIST"), "train-images-idx3-ubyte.gz"))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ratios, shares []float64
			for b.Loop() {
				seconds := map[bool]float64{}
				for i := range 2 {
					traced := (i+len(ratios))%2 == 0
					r, spent, began := c.trial(b).set(fmt.Sprint("platform.trace=", traced)), trace.Spent(), time.Now()
					r.train()
					if seconds[traced] = time.Since(began).Seconds(); traced {
						steps := float64(trace.Sum(r.traced().Of(trace.Train)).Rows) / float64(r.run().Job.Train.BatchSize)
						shares = append(shares, ((trace.Spent()-spent).Seconds()+steps*lapsInAStep*lap)/seconds[true])
					}
				}
				ratios = append(ratios, seconds[true]/seconds[false])
			}
			slices.Sort(ratios)
			slices.Sort(shares)
			b.ReportMetric(ratios[len(ratios)/2], "traced/untraced")
			b.ReportMetric(100*shares[len(shares)/2], "%-in-tracing")
		})
	}
}
