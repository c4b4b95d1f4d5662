package pipelines_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

func TestTrainingTellsWhatItDecidedAndLeavesItsFolder(t *testing.T) {
	r := toyTrial(t, "train.epochs=20").train()
	r.said("269 to train on, 31 held out", "classify label", "mlp", "always guessing", "Held-out loss", "Model saved as")
	if accuracy := r.figure("accuracy", toyFile(t, toyRows(1000, 2))); accuracy < 0.88 {
		t.Errorf("accuracy on new rows is %v", accuracy)
	}
	var examples int64
	for i, line := range r.rounds() {
		if examples += line.Examples; line.Round != i+1 || line.Validation["loss"] == 0 || line.Seconds <= 0 {
			t.Errorf("line %d of metrics.jsonl is %+v", i+1, line)
		}
	}
	if examples != 20*269 {
		t.Errorf("20 epochs of 269 rows took %d examples", examples)
	}
	for name := range r.files() {
		if !slices.Contains([]string{"run.json", "model.onnx", "metrics.jsonl"}, name) && !strings.HasPrefix(name, "checkpoints/") && !strings.HasPrefix(name, "trace/") {
			t.Errorf("%s was left behind", name)
		}
	}
	if strings.Contains(r.model(), os.TempDir()) {
		t.Error("the model holds a path")
	}
}

func TestTheSeedAloneDecidesTheBytes(t *testing.T) {
	defer nn.SetThreads(0)
	for _, workers := range []string{"train.workers=1", "train.workers=3"} {
		model := func(settings ...string) string {
			return toyTrial(t, workers, "train.epochs=2", "train.batch_size=64", "model.hidden=384,384").set(settings...).train().model()
		}
		first := model("platform.threads=1")
		if first != model("platform.threads=2") {
			t.Errorf("%s: one thread and two give different models", workers)
		}
		if first == model("train.seed=1") {
			t.Errorf("%s: another seed gives the same model", workers)
		}
	}
}

func TestRoundsLeaveNoMarkOnALoneWorker(t *testing.T) {
	model := func(rounds string) string { return toyTrial(t, "data.validation=none", rounds).train().model() }
	if model("train.rounds=1") != model("train.rounds=5") {
		t.Error("one round and five give different models")
	}
}

func largestGap(a, b []float32) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

func TestSyncStepEqualsOneLargeBatch(t *testing.T) {
	data := toyFile(t, toyRows(1280, 1))
	weights := func(settings ...string) []float32 {
		r := newTrial(t, data, "data.label=label", "data.validation=none", "train.epochs=1", "train.optimizer=sgd").set(settings...).train()
		if len(r.rounds()) != 10 && strings.Contains(settings[0], "step") {
			t.Errorf("ten steps took %d rounds", len(r.rounds()))
		}
		return r.predictor().Network.Weights()
	}
	four := weights("train.sync=step", "train.workers=4", "train.batch_size=32")
	for _, sync := range []string{"train.sync=step", "train.sync=rounds"} {
		if gap := largestGap(four, weights(sync, "train.batch_size=128")); !(gap <= 1e-5) {
			t.Errorf("4 × 32 and 1 × 128 under %s differ by %v", sync, gap)
		}
	}
	if gap := largestGap(four, weights("train.sync=rounds", "train.batch_size=64")); gap < 1e-3 {
		t.Errorf("a batch of 64 differs by only %v, so the comparison shows nothing", gap)
	}
}

func TestSeveralWorkersLearnFromSortedRows(t *testing.T) {
	lines := strings.SplitAfter(toyRows(1500, 1), "\n")
	slices.SortStableFunc(lines[1:], func(a, b string) int { return strings.Count(a, "yes") - strings.Count(b, "yes") })
	data, test := toyFile(t, strings.Join(lines, "")), toyFile(t, toyRows(1000, 2))
	for _, sync := range []string{"rounds", "average"} {
		r := newTrial(t, data, "data.label=label", "train.workers=4", "train.epochs=6", "train.batch_size=16", "train.sync="+sync).train()
		if accuracy := r.figure("accuracy", test); accuracy < 0.9 {
			t.Errorf("sync: %s reaches %v", sync, accuracy)
		}
	}
}

func TestFewerRowsThanWorkers(t *testing.T) {
	for _, sync := range []string{"rounds", "step", "allreduce", "server"} {
		r := newTrial(t, toyFile(t, toyRows(12, 1)), "data.label=label", "train.workers=20", "train.epochs=2", "train.sync="+sync).train()
		if lines := r.rounds(); len(lines) != 2 || lines[1].Examples != r.run().Counts.Training {
			t.Errorf("sync: %s ran %+v", sync, lines)
		}
	}
}

func TestEachKindOfValidation(t *testing.T) {
	for setting, want := range map[string][2]int64{
		"data.validation=0.2":                           {240, 60},
		"data.validation=none":                          {300, 0},
		"data.validation=" + toyFile(t, toyRows(45, 2)): {300, 45},
		"data.validation.time=day":                      {270, 30},
		"data.validation={group: shop, fraction: 0.3}":  {210, 90},
	} {
		r := toyTrial(t, "train.epochs=1", setting).train()
		run := r.run()
		if got := [2]int64{run.Counts.Training, run.Counts.Validation}; got != want || r.predictor().Spec.Rows != want[0] {
			t.Errorf("%s: rows are %v with %d profiled, want %v", setting, got, r.predictor().Spec.Rows, want)
		}
		if _, scored := run.Outcome.Validation["accuracy"]; scored != (want[1] > 0) {
			t.Errorf("%s: the figures are %v", setting, run.Outcome.Validation)
		}
	}
}

// A quarter of these rows say yes, whatever x is, and they weigh nine times as much.
func weightedRows() string {
	text := []byte("x,w,label\n")
	for i := range 800 {
		text = fmt.Appendf(text, "%.1f,%s\n", float64(i/4%5)/2, []string{"9,yes", "1,no", "1,no", "1,no"}[i%4])
	}
	return string(text)
}

func TestSampleWeightsMoveTheProbabilityAndClassWeightsDoNot(t *testing.T) {
	data := toyFile(t, weightedRows())
	onlyYes := toyFile(t, "x,w,label\n0,1,yes\n0.5,1,yes\n1,1,yes\n1.5,1,yes\n2,1,yes\n")
	var models []string
	for settings, want := range map[string]float64{"data.weight=w": 0.75, "data.ignore=w": 0.25, "data.ignore=w train.class_weights=balanced": 0.25} {
		r := newTrial(t, data, "data.label=label", "model=linear", "train.epochs=8", "train.learning_rate=0.05", "data.validation=none").set(strings.Fields(settings)...).train()
		if got := math.Exp(-r.figure("loss", onlyYes)); math.Abs(got-want) > 0.03 {
			t.Errorf("%s: the probability is %.3f, want %v", settings, got, want)
		}
		// With even odds, as balanced classes have, the loss is ln 2.
		if loss := r.rounds()[7].Loss; strings.Contains(settings, "balanced") != (loss > 0.68) {
			t.Errorf("%s: the training loss is %.3f", settings, loss)
		}
		models = append(models, r.model())
	}
	if slices.Sort(models); len(slices.Compact(models)) != 3 {
		t.Error("some weights made no difference")
	}
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	// The more that is learned, the worse these rows score.
	contrary := toyFile(t, strings.NewReplacer("yes", "no", "no\n", "yes\n").Replace(toyRows(100, 2)))
	r := toyTrial(t, "data.validation="+contrary, "train.epochs=10", "train.patience=2").train()
	r.said("Stopped early, at epoch 4 of 10", "weights of epoch 1")
	lines := r.rounds()
	first, last := lines[0].Validation["loss"], lines[len(lines)-1].Validation["loss"]
	if saved := r.figure("loss", contrary); math.Abs(saved-first) > 1e-6 || last <= first {
		t.Errorf("the saved model's loss is %v, the first round's %v and the last's %v", saved, first, last)
	}
}

func TestADryRunWritesNothing(t *testing.T) {
	r := toyTrial(t, "data.sample=100", "data.ignore=colour,shop,day")
	r.DryRun = true
	// 100 rows of two float32s and a header of 16 bytes.
	r.train().said("90 to train on, 10 held out", "a sample, out of 300", "2.4 kB of blocks")
	if _, err := os.Stat(r.Out); err == nil {
		t.Errorf("it left %v", slices.Collect(maps.Keys(r.files())))
	}

	r.DryRun = false
	var size int64
	for name := range r.set("platform.keep_blocks=true").train().files() {
		if strings.HasPrefix(name, "blocks/block-") {
			size += int64(len(r.read(name)))
		}
	}
	if size != 2400 {
		t.Errorf("the real run's blocks take %d bytes", size)
	}
}
