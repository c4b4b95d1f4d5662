package pipelines_test

import (
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/pipelines"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// toySearch is a search among runs of two rounds on 300 rows.
func toySearch(t testing.TB, settings ...string) *trial {
	t.Helper()
	return toyTrial(t, "train.epochs=2", "model.hidden=6", "data.ignore=shop,day").set(settings...)
}

// search runs a tune command, and hands each line of its progress to watch.
func (r *trial) search(ctx context.Context, watch func(line string)) (pipelines.TuneResult, error) {
	r.printed.Reset()
	console := pipelines.Console{Results: &r.printed, Progress: onLine(func(line string) {
		if r.printed.WriteString(line); watch != nil {
			watch(line)
		}
	})}
	return pipelines.Tune(ctx, pipelines.TuneParams{Job: r.Job, Out: r.Out, Overwrite: r.Overwrite, Console: console})
}

func (r *trial) tune() pipelines.TuneResult {
	r.t.Helper()
	result, err := r.search(r.t.Context(), nil)
	if err != nil {
		r.t.Fatalf("%v\n%s", err, &r.printed)
	}
	return result
}

func (r *trial) searchFails(part string) {
	r.t.Helper()
	if _, err := r.search(r.t.Context(), nil); err == nil || !strings.Contains(err.Error(), part) || strings.Count(err.Error(), "\n") > 1 {
		r.t.Errorf("got %v, want an error of one or two lines with %q", err, part)
	}
}

// interruptAfter ends a search once it has recorded so many trials.
func (r *trial) interruptAfter(trials int) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	_, err := r.search(ctx, func(line string) {
		if strings.HasPrefix(line, fmt.Sprintf("trial %d ", trials)) {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "resumes") {
		r.t.Fatalf("the interrupted command gave %v", err)
	}
}

// column reads one of trials.csv.
func (r *trial) column(name string) (cells []string) {
	r.t.Helper()
	text, err := storage.ReadFile(r.t.Context(), storage.Join(r.Out, "trials.csv"))
	noError(r.t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	noError(r.t, err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func (r *trial) glob(pattern string) []string {
	found, _ := filepath.Glob(filepath.Join(r.Out, pattern))
	return found
}

// retrain runs best.yaml.
func (r *trial) retrain() *trial {
	r.t.Helper()
	again := newTrial(r.t, "")
	var err error
	again.Job, err = pipelines.ReadJob(r.t.Context(), storage.Join(r.Out, "best.yaml"))
	noError(r.t, err)
	return again.train()
}

func TestASearchKeepsItsBestTrial(t *testing.T) {
	threads := nn.Threads()
	// Stale workers would not give the same model twice.
	r := toyTrial(t, "tune.trials=6", "train.class_weights=balanced", "train.staleness=0")
	result := r.tune()
	r.said("train.learning_rate", "train.workers", "Best      loss")

	least := 1.0
	for _, cell := range r.column("val_loss") {
		loss, err := strconv.ParseFloat(cell, 64)
		noError(t, err)
		least = min(least, loss)
	}
	if result.Validation["loss"] != least || result.Trials != 6 || r.column("best")[result.Trial-1] != "true" {
		t.Errorf("got %+v from\n%s", result, r.read("trials.csv"))
	}
	if r.retrain().model() != r.model() {
		t.Errorf("best.yaml trains another model:\n%s", r.read("best.yaml"))
	}
	if own := toyTrial(t, "train.class_weights=balanced").train().run().Outcome.Validation["loss"]; r.column("quality")[0] != fmt.Sprint(own) {
		t.Errorf("the first trial is not the job itself, whose loss is %v:\n%s", own, r.read("trials.csv"))
	}
	if left := slices.Concat(r.glob("*/*/blocks"), r.glob("trials/*/checkpoints"), r.glob("trials/*/model.onnx"), r.glob("live")); len(left) > 0 {
		t.Errorf("the search left %v", left)
	}
	if report := r.read("report.html"); !strings.Contains(report, "Importance for loss") || !strings.Contains(report, "quality-time front") {
		t.Error("the report lacks its front or its importances")
	}
	if nn.Threads() != threads {
		t.Errorf("the process had %d threads, and is left with %d", threads, nn.Threads())
	}
}

func TestTrialsShareTheDecodedData(t *testing.T) {
	r := toySearch(t, "tune.learning_rate=0.01,0.02", "tune.workers=1,2")
	// Once the data is decoded, nothing needs the source, and there is one copy of each block.
	_, err := r.search(t.Context(), func(line string) {
		if strings.HasPrefix(line, "trial 1 ") {
			source, _ := filepath.Glob(filepath.Join(r.Out, "..", "..", "*", "rows.csv"))
			noError(t, os.Remove(source[0]))
		}
		if blocks := r.glob("*/*/blocks/*.bin"); len(blocks) != 2 {
			t.Errorf("the blocks are %v", blocks)
		}
	})
	if states := r.column("state"); err != nil || len(states) != 4 || slices.Contains(states, "failed") {
		t.Fatalf("%v\n%s", err, &r.printed)
	}
	r.said("Every combination has been tried")
}

func TestDataSettingsAreTunedOnFewCopies(t *testing.T) {
	r := newTrial(t, toyFile(t, toyRows(2000, 1)), "data.label=label", "train.epochs=1", "model=linear",
		"tune.block_mb=0.02,0.03,default", "tune.data.ignore=[[shop], [shop, day]]", "tune.trials=5")
	_, err := r.search(t.Context(), func(string) {
		if copies := r.glob("decoded/*/blocks/index.json"); len(copies) > 3 {
			t.Errorf("the copies are %v", copies)
		}
	})
	noError(t, err)
	if distinct := slices.Compact(slices.Sorted(slices.Values(r.column("quality")))); len(distinct) != 5 || distinct[0] == "" {
		t.Errorf("the settings made no difference:\n%s", r.read("trials.csv"))
	}
	if r.retrain().model() != r.model() {
		t.Errorf("best.yaml trains another model:\n%s", r.read("best.yaml"))
	}
}

func TestFailedTrialsAreRecordedAndRefusedOnesNotRun(t *testing.T) {
	r := toySearch(t, "train.optimizer=sgd", "tune.learning_rate=0.05,1e9", "tune.sync=average,step", "tune.outer.rate=[default]", "tune.rounds=[default, 2]",
		"train.batch_size=200", "train.workers=2")
	result := r.tune()
	for i, rate := range r.column("train.learning_rate") {
		if failed := r.column("state")[i] == "failed"; failed != (rate == "1e9") || failed != strings.Contains(r.column("error")[i], "diverged") {
			t.Fatalf("trial %d of\n%s", i+1, r.read("trials.csv"))
		}
	}
	if result.Trials != 6 || result.Values["train.learning_rate"] != "0.05" {
		t.Errorf("got %+v", result)
	}

	r = toySearch(t, "train.optimizer=sgd", "tune.learning_rate=[1e9]")
	r.searchFails("every trial failed")
	r.set("tune.learning_rate=[0.05]").tune()
}

func TestPoorTrialsAreStopped(t *testing.T) {
	r := toySearch(t, "train.epochs=10", "train.rounds=5", "tune.learning_rate=[1e-7, 2e-7, 3e-7, 4e-7, 0.05, 0.06, 0.07]", "tune.search=random")
	r.tune()
	stopped := 0
	for i, state := range r.column("state") {
		if state == "stopped" && strings.HasSuffix(r.column("train.learning_rate")[i], "e-7") && r.column("progress")[i] < "0.81" {
			stopped++
		}
	}
	if stopped == 0 {
		t.Errorf("no poor trial was stopped:\n%s", r.read("trials.csv"))
	}
}

func TestASearchResumesAndContinues(t *testing.T) {
	settings := []string{"tune.learning_rate=1e-4..0.1", "tune.batch_size=16,32", "tune.trials=6"}
	whole, r := toySearch(t, settings...), toySearch(t, settings...).set("tune.trials=3")
	want := whole.tune()

	r.interruptAfter(2)
	for _, block := range r.glob("decoded/*/blocks/*.bin") {
		noError(t, os.Remove(block))
	}
	// In another place, since the process has the blocks in its cache.
	moved := filepath.Join(t.TempDir(), "moved")
	noError(t, os.Rename(r.Out, moved))
	r.Out = moved
	r.tune()
	r.said("Resuming after 2 trials")
	before := r.files()
	r.tune()
	if r.said("used its budget"); !reflect.DeepEqual(r.files(), before) {
		t.Errorf("a finished search was changed from\n%v\nto\n%v", before, r.files())
	}
	got := r.set("tune.trials=6").tune()
	if got.Trial != want.Trial || r.model() != whole.model() || !slices.Equal(r.column("quality"), whole.column("quality")) {
		t.Errorf("in parts:\n%s\nat once:\n%s", r.read("trials.csv"), whole.read("trials.csv"))
	}
}

func TestAnInterruptedTrialGoesOnFromItsCheckpoint(t *testing.T) {
	r := toySearch(t, "train.epochs=8", "tune.learning_rate=[0.02]", "platform.engine.rounds_per_job=4")
	// Only a verbose search shows its trials' epochs.
	until := func(line string) (seen bool, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		console := pipelines.Console{Verbose: true, Progress: onLine(func(text string) {
			if strings.HasPrefix(text, line) {
				cancel()
			}
		})}
		_, err = pipelines.Tune(ctx, pipelines.TuneParams{Job: r.Job, Out: r.Out, Console: console})
		return ctx.Err() != nil, err
	}
	for _, line := range []string{"epoch 3/", "Resuming after round"} {
		if seen, err := until(line); !seen || !errors.Is(err, context.Canceled) {
			t.Fatalf("waiting for %q: %v", line, err)
		}
	}
	if r.tune(); r.retrain().model() != r.model() {
		t.Error("the resumed trial ended in another model")
	}
}

func TestAFolderHoldsOneSearch(t *testing.T) {
	r := toySearch(t, "tune.learning_rate=0.01,0.02")
	second := &trial{t: t, TrainParams: r.TrainParams}
	_, err := r.search(t.Context(), func(string) { second.searchFails("is in use") })
	noError(t, err)
	notes := filepath.Join(r.Out, "trials", "0002", "notes.txt")
	noError(t, os.WriteFile(notes, nil, 0o600))

	before := r.files()
	for setting, want := range map[string]string{
		"tune.learning_rate=0.01,0.03": "values under tune have changed", "train.epochs=3": "train.epochs was 2 and is now 3",
		"tune.objective=time": "tune.objective", "platform.threads=1": "platform.threads", "data.path=" + toyFile(t, toyRows(300, 2)): "other data",
	} {
		(&trial{t: t, TrainParams: r.TrainParams}).set(setting).searchFails(want)
	}
	r.fails("belongs to no gradbeam run")
	if !reflect.DeepEqual(r.files(), before) {
		t.Error("a refused command changed the folder")
	}

	r.Overwrite = true
	model, table := r.model(), r.read("trials.csv")
	(&trial{t: t, TrainParams: r.TrainParams}).set("tune.optimizer=adam,sdg").searchFails(`"sdg"`)
	if r.model() != model || r.read("trials.csv") != table || !strings.Contains(r.read("tune.json"), "finished") {
		t.Error("a mistake in the new search cost the old one")
	}
	r.set("tune.learning_rate=[0.03]", "tune.sync=[average]").tune()
	r.said("set or vary train.workers")
	if left := r.glob("trials/0002/*"); !slices.Equal(left, []string{notes}) || len(r.column("trial")) != 1 {
		t.Errorf("the new search has %v", left)
	}
	run := toySearch(t).train()
	run.Overwrite = true
	run.searchFails("holds a training run")
}

func TestMistakesInASearchLeaveNothing(t *testing.T) {
	for settings, want := range map[string]string{
		"data.validation=none":                        "set data.validation",
		"tune.model.preset=mlp,cnn":                   "model.preset at cnn: preset cnn needs images",
		"tune.data.label=x,y":                         "cannot be tuned",
		"tune.floor=auc=0.5 train.metric=loss":        "one figure",
		"tune.floor=rmse=3":                           "must be one of accuracy",
		"platform.runner=sparc":                       "unknown runner",
		"tune.class_weights.maybe=1..5 tune.trials=1": `"maybe" is not a class`,
	} {
		r := toySearch(t, strings.Fields(settings)...)
		if r.searchFails(want); len(r.glob("*")) > 0 {
			t.Errorf("%s left %v", settings, r.glob("*"))
		}
	}
}

func TestASearchSaysWhenItsBestIsNoBetterThanGuessing(t *testing.T) {
	const remark = "The best model does not beat the baseline"
	r := toySearch(t, "tune.trials=1", "tune.batch_size=[8, 16]", "train.epochs=8")
	if r.tune(); strings.Contains(r.printed.String(), remark) {
		t.Errorf("a good model gave\n%s", &r.printed)
	}
	blind := toySearch(t, "tune.trials=1", "tune.batch_size=[8, 16]", "data.ignore=x,y,colour,day")
	blind.tune()
	blind.said(remark)
}

func TestFloorsAndTimeLimits(t *testing.T) {
	r := toySearch(t, "train.epochs=5", "train.rounds=1", "tune.learning_rate=[1e-6, 0.05]", "tune.floor=accuracy=0.8", "tune.early_stopping=false")
	if result := r.tune(); result.Values["train.learning_rate"] != "0.05" || result.Validation["accuracy"] < 0.8 {
		t.Errorf("got %+v", result)
	}
	r = toySearch(t, "tune.floor=1e-9", "tune.time=1ms")
	if r.searchFails("no trial reached the floor"); len(r.column("trial")) != 1 || r.model() == "" {
		t.Errorf("when the time was up at once, the trials were\n%s", r.read("trials.csv"))
	}
}

func TestASearchOnARemoteStore(t *testing.T) {
	waitsForTheStore(t)
	r := toySearch(t, "tune.learning_rate=0.01,0.05")
	r.Out = storetest.StartGCS(t).Root + "/tuned"
	model, err := storage.ReadFile(t.Context(), r.tune().Model)
	if err != nil || r.retrain().model() != string(model) || !slices.Equal(r.column("state"), []string{"finished", "finished"}) {
		t.Errorf("%v\n%s", err, &r.printed)
	}
}

var writeStoredSearch = flag.Bool("write-stored-search", false, "make testdata/tune-format-1, which is done once for each format")

// Every release must take up the searches that earlier ones left.
func TestOnlyANewSearchRefusesASettingWithNoEffect(t *testing.T) {
	toySearch(t, "data.image.height=8").searchFails("are for images")
	toySearch(t, "tune.data.image.height=8,16").searchFails("no trial can run")

	r := toySearch(t, "tune.learning_rate=log 0.001..0.1", "tune.workers=1,2", "tune.trials=3", "platform.trace=false", "data.image.height=8")
	noError(t, os.CopyFS(r.Out, os.DirFS("testdata/tune-format-1")))
	record := strings.ReplaceAll(r.read("tune.json"), `"label": "label",`, `"label": "label", "image": {"height": 8},`)
	noError(t, os.WriteFile(filepath.Join(r.Out, "tune.json"), []byte(record), 0o600))
	if r.tune(); len(r.column("state")) != 3 || r.column("state")[2] != "finished" {
		t.Errorf("the trials are\n%s", r.read("trials.csv"))
	}
}

func TestAStoredSearchGoesOn(t *testing.T) {
	const stored = "testdata/tune-format-1"
	r := toySearch(t, "tune.learning_rate=log 0.001..0.1", "tune.workers=1,2", "tune.trials=2", "platform.trace=false")
	if *writeStoredSearch {
		r.tune()
		source, _ := filepath.Glob(filepath.Join(r.Out, "..", "..", "*", "rows.csv"))
		noError(t, os.MkdirAll(stored, 0o755))
		for _, name := range []string{"tune.json", "model.onnx"} {
			noError(t, os.WriteFile(filepath.Join(stored, name), []byte(strings.ReplaceAll(r.read(name), source[0], "rows.csv")), 0o644))
		}
		return
	}
	noError(t, os.CopyFS(r.Out, os.DirFS(stored)))
	r.tune()
	earlier := r.column("quality")
	r.set("tune.trials=3").tune()
	if r.said("Resuming after 2 trials"); len(earlier) != 2 || !slices.Equal(r.column("quality")[:2], earlier) || r.column("state")[2] != "finished" {
		t.Errorf("the trials are\n%s", r.read("trials.csv"))
	}

	record := r.read("tune.json")
	for text, want := range map[string]string{
		strings.Replace(record, `"format": 1`, `"format": 2`, 1):                   "use a newer gradbeam",
		strings.Replace(record, `"train.workers": "1"`, `"train.workers": "7"`, 1): "is damaged",
		record[:len(record)/2]: "`Overwrite`",
		`{"mine": true}`:       "not written by gradbeam",
	} {
		noError(t, os.WriteFile(filepath.Join(r.Out, "tune.json"), []byte(text), 0o600))
		r.searchFails(want)
	}
}
