package predictor

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

func evaluated(t *testing.T, p *Predictor, b table.Batch, label string) metrics.Report {
	t.Helper()
	tally := p.NewTally()
	if err := p.CheckEvaluate(b.Record.Schema(), label); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Evaluate(tally, b, label); err != nil {
		t.Fatal(err)
	}
	return tally.Report()
}

func TestEvaluateAccountsForEveryRow(t *testing.T) {
	b := textBatch("x|y|truth", "2|no|yes", "-2|no|no", "1|no|no", "1|no|maybe", "1|no|").WithRejects(table.Reject{Reason: "the reader's"})
	p := linear(specOf("no", "yes"), 1)
	r := evaluated(t, p, b, "truth")
	got := fmt.Sprint(r.Rows, r.Rejects, *r.Accuracy, r.Confusion, r.UnseenLabels, r.FirstRejects)
	if want := `4 2 0.5 [[1 1] [0 1]] map[maybe:1] [column "truth": the label is missing the reader's]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if r := evaluated(t, p, b, ""); r.Rows != 5 || *r.Accuracy != 0.2 {
		t.Errorf("against the label of training:\n%s", r)
	}
	wantError(t, p.CheckEvaluate(b.Record.Schema(), "trut"), `did you mean "truth"`, "data.label")
	_, err := p.Evaluate(p.NewTally(), textBatch("x", "1"), "")
	wantError(t, err, `no label column "y"`)
}

func TestEvaluateUsesWeightsWhereTheDataHasThem(t *testing.T) {
	spec := specOf("no", "yes")
	spec.Weight = &features.Weight{Name: "w", Mean: 2}
	p := linear(spec, 1)
	if r := evaluated(t, p, textBatch("x|y|w", "1|yes|3", "1|no|1"), ""); !r.Weighted || *r.Accuracy != 0.75 {
		t.Errorf("with weights:\n%s", r)
	}
	if r := evaluated(t, p, textBatch("x|y", "1|yes", "1|no"), ""); r.Weighted || *r.Accuracy != 0.5 {
		t.Errorf("without weights:\n%s", r)
	}
}

func TestRegressionErrorsAreInTheLabelsUnits(t *testing.T) {
	r := evaluated(t, linear(specOf(), 1), textBatch("x|y", "1|5000000003", "-1|4999999991"), "")
	if *r.MAE != 4 || *r.RMSE != 5 || *r.R2 != 1-50.0/72 {
		t.Errorf("got\n%s", r)
	}
}

func TestScoreAgreesWithEvaluate(t *testing.T) {
	weighted := untrained(specOf("a", "b", "c"), "mlp")
	weighted = withClassWeights(weighted, 1, 2, 3)
	for p, b := range map[*Predictor]table.Batch{
		weighted:            textBatch("x|y", randomRows(manyRows+3)...),
		linear(specOf(), 1): textBatch("x|y", "1|5000000003", "-1|4999999991"),
	} {
		encoded, tally := must(p.Spec.Encode(b, features.Training)), p.NewTally()
		if err := p.Score(tally, encoded.Records, encoded.Targets, nil); err != nil {
			t.Fatal(err)
		}
		if got, want := tally.Report(), evaluated(t, p, b, ""); !reflect.DeepEqual(got, want) {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestDivergedWeightsGiveNaNFigures(t *testing.T) {
	nan := float32(math.NaN())
	for _, p := range []*Predictor{linear(specOf("1", "2"), nan), linear(specOf("1", "2", "3"), 0, nan), linear(specOf(), nan)} {
		r := evaluated(t, p, textBatch("x|y", "1|1"), "")
		if value, ok := r.Figure(metrics.Names(r.Task, len(p.Classes()))[0]); !ok || !math.IsNaN(value) {
			t.Errorf("got\n%s", r)
		}
	}
}
