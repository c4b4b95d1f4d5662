package metrics

import (
	"math"
	"reflect"
	"testing"
)

func TestSeveralTargetsMergeAndReport(t *testing.T) {
	fresh := func() *Tally {
		return NewSeveral([]string{"tags", "a.b"}, []*Tally{NewTagging([]string{"x", "y"}), NewRegression().WithQuantiles([]float64{0.1, 0.9})})
	}
	whole, merged := fresh(), new(Tally)
	for _, row := range []struct {
		logits, tags []float32
		actual       float64
	}{{[]float32{1, -1}, []float32{1, 0}, 0}, {[]float32{1, 1}, []float32{0, 1}, 3}, {[]float32{-1, -1}, []float32{1, 0}, 1}, {[]float32{-1, 1}, []float32{0, 1}, -1}} {
		part := fresh()
		for _, tally := range []*Tally{whole, part} {
			tally.AddLoss(row.actual, 2, 1)
			tally.Target(0).AddTags(row.logits, row.tags, 1)
			tally.Target(1).AddValue(0, row.actual, 1)
			tally.Target(1).AddQuantiles([]float64{-1, 1}, row.actual, 1)
		}
		data, err := part.MarshalBinary()
		if err != nil || part.UnmarshalBinary(data) != nil {
			t.Fatal("a tally does not travel:", err)
		}
		merged.Merge(part)
	}
	report := merged.Report()
	if !reflect.DeepEqual(report, whole.Report()) {
		t.Errorf("merged:\n%v\nwhole:\n%v", report, whole.Report())
	}
	for name, want := range map[string]float64{
		"loss": 0.75, "tags.f1": 0.75, "tags.macro_f1": 0.75, "tags.accuracy": 0.5,
		"a.b.coverage": 0.75, "a.b.width": 2, "a.b.pinball": (0.2 + 2.2 + 0.2 + 0.2) / 8, "a.b.mae": 1.25,
	} {
		if got, ok := report.Figure(name); !ok || math.Abs(got-want) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if guess := merged.Baseline(nil, 0)["loss"]; guess != 2 || HigherIsBetter("a.b.pinball") || !HigherIsBetter("tags.f1") {
		t.Errorf("the baseline is %v, or a figure points the wrong way", guess)
	}
}
