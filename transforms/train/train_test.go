package train_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	"github.com/gradbeam/gradbeam/testing/pipetest"
	"github.com/gradbeam/gradbeam/transforms/infer"
	"github.com/gradbeam/gradbeam/transforms/train"
)

func TestMain(m *testing.M) { pipetest.Main(m) }

func init() { register.Function3x0(pricedWell) }

type House struct {
	Area  float64
	Town  string
	Price float64
}

func houses(n int, seed uint64) []House {
	r, all := rand.New(rand.NewPCG(seed, 0)), make([]House, n)
	for i := range all {
		area, town := 40+100*r.Float64(), r.IntN(2)
		all[i] = House{area, []string{"north", "south"}[town], 5000*area + 2e5*float64(town)}
	}
	return all
}

func pricedWell(h House, p infer.Prediction, emit func(House)) {
	if math.Abs(p.Value-h.Price) < 1e4 {
		emit(h)
	}
}

// pricing trains on rows and asserts that 20 other houses get their prices.
func pricing(rows []House, dir string, opts ...train.Option) *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	opts = append([]train.Option{
		train.Label("Price"), train.Model("linear"), train.Epochs(20), train.Rounds(2),
		train.Set("train.learning_rate", "0.05"), train.WorkDir(dir),
	}, opts...)
	model := train.Fit(s, beam.CreateList(s, rows), opts...)
	scored := infer.Predict(s, model, beam.CreateList(s, houses(20, 9))).Rows
	passert.Count(s, beam.ParDo(s, pricedWell, scored), "good prices", 20)
	return p
}

func modelIn(t *testing.T, dir string) []byte {
	t.Helper()
	model, err := os.ReadFile(filepath.Join(dir, "model.onnx"))
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestFitGivesOneModelOnOurRunnerAndBeamsOwn(t *testing.T) {
	rows, ours, stock := houses(300, 1), t.TempDir(), t.TempDir()
	ptest.RunAndValidate(t, pricing(rows, ours))
	if spans, err := os.ReadFile(filepath.Join(ours, "trace", "spans.jsonl")); err != nil || bytes.Count(spans, []byte(`"stage":"train"`)) != 3 {
		t.Errorf("two rounds and their validation left the spans %s, %v", spans, err)
	}
	slices.Reverse(rows)
	if err := beamx.Run(t.Context(), pricing(rows, stock)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(modelIn(t, ours), modelIn(t, stock)) {
		t.Error("the runner or the order of the rows changes the model")
	}
}

func TestFitWithWorkersThatTalkDirectly(t *testing.T) {
	rows, ours, stock := houses(300, 1), t.TempDir(), t.TempDir()
	together := []train.Option{
		train.Workers(3), train.Set("train.batch_size", "10"), train.Set("train.sync", "allreduce"), train.Set("platform.peers.fallback", "fail"),
	}
	ptest.RunAndValidate(t, pricing(rows, ours, together...))
	if err := beamx.Run(t.Context(), pricing(rows, stock, together...)); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(stock, "peers")); err == nil || !bytes.Equal(modelIn(t, ours), modelIn(t, stock)) {
		t.Error("the runner changes the model, or the workers' key outlasts the run")
	}
}

func TestFitAgainInTheSameFolder(t *testing.T) {
	dir := t.TempDir()
	ptest.RunAndValidate(t, pricing(houses(300, 1), dir))
	first := modelIn(t, dir)
	if err := os.RemoveAll(filepath.Join(dir, "checkpoints", "round-000002")); err != nil {
		t.Fatal(err)
	}
	ptest.RunAndValidate(t, pricing(houses(300, 1), dir))
	if err := ptest.Run(pricing(houses(300, 2), dir)); err == nil || !strings.Contains(err.Error(), "train.Overwrite()") {
		t.Errorf("other rows gave %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "blocks", "*")); !bytes.Equal(first, modelIn(t, dir)) || left != nil {
		t.Errorf("the finished run changed, or has %v", left)
	}
	ptest.RunAndValidate(t, pricing(houses(300, 2), dir, train.Overwrite(), train.Workers(2), train.Rounds(8)))
	if bytes.Equal(first, modelIn(t, dir)) {
		t.Error("Overwrite kept the model")
	}
}

func TestValidateOn(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	dir := t.TempDir()
	train.Fit(s, beam.CreateList(s, houses(50, 1)), train.Label("Price"), train.Rounds(1), train.WorkDir(dir),
		train.ValidateOn(beam.CreateList(s, houses(17, 2))))
	ptest.RunAndValidate(t, p)
	run, err := os.ReadFile(filepath.Join(dir, "run.json"))
	if err != nil || !strings.Contains(string(run), `"training": 50`) || !strings.Contains(string(run), `"validation": 17`) {
		t.Errorf("got %s (%v)", run, err)
	}
}

func TestAWrongLabelFailsThePipeline(t *testing.T) {
	if err := ptest.Run(pricing(houses(30, 1), t.TempDir(), train.Label("Prise"))); err == nil || !strings.Contains(err.Error(), `did you mean "Price"?`) {
		t.Errorf("got %v", err)
	}
}

func TestNoRowsFailThePipeline(t *testing.T) {
	if err := ptest.Run(pricing(nil, t.TempDir())); err == nil || !strings.Contains(err.Error(), "was given no rows") {
		t.Errorf("got %v", err)
	}
}

func TestWrongOptionsPanicAtTheCallersLine(t *testing.T) {
	for want, option := range map[string]train.Option{
		"train.WorkDir is needed": train.WorkDir(""),
		`did you mean "epochs"?`:  train.Set("train.epoch", "1"),
		"cannot be negative":      train.Workers(-1),
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) || !strings.Contains(got, "train_test.go") {
					t.Errorf("got %s, want %s", got, want)
				}
			}()
			_, s := beam.NewPipelineWithRoot()
			train.Fit(s, beam.CreateList(s, houses(1, 1)), train.WorkDir(t.TempDir()), option)
		}()
	}
}
