package learners_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines"
)

// shop gives rows whose amount is known: 3 for two of the towns, 2 where the age is missing, and else a step in
// the age. spent is that with noise, big says whether it is over 2, and band is a class of three.
func shop(rows int, seed uint64) string {
	r, text := rand.New(rand.NewPCG(seed, 1)), []byte("town,age,noise,joined,w,spent,big,band\n")
	for range rows {
		town, age, spent := r.IntN(8), strconv.Itoa(r.IntN(60)), 0.3*r.NormFloat64()
		if r.IntN(6) == 0 {
			age, spent = "", spent+2
		} else if len(age) == 2 && age >= "30" {
			spent++
		}
		if town == 1 || town == 6 {
			spent += 3
		}
		text = fmt.Appendf(text, "t%d,%s,%.3f,2026-%02d-%02d,%d,%.3f,%t,b%d\n",
			town, age, r.Float64(), 1+r.IntN(12), 1+r.IntN(28), 1+r.IntN(3), spent, spent > 2, min(max(int(spent/1.5), 0), 2))
	}
	return string(text)
}

// jobOn takes settings as key=value.
func jobOn(t *testing.T, rows string, settings ...string) pipelines.TrainParams {
	t.Helper()
	p := pipelines.TrainParams{Out: filepath.Join(t.TempDir(), "run")}
	for _, setting := range append([]string{"data.path=" + write(t, rows)}, settings...) {
		key, value, _ := strings.Cut(setting, "=")
		must(0, p.Job.Set(key, value))
	}
	return p
}

// shopJob learns one of shop's labels.
func shopJob(t *testing.T, rows int, label string, settings ...string) pipelines.TrainParams {
	t.Helper()
	others := slices.DeleteFunc([]string{"spent", "big", "band"}, func(name string) bool { return name == label })
	return jobOn(t, shop(rows, 1), append([]string{"data.label=" + label, "data.ignore=" + strings.Join(others, ",")}, settings...)...)
}

func cellsOf(rows string) (names []string, cells map[string][]string) {
	lines, cells := strings.Split(strings.TrimSpace(rows), "\n"), map[string][]string{}
	names = strings.Split(lines[0], ",")
	for _, line := range lines[1:] {
		for i, cell := range strings.Split(line, ",") {
			cells[names[i]] = append(cells[names[i]], cell)
		}
	}
	return names, cells
}

// answer scores rows with a job's model, after training it unless that is done.
func answer(t *testing.T, p pipelines.TrainParams, rows string, o predictor.Options) predictor.Answers {
	t.Helper()
	names, cells := cellsOf(rows)
	var fields []arrow.Field
	var columns []arrow.Array
	for _, name := range names {
		b := array.NewStringBuilder(memory.DefaultAllocator)
		b.AppendValues(cells[name], nil)
		fields, columns = append(fields, arrow.Field{Name: name, Type: b.Type()}), append(columns, b.NewArray())
	}
	batch := table.NewBatch(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len())))
	return must(must(predictor.Open(t.Context(), must(pipelines.Train(t.Context(), p)).Model)).Answer(batch, o))
}

const shoppers = "town,age,noise,joined,w\nt0,10,0.5,2026-05-05,1\nt0,50,0.5,2026-05-05,1\nt0,,0.5,2026-05-05,1\nt6,10,0.5,2026-05-05,1\nnew,10,0.5,2026-05-05,1\n"

func near[T float32 | float64](got []T, tolerance T, want ...T) bool {
	return slices.EqualFunc(got, want, func(a, b T) bool { return max(a-b, b-a) <= tolerance })
}

func runOf(t *testing.T, p pipelines.TrainParams) runfolder.Run {
	t.Helper()
	return must(runfolder.Folder{Dir: p.Out}.ReadRun(t.Context()))
}

func TestTreesLearnSetsStepsAndGaps(t *testing.T) {
	t.Parallel()
	for _, settings := range [][]string{nil, {"model=forest", "model.trees=20", "model.depth=4"}, {"model=tree", "model.leaves=6"}} {
		p := shopJob(t, 1500, "spent", settings...)
		a := answer(t, p, shoppers, predictor.Options{Explain: 1})
		if !near(a.Values, 0.2, 0, 1, 2, 3, 0) || a.Reasons[3] != "town" || a.Reasons[2] != "age" || !near(a.Effects[3:4], 0.25, 2.25) {
			t.Errorf("%v: got %.2f for the reasons %v %.2f", settings, a.Values, a.Reasons, a.Effects)
		}
		if run := runOf(t, p); run.Outcome.Importance[0].Column != "town" || run.Outcome.Validation["rmse"] > 0.36 {
			t.Errorf("%v: got %+v", settings, run.Outcome)
		}
	}
}

func TestANetworksReasonsAddUpToItsAnswer(t *testing.T) {
	t.Parallel()
	a := answer(t, shopJob(t, 1000, "spent", "train.epochs=12"), shoppers, predictor.Options{Explain: 5})
	rest := slices.Clone(a.Values)
	for i, effect := range a.Effects {
		rest[i/5] -= float64(effect)
	}
	if a.Reasons[15] != "town" || a.Reasons[10] != "age" || slices.Max(rest)-slices.Min(rest) > 1e-4 {
		t.Errorf("the reasons %v leave %v", a.Reasons, rest)
	}
}

func TestAnyWorkersGiveOneModel(t *testing.T) {
	t.Parallel()
	// One chunk of clustering has 256 rows, so some of 17 workers have none.
	for name, settings := range map[string]string{
		"boosted classes": "data.label=band data.ignore=spent,big model.trees=4 data.weight=w train.class_weights=balanced",
		"boosted numbers": "data.label=spent data.ignore=big,band model.trees=6",
		"forest":          "data.label=big data.ignore=spent,band model=forest model.trees=5",
		"k-means":         "model.clusters=7 train.epochs=4 data.weight=w",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			modelWith := func(more string) []byte {
				return trained(t, jobOn(t, shop(900, 1), strings.Fields(settings+" "+more)...))
			}
			one := modelWith("")
			for _, more := range []string{"train.workers=3 train.rounds=2 data.block_mb=0.02", "train.workers=17"} {
				if !bytes.Equal(one, modelWith(more)) {
					t.Errorf("%s gives another model than one worker does", more)
				}
			}
		})
	}
}

func TestMoreTreesContinueARun(t *testing.T) {
	t.Parallel()
	p := shopJob(t, 500, "big", "model.trees=10", "train.class_weights=balanced")
	trained(t, p)
	must(0, p.Job.Set("model.trees", "20"))
	if !bytes.Equal(trained(t, p), trained(t, shopJob(t, 500, "big", "model.trees=20", "train.class_weights=balanced"))) {
		t.Error("the model differs from an unbroken run's")
	}
	must(0, errors.Join(p.Job.Set("model.trees", "null"), p.Job.Set("train.epochs", "30")))
	if _, err := pipelines.Train(t.Context(), p); !strings.Contains(fmt.Sprint(err), "trained in trees") {
		t.Errorf("more epochs gave %v", err)
	}
}

func TestTreesAreCarriedOnWithNewData(t *testing.T) {
	t.Parallel()
	first := shopJob(t, 500, "spent", "model.trees=10")
	before := answer(t, first, shoppers, predictor.Options{}).Values
	second := jobOn(t, shop(500, 2), "data.label=spent", "model="+first.Out, "model.trees=10")
	// Each tree takes a tenth of what is left, so ten leave a third.
	if after := answer(t, second, shoppers, predictor.Options{}).Values; !near([]float64{3 - before[3], 3 - after[3]}, 0.15, 0.55, 0.2) {
		t.Errorf("got %.2f, and then %.2f", before, after)
	}
}

func TestWeightsOfRowsCountAndThoseOfClassesLeaveProbabilitiesTrue(t *testing.T) {
	t.Parallel()
	rows := "x,w,y\n" + strings.Repeat("0,1,yes\n0,1,no\n0,3,no\n1,1,yes\n", 100)
	for _, preset := range []string{"boost", "tree"} {
		p := jobOn(t, rows, "data.label=y", "data.weight=w", "train.class_weights={yes: 5}", "data.validation=none", "model="+preset)
		if got := answer(t, p, "x\n0\n1\n", predictor.Options{}).Probability; !near(got, 0.02, 0.2, 1) {
			t.Errorf("%s: got %v", preset, got)
		}
	}
}

func TestTheDefaultFollowsTheKeys(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"train.seed=1": "boost", "train.learning_rate=0.3": "boost", "model.depth=2": "boost",
		"train.batch_size=64": "mlp", "model.hidden=8": "mlp", "train.sync=average": "mlp",
		"model=boost train.epochs=3": "`model.trees` says how long", "model=mlp model.leaves=4": "`model.leaves` does not apply",
		"model=forest train.learning_rate=1": "does not apply to the model forest", "model=gmm": "takes no `data.label`",
	} {
		p, said := shopJob(t, 100, "big", strings.Fields(settings)...), new(strings.Builder)
		p.DryRun, p.Console.Results = true, said
		if _, err := pipelines.Train(t.Context(), p); !strings.Contains(said.String(), "Model     "+want) && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s\n%s", settings, err, want, said)
		}
	}
}

// blobs has 300, 200 and 100 rows around (0, 0), (10, 0) and (0, 10).
func blobs() string {
	r, text := rand.New(rand.NewPCG(3, 4)), []byte("x,y\n")
	for i := range 600 {
		centre := [][2]float64{{0, 0}, {0, 0}, {0, 0}, {10, 0}, {10, 0}, {0, 10}}[i%6]
		text = fmt.Appendf(text, "%.3f,%.3f\n", centre[0]+r.NormFloat64(), centre[1]+r.NormFloat64())
	}
	return string(text)
}

func TestClustersAreFoundAndCounted(t *testing.T) {
	t.Parallel()
	for _, preset := range []string{"kmeans", "bisecting", "gmm"} {
		p := jobOn(t, blobs(), "model="+preset)
		a, found := answer(t, p, "x,y\n0,0\n10,0\n0,10\n", predictor.Options{}), runOf(t, p).Outcome.Found
		sure := near(a.Distances, 0.1, 0, 0, 0) || near(a.Probability, 1e-3, 1, 1, 1)
		if !slices.Equal(a.Classes, []int{0, 1, 2}) || !sure || len(found) != 4 || !strings.Contains(found[3], "16.7% of the rows: y is high, about ") {
			t.Errorf("%s: got %+v and %q", preset, a, found)
		}
		// The variances are 23.2 and 14.9, of which 1 each lies within the clusters.
		report := must(pipelines.Evaluate(t.Context(), pipelines.EvaluateParams{Job: jobOn(t, blobs()).Job, Model: p.Out}))
		if !near([]float64{*report.Inertia / 600 / (1/23.2 + 1/14.9)}, 0.1, 1) || *report.Silhouette < 0.8 {
			t.Errorf("%s: got\n%v", preset, report)
		}
	}
}

func TestClustersOfCloseNumbersAreToldApart(t *testing.T) {
	t.Parallel()
	p := jobOn(t, "latitude\n"+strings.Repeat("40.712\n40.712\n40.712\n40.736\n", 10), "model.clusters=2")
	trained(t, p)
	if found := runOf(t, p).Outcome.Found; !strings.HasSuffix(found[2], "latitude is high, about 40.736 (all rows: 40.718)") {
		t.Errorf("got %q", found)
	}
}

func TestONNXRuntimeRunsTreesAndClusters(t *testing.T) {
	t.Parallel()
	python := os.Getenv("GRADBEAM_PYTHON")
	if python == "" {
		t.Skip("set GRADBEAM_PYTHON to an interpreter that has onnx, onnxruntime and pillow")
	}
	rows := strings.NewReplacer("\nt2,", "\n,", "\nt3,", "\nnew,").Replace(shop(200, 2))
	_, cells := cellsOf(rows)
	jobs := []pipelines.TrainParams{
		shopJob(t, 800, "spent"), shopJob(t, 800, "big", "train.class_weights=balanced"), shopJob(t, 800, "band"),
		shopJob(t, 800, "spent", "model=forest"), shopJob(t, 800, "big", "model=forest"), shopJob(t, 800, "band", "model=tree"),
		jobOn(t, shop(800, 1), "model=kmeans", "model.clusters=5", "data.ignore=big"),
		jobOn(t, shop(800, 1), "model=gmm", "model.clusters=3", "data.ignore=big,band,town,age,w"),
	}
	arguments, ours := []string{"../../model/export/testdata/run.py"}, []predictor.Answers{}
	for _, p := range jobs {
		arguments, ours = append(arguments, p.Out), append(ours, answer(t, p, rows, predictor.Options{}))
		must(0, os.WriteFile(filepath.Join(p.Out, "cells.json"), must(json.Marshal(cells)), 0o600))
	}
	if output, err := exec.CommandContext(t.Context(), python, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for i, a := range ours {
		var theirs struct {
			Prediction            []any
			Probability, Distance []float32
		}
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(jobs[i].Out, "outputs.json"))), &theirs))
		for row, prediction := range theirs.Prediction {
			if a.Values != nil && math.Abs(prediction.(float64)-a.Values[row]) > 1e-5 || a.Values == nil && fmt.Sprint(prediction) != a.Labels[a.Classes[row]] {
				t.Fatalf("job %d predicts %v for row %d", i, prediction, row)
			}
		}
		if len(theirs.Prediction) != 200 || !near(theirs.Probability, 1e-5, a.Probability...) || !near(theirs.Distance, 1e-5, a.Distances...) {
			t.Errorf("job %d: got %v, want %v %v", i, theirs, a.Probability, a.Distances)
		}
	}
}
