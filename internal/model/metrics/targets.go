package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// several holds a model's whole loss, and a tally for each of its targets.
type several struct {
	Loss, Weight sketch.Sum
	// Guess is the loss of a guess that ignores the rows, if Guessed.
	Guess   sketch.Sum
	Guessed bool
	Names   []string
	Tallies []*Tally
}

// A Target holds the figures of one of a model's several labels. Its Rows count the values that were known.
type Target struct {
	Name string `json:"name"`
	Report
}

// NewSeveral returns an empty tally for a model whose targets have these tallies, to which the caller adds.
func NewSeveral(names []string, tallies []*Tally) *Tally {
	return &Tally{totals: totals{Several: &several{Names: names, Tallies: tallies}}}
}

// Target gives the tally of the i'th.
func (t *Tally) Target(i int) *Tally {
	target := t.totals.Several.Tallies[i]
	target.threshold = t.threshold
	return target
}

// AddLoss counts a row of such a model, with the loss of a guess, or NaN if there is none to make.
func (t *Tally) AddLoss(loss, guess float64, weight float32) {
	t.countRow(weight)
	s := t.totals.Several
	if !finite(loss * float64(weight)) {
		t.totals.NonFinite++
		return
	}
	s.Loss.AddProduct(float64(weight), loss)
	s.Weight.Add(float64(weight))
	if finite(guess) {
		s.Guess.AddProduct(float64(weight), guess)
		s.Guessed = true
	}
}

func (s *several) merge(u *several) {
	s.Loss.Merge(&u.Loss)
	s.Weight.Merge(&u.Weight)
	s.Guess.Merge(&u.Guess)
	s.Names, s.Guessed = slices.Clone(u.Names), s.Guessed || u.Guessed
	for i, tally := range u.Tallies {
		if i == len(s.Tallies) {
			s.Tallies = append(s.Tallies, new(Tally))
		}
		s.Tallies[i].Merge(tally)
	}
}

// fill gives a lone target's figures as the model's own.
func (s *several) fill(r *Report) {
	if len(s.Tallies) == 1 {
		r.Task = s.Tallies[0].task()
		s.Tallies[0].fill(r)
	}
	for i := 0; len(s.Tallies) > 1 && i < len(s.Tallies); i++ {
		r.Targets = append(r.Targets, Target{s.Names[i], s.Tallies[i].Report()})
	}
	r.Loss = figure(quotient(s.Loss.Rat(), s.Weight.Rat()))
}

// lone gives the tally of a model's only target.
func (t *Tally) lone() *Tally {
	if s := t.totals.Several; s != nil && len(s.Tallies) == 1 {
		return s.Tallies[0]
	}
	return t
}

// Names lists the figures that the tally's report can have.
func (t *Tally) Names() []string {
	r := t.Report()
	if t.totals.Several != nil {
		r.Loss = cmp.Or(r.Loss, new(0.0))
	}
	return r.Names()
}

// Names lists the report's figures. Those of several targets have a target's name and a dot in front.
func (r Report) Names() []string {
	names := r.ownNames()
	for _, target := range r.Targets {
		for _, name := range target.Names() {
			names = append(names, target.Name+"."+name)
		}
	}
	return names
}

func (r Report) ownNames() []string {
	names := Names(r.Task, len(r.Classes))
	if r.Task == anomaly && r.AUC != nil {
		names = append(names, "auc", "pr_auc")
	}
	if len(r.Quantiles) > 0 {
		names = append(names, "pinball")
	}
	if len(r.Quantiles) > 1 {
		names = append(names, "coverage", "width")
	}
	if r.Loss != nil && !slices.Contains(names, "loss") {
		names = append(names, "loss")
	}
	return names
}

// unqualified leaves out the name of a figure's target.
func unqualified(name string) string { return name[strings.LastIndex(name, ".")+1:] }
