//go:build xla

package pipelines_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/pipelines"
)

const onXLA = "train.engine=xla"

func needPlugin(t *testing.T) {
	t.Helper()
	if os.Getenv("GRADBEAM_PJRT") == "" {
		t.Skip("set GRADBEAM_PJRT to a PJRT plugin")
	}
}

// usedDevice reports whether the workers of a round copied to one.
func (r *trial) usedDevice(round int) bool {
	return slices.ContainsFunc(r.traced().Of(trace.Train), func(s trace.Span) bool { return s.Round == round && s.Copy > 0 })
}

func TestXLAFollowsOurKernelsInEverySyncMode(t *testing.T) {
	needPlugin(t)
	data := toyFile(t, toyRows(2*2*16, 1))
	for _, mode := range [][]string{
		{"train.sync=rounds"}, {"train.sync=average"}, {"train.sync=step"},
		{"train.sync=allreduce", "train.sync_batchnorm=true"}, {"train.sync=server"},
	} {
		job := func() *trial {
			r := newTrial(t, data, "data.label=label", "data.validation=none", "train.epochs=2", "train.workers=2", "train.batch_size=16")
			return r.set(normalised, "model.embedding=4", "train.optimizer=sgd").set(mode...)
		}
		got := job().set(onXLA).train().metEveryRound()
		if gap := largestGap(got.weights(), job().train().weights()); !(gap <= 1e-5) || !got.usedDevice(1) {
			t.Errorf("%v is off by %v, or did not use the device", mode, gap)
		}
	}
}

func TestXLAResumesToTheSameBytesAndMovesBetweenBackEnds(t *testing.T) {
	needPlugin(t)
	job := func() *trial { return toyTrial(t, "train.epochs=7", "train.rounds=7", "model.dropout=0.2") }
	want := job().set(onXLA).train()
	if want.said("Device"); trace.Sum(want.traced().Of(trace.Train)).Compile <= 0 {
		t.Error("the trace shows no compiling")
	}
	if job().set(onXLA).interrupt().train().model() != want.model() {
		t.Error("the resumed run has other bytes")
	}
	there, back := job().interrupt().set(onXLA).train(), job().set(onXLA).interrupt().set("train.engine=native").train()
	for _, r := range []*trial{there, back} {
		r.said("Resuming")
		if gap := largestGap(r.weights(), want.weights()); !(gap <= 1e-4) {
			t.Errorf("a run that moved is off by %v", gap)
		}
	}
	if there.usedDevice(1) || !there.usedDevice(7) || !back.usedDevice(1) || back.usedDevice(7) {
		t.Error("the runs did not move")
	}
}

func TestXLAEvaluatesAsWeDo(t *testing.T) {
	needPlugin(t)
	r, data := toyTrial(t).train(), toyFile(t, toyRows(300, 2))
	loss := func(settings ...string) float64 {
		job := newTrial(t, data, settings...).Job
		report, err := pipelines.Evaluate(t.Context(), pipelines.EvaluateParams{Job: job, Model: r.Out})
		noError(t, err)
		figure, _ := report.Figure("loss")
		return figure
	}
	want, got, rounded := loss(), loss("predict.engine=xla"), loss("predict.engine=xla", "predict.precision=bf16")
	if want == 0 || math.Abs(got-want) > 1e-6 || math.Abs(rounded-want) > 1e-2 {
		t.Errorf("the loss is %v, and %v in bf16; want %v", got, rounded, want)
	}
}

func TestXLAScoresOnTheDevice(t *testing.T) {
	needPlugin(t)
	job, out := newTrial(t, toyFile(t, toyRows(300, 2)), "predict.engine=xla").Job, filepath.Join(t.TempDir(), "scores.csv")
	_, err := pipelines.Predict(t.Context(), pipelines.PredictParams{Job: job, Model: toyTrial(t).train().Out, Out: out})
	noError(t, err)
	account, _, err := scorefolder.ReadAccount(t.Context(), out)
	noError(t, err)
	if s := trace.Sum(account.Trace.Of(trace.Predict)); s.Rows != 300 || s.Compile <= 0 || s.Copy <= 0 {
		t.Errorf("the trace shows no device: %+v", s)
	}
}

func TestXLANeverFallsBack(t *testing.T) {
	needPlugin(t)
	toyTrial(t, onXLA, "train.device=cuda:999").fails("device cuda")
	toyTrial(t, "train.device=cuda").fails("needs the engine xla")
	newTrial(t, toyFile(t, toyRows(300, 1)), "data.label=label", "model=boost", onXLA).fails("train.engine", "does not apply")
	trees := newTrial(t, toyFile(t, toyRows(300, 1)), "data.label=label", "model.trees=2", "train.engine=native", "train.device=cpu").train()
	trees.set(onXLA, "model.trees=4").fails("boost, is no network")
}

func TestXLATrainsTheFashionMLP(t *testing.T) {
	needPlugin(t)
	dir := folderIn(t, "FASHION_MNIST")
	for _, workers := range []string{"train.workers=1", "train.workers=4"} {
		r := exampleTrial(t, "fashion-mlp.yaml", filepath.Join(dir, "train-images-idx3-ubyte.gz")).set(onXLA, workers).train()
		reaches(t, workers+": accuracy", r.figure("accuracy", filepath.Join(dir, "t10k-images-idx3-ubyte.gz")), 0.88, 1)
	}
}
