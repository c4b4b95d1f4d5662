package metrics

import (
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

type tagging struct {
	Labels []string
	Tags   []classTotals
	// Exact is the weight of the rows whose every tag is right.
	All, Exact mass
	Loss       sketch.Sum
}

// NewTagging returns an empty tally for a model that gives each row any of these tags.
func NewTagging(tags []string) *Tally {
	return &Tally{totals: totals{Tagging: &tagging{Labels: slices.Clone(tags), Tags: make([]classTotals, len(tags))}}}
}

// AddTags counts a row with a logit for each tag, and a 1 for each that it has.
func (t *Tally) AddTags(logits, actual []float32, weight float32) {
	t.countRow(weight)
	if !Finite(logits) {
		t.totals.NonFinite++
		return
	}
	g, w, exact, loss := t.totals.Tagging, massOf(weight), true, 0.0
	for i := range logits {
		tag, has, given := &g.Tags[i], int(actual[i]), t.decide(logits[i])
		if has == 1 {
			tag.Rows, tag.Actual = tag.Rows+1, tag.Actual.plus(w)
		}
		if given == 1 {
			tag.Predicted = tag.Predicted.plus(w)
		}
		if has+given == 2 {
			tag.Correct = tag.Correct.plus(w)
		}
		exact, loss = exact && has == given, loss+crossEntropy(logits[i:i+1], has)
	}
	if g.All = g.All.plus(w); exact {
		g.Exact = g.Exact.plus(w)
	}
	g.Loss.AddProduct(float64(weight), loss/float64(len(logits)))
}

func (g *tagging) merge(h *tagging) {
	if g.Tags == nil {
		g.Labels, g.Tags = slices.Clone(h.Labels), make([]classTotals, len(h.Tags))
	}
	for i, tag := range h.Tags {
		g.Tags[i] = g.Tags[i].plus(tag)
	}
	g.All, g.Exact = g.All.plus(h.All), g.Exact.plus(h.Exact)
	g.Loss.Merge(&h.Loss)
}

func (g *tagging) fill(r *Report) {
	var all classTotals
	var sum, seen float64
	for i, tag := range g.Tags {
		all, r.Classes = all.plus(tag), append(r.Classes, tag.figures(g.Labels[i]))
		if tag.Actual.plus(tag.Predicted) != (mass{}) {
			sum, seen = sum+r.Classes[i].F1, seen+1
		}
	}
	r.F1, r.MacroF1 = figure(2*all.Correct.float()/all.Actual.plus(all.Predicted).float()), figure(sum/seen)
	r.Accuracy, r.Loss = figure(g.Exact.float()/g.All.float()), figure(g.Loss.Float64()/g.All.float())
}
