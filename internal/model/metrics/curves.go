package metrics

import (
	"maps"
	"math"
	"slices"
)

// Curves says how a model of two classes does at every threshold, and how well its probabilities come true.
type Curves struct {
	// Cuts go from the highest threshold down.
	Cuts []Cut `json:"cuts"`
	// Calibration has, for each tenth of the rows by probability, the mean one and the share that is positive.
	Calibration []Pair `json:"calibration"`
}

// A Cut is the result of predicting the positive class from a threshold up.
type Cut struct {
	Threshold   float64 `json:"threshold"`
	Recall      float64 `json:"recall"`
	FalseAlarms float64 `json:"false_alarms"` // as a share of the negative rows
	Precision   float64 `json:"precision"`
}

// Curves gives nil unless there are rows of both of two classes.
func (t *Tally) Curves() *Curves {
	const cutEvery, groups = 0.01, 10
	if t = t.lone(); t.totals.Classification == nil {
		return nil
	}
	r := &t.totals.Classification.Ranking
	var all bin
	for _, b := range r.Bins {
		all = bin{all.Negative.plus(b.Negative), all.Positive.plus(b.Positive)}
	}
	allPositives, allNegatives := all.Positive.float(), all.Negative.float()
	if allPositives == 0 || allNegatives == 0 {
		return nil
	}
	c, keys := new(Curves), slices.Sorted(maps.Keys(r.Bins))
	var positives, negatives, groupWeight float64
	var last Cut
	var group Pair
	for i, key := range slices.Backward(keys) {
		p, n, probability := r.Bins[key].Positive.float(), r.Bins[key].Negative.float(), sigmoid(r.logitOf(key))
		positives, negatives = positives+p, negatives+n
		cut := Cut{probability, positives / allPositives, negatives / allNegatives, positives / (positives + negatives)}
		if cut.Recall-last.Recall+cut.FalseAlarms-last.FalseAlarms >= cutEvery || i == 0 {
			c.Cuts, last = append(c.Cuts, cut), cut
		}
		group, groupWeight = Pair{group.Predicted + probability*(p+n), group.Actual + p}, groupWeight+p+n
		if (positives+negatives)*groups >= float64(len(c.Calibration)+1)*(allPositives+allNegatives) || i == 0 && groupWeight > 0 {
			c.Calibration = append(c.Calibration, Pair{group.Predicted / groupWeight, group.Actual / groupWeight})
			group, groupWeight = Pair{}, 0
		}
	}
	c.Calibration = slices.DeleteFunc(c.Calibration, func(p Pair) bool { return !finite(p.Actual) })
	return c
}

// logitOf gives the middle of a bin.
func (r *ranking) logitOf(key uint32) float64 {
	const zero = 1 << 31
	middle := key<<r.Shift | 1<<r.Shift/2
	if middle < zero {
		return -float64(math.Float32frombits(zero - middle))
	}
	return float64(math.Float32frombits(middle - zero))
}
