package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCurvesOfTrueProbabilities(t *testing.T) {
	r, tally := rand.New(rand.NewPCG(1, 2)), NewClassification([]string{"no", "yes"})
	for range 30_000 {
		logit, class := 2*r.NormFloat64()-1, 0
		if r.Float64() < sigmoid(logit) {
			class = 1
		}
		tally.AddClass([]float32{float32(logit)}, 0, class, 1)
	}
	c, area, last := tally.Curves(), 0.0, Cut{}
	for _, cut := range c.Cuts {
		area, last = area+(cut.FalseAlarms-last.FalseAlarms)*(cut.Recall+last.Recall)/2, cut
	}
	if auc := *tally.Report().AUC; math.Abs(area-auc) > 1e-3 || last.Recall != 1 || len(c.Cuts) > 201 {
		t.Errorf("%d cuts have the area %v, want %v", len(c.Cuts), area, auc)
	}
	if len(c.Calibration) != 10 || slices.ContainsFunc(c.Calibration, func(p Pair) bool { return math.Abs(p.Predicted-p.Actual) > 0.025 }) {
		t.Errorf("the calibration is %.3v", c.Calibration)
	}
}

func TestSilhouetteAndInertia(t *testing.T) {
	a, b := NewClustering(3), NewClustering(3)
	a.AddMember(Member{0, []float32{0}}, 1, 1)
	a.AddMember(Member{1, []float32{10}}, 0, 1)
	b.AddMember(Member{0, []float32{2}}, 1, 3)
	a.Merge(b)
	// The lone member counts as 0.
	if r := a.Report(); *r.Inertia != 4 || math.Abs(*r.Silhouette-(0.8+0.75)/3) > 1e-12 || !slices.Equal(r.Sizes, []int64{2, 1, 0}) {
		t.Errorf("got\n%v", r)
	}
}
