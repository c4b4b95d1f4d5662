package metrics

import (
	"math"
	"math/big"
	"slices"
)

// Baseline gives the figures, on the tally's rows, of a guess that ignores them:
// the classes' shares in training, or else the mean label there.
func (t *Tally) Baseline(shares []float64, mean float64) map[string]float64 {
	figures := map[string]float64{}
	if s := t.totals.Several; s != nil && !s.Guessed {
		return nil
	} else if s != nil {
		figures["loss"] = quotient(s.Guess.Rat(), s.Weight.Rat())
	}
	if r := t.totals.Regression; r != nil {
		// Σw(y-m)² = Σwy² - m(2Σwy - mΣw)
		m := new(big.Rat).SetFloat64(mean)
		cross := new(big.Rat).Add(r.Label.Rat(), r.Label.Rat())
		cross.Sub(cross, new(big.Rat).Mul(m, r.Weight.Rat())).Mul(cross, m)
		figures["rmse"] = math.Sqrt(max(quotient(cross.Sub(r.SquaredLabel.Rat(), cross), r.Weight.Rat()), 0))
	}
	if c := t.totals.Classification; c != nil {
		var known, all, loss float64
		for i, class := range c.Classes {
			known += class.Actual.float()
			all += class.Predicted.float()
			loss -= class.Actual.float() * math.Log(max(shares[i], 1e-9))
		}
		commonest := slices.Index(shares, slices.Max(shares))
		figures["loss"], figures["accuracy"] = loss/known, c.Classes[commonest].Actual.float()/all
	}
	for _, figure := range figures {
		if !finite(figure) {
			return nil
		}
	}
	return figures
}

// Beats reports whether a model's figures on so many rows are better than the
// baseline's by more than luck gives the best of many epochs. It goes by the
// loss or the RMSE, and by the metric that chose the weights if that is a score.
func Beats(figures, baseline map[string]float64, metric string, rows int64) bool {
	const (
		leastEvidence   = 2    // the log of the ratio of the rows' likelihoods
		plainGain       = 0.25 // of the loss, which needs no more rows to show
		leastDeviations = 2.5
	)
	n := float64(rows)
	if guess, ok := baseline["rmse"]; ok {
		return math.Log(guess/figures["rmse"]) > min(leastEvidence/n, plainGain)
	}
	guess := baseline["accuracy"]
	deviation := math.Sqrt(guess * (1 - guess) / n)
	switch {
	case baseline["loss"]-figures["loss"] > min(leastEvidence/n, plainGain*math.Abs(baseline["loss"])):
		return true
	case guess == 0:
	case metric == "accuracy":
		return figures["accuracy"] > guess+leastDeviations*deviation
	case metric == "auc" || metric == "pr_auc":
		// By chance it has a variance of 1/(12·n·p·(1-p)).
		return figures["auc"] > 0.5+leastDeviations/(math.Sqrt(12)*n*deviation)
	}
	return false
}
