package predictor

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
)

// TallyFor returns an empty tally for a model with these features, which finds no clusters.
func TallyFor(spec *features.Spec) *metrics.Tally {
	if spec.IsPlain() {
		return tallyOf(&spec.Label)
	}
	var names []string
	var tallies []*metrics.Tally
	for _, l := range slices.DeleteFunc(spec.Targets(), hasNoFigures) {
		names, tallies = append(names, l.Name), append(tallies, tallyOf(l))
	}
	return metrics.NewSeveral(names, tallies)
}

// FigureNames lists the figures of a model with these features.
func FigureNames(spec *features.Spec) []string {
	if spec.Label.Task == features.Cluster {
		return metrics.Names(features.Cluster, 0)
	}
	return TallyFor(spec).Names()
}

func hasNoFigures(l *features.Label) bool { return l.Task == features.Unlabelled && !isAnomalyScore(l) }

// isAnomalyScore is for an autoencoder's loss, which is each row's own.
func isAnomalyScore(l *features.Label) bool {
	return l.Task == features.Unlabelled && l.Loss != "" && l.Output == ""
}

func tallyOf(l *features.Label) *metrics.Tally {
	switch l.Task {
	case features.Classify:
		return metrics.NewClassification(l.Classes)
	case features.Multilabel:
		return metrics.NewTagging(l.Classes)
	case features.Unlabelled:
		return metrics.NewAnomalies()
	}
	return metrics.NewRegression().WithQuantiles(l.Quantiles)
}

// Counter returns what adds a row whose scores are known to t, which came from NewTally.
// Its target is as in [features.Encoded]. It serves one goroutine.
func (p *Predictor) Counter(t *metrics.Tally) func(scores []float32, record []byte, target, weight float32) {
	spec := p.Spec
	if spec.IsPlain() {
		return func(scores []float32, _ []byte, target, weight float32) {
			if len(spec.Label.Classes) > 0 {
				t.AddClass(scores, decide(scores), int(target), weight)
			} else {
				t.AddValue(spec.Label.Value(scores[0]), spec.Label.Value(target), weight)
			}
		}
	}
	labels, loss, guess := spec.Targets(), spec.Loss(), spec.Guess()
	guesses := !slices.ContainsFunc(labels, func(l *features.Label) bool { return l.Task == features.Unlabelled && l.Loss != "" })
	var truths []float32
	var c targetCounter
	return func(scores []float32, record []byte, target, weight float32) {
		truths = spec.AppendLossTargets(truths[:0], record, target)
		own, guessed := loss.Of(scores, truths, nil, 0), math.NaN()
		if guesses {
			guessed = loss.Of(guess, truths, nil, 0)
		}
		if !metrics.Finite(scores) {
			t.AddLoss(math.NaN(), guessed, weight)
			return
		}
		t.AddLoss(own, guessed, weight)
		truths = spec.AppendTruths(truths[:0], record, target)
		rest, counted := truths, 0
		for _, l := range labels {
			if !hasNoFigures(l) {
				c.count(t.Target(counted), l, scores[:l.Scores()], rest[:l.Truths()], weight)
				counted++
			}
			scores, rest = scores[l.Scores():], rest[l.Truths():]
		}
	}
}

// A targetCounter has the memory for counting one target of a row.
type targetCounter struct {
	logits    []float32
	quantiles []float64
}

func (c *targetCounter) count(t *metrics.Tally, l *features.Label, scores, truths []float32, weight float32) {
	switch {
	case l.Task == features.Unlabelled:
		t.AddScore(scores[0], weight)
		return
	case l.Task == features.Multilabel && !isUnknown(truths[0]):
		t.AddTags(scores, truths, weight)
		return
	}
	for place, truth := range truths {
		switch {
		case isUnknown(truth):
		case l.Task == features.Classify:
			c.logits = logitsAt(c.logits, l, scores, place)
			t.AddClass(c.logits, decide(c.logits), int(math.Round(float64(truth))), weight)
		case l.Quantiles == nil:
			t.AddValue(l.Estimate(scores[place]), l.Value(truth), weight)
		default:
			var value float64
			value, c.quantiles = estimate(l, scores, c.quantiles[:0])
			t.AddValue(value, l.Value(truth), weight)
			t.AddQuantiles(c.quantiles, l.Value(truth), weight)
		}
	}
}
