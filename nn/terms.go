package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// The kinds of loss that only a [Term] can have.
const (
	// Absolute is |prediction - target|.
	Absolute LossKind = Squared + 1 + iota
	// Huber is half of Squared up to a miss of 1, and grows like Absolute from there.
	Huber
	// Poisson takes the log of a rate; the loss is rate - target × log rate.
	Poisson
	// Pinball is least at a quantile of the targets.
	Pinball
	// Given takes no target: the model has computed the loss itself.
	Given
)

// A Term is one summand of a [Loss]: the mean loss over some of an example's targets.
//
// An example's scores are its rows of all the model's outputs, flattened and joined.
// A target that is NaN is not known, and has no loss.
type Term struct {
	Kind LossKind
	// Score and Target are where its scores and its targets begin, and Size counts the targets.
	Score, Target, Size int
	// Classes is for CrossEntropy, whose scores are [Classes, Size] or, with ClassesLast, [Size, Classes].
	Classes     int
	ClassesLast bool
	Quantile    float64 // for Pinball
	Weight      float64 // 0 means 1
}

// Of returns the sum of the terms for one example. It adds share times their gradient to grad, unless that is nil.
func (l Loss) Of(scores, targets, grad []float32, share float64) (sum float64) {
	for _, t := range l.Terms {
		sum += t.of(scores, targets, grad, share, t.divisor(targets, 1))
	}
	return sum
}

// divisor is what an example's sum is divided by, given the targets of n examples. As in PyTorch,
// the mean over arrays of classes leaves out the places that have none.
func (t Term) divisor(targets []float32, n int) float64 {
	if t.Kind != CrossEntropy || t.Size == 1 {
		return float64(t.Size)
	}
	known := 0
	for row := range slices.Chunk(targets, len(targets)/n) {
		for _, class := range row[t.Target:][:t.Size] {
			if class >= 0 && class < float32(t.Classes) {
				known++
			}
		}
	}
	return float64(max(known, 1)) / float64(n)
}

func (t Term) of(scores, targets, grad []float32, share, divisor float64) (sum float64) {
	weight := cmp.Or(t.Weight, 1) * (1 / divisor)
	for i := range t.Size {
		var target float64
		if t.Kind != Given {
			target = float64(targets[t.Target+i])
		}
		switch {
		case math.IsNaN(target):
		case t.Kind == CrossEntropy:
			sum += float64(weight * t.crossEntropy(i, scores, int(target), grad, share*weight))
		default:
			loss, slope := t.at(float64(scores[t.Score+i]), target)
			sum += float64(weight * loss)
			if grad != nil {
				grad[t.Score+i] += float32(share * weight * slope)
			}
		}
	}
	return sum
}

// at returns the loss of one score, and its derivative.
func (t Term) at(z, target float64) (loss, slope float64) {
	miss := z - target
	switch t.Kind {
	case BinaryCrossEntropy:
		return max(z, 0) - float64(z*target) + math.Log1p(math.Exp(-math.Abs(z))), 1/(1+math.Exp(-z)) - target
	case Squared:
		return miss * miss, 2 * miss
	case Absolute:
		return math.Abs(miss), sign(miss)
	case Huber:
		slope = min(max(miss, -1), 1)
		return slope * (miss - slope/2), slope
	case Poisson:
		return math.Exp(z) - float64(target*z), math.Exp(z) - target
	case Pinball:
		slope = (sign(miss)+1)/2 - t.Quantile
		return slope * miss, slope
	}
	return z, 1
}

func sign(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(1, x)
}

// crossEntropy is for the i'th target. One that is no class has no loss.
func (t Term) crossEntropy(i int, scores []float32, class int, grad []float32, share float64) float64 {
	if class < 0 || class >= t.Classes {
		return 0
	}
	first, stride := t.Score+i, t.Size
	if t.ClassesLast {
		first, stride = t.Score+i*t.Classes, 1
	}
	top, total := scores[first], 0.0
	for c := range t.Classes {
		top = max(top, scores[first+c*stride])
	}
	for c := range t.Classes {
		total += math.Exp(float64(scores[first+c*stride] - top))
	}
	normaliser := float64(top) + math.Log(total)
	if grad != nil {
		for c := range t.Classes {
			grad[first+c*stride] += float32(share * math.Exp(float64(scores[first+c*stride])-normaliser))
		}
		grad[first+class*stride] -= float32(share)
	}
	return normaliser - float64(scores[first+class*stride])
}

// applyTerms is [Loss.apply] for n examples.
func (l Loss) applyTerms(scores []float32, ex Examples, n int, grad []float32) (sum float64, err error) {
	width, targets := len(scores)/n, len(ex.Targets)/n
	if err := l.checkTerms(width, targets); err != nil {
		return 0, err
	}
	clear(grad)
	for _, t := range l.Terms {
		divisor := t.divisor(ex.Targets, n)
		for i := range n {
			weight := float64(l.weightOf(ex, i))
			loss := t.of(scores[i*width:][:width], ex.Targets[i*targets:][:targets], grad[i*width:][:width], weight/float64(n), divisor)
			sum += float64(weight * loss)
		}
	}
	return sum, nil
}

// checkTerms compares the terms with the numbers of an example's scores and targets.
func (l Loss) checkTerms(width, targets int) error {
	for _, t := range l.Terms {
		fits := t.Size > 0 && t.Score >= 0 && t.Score+t.Size*max(t.Classes, 1) <= width
		if !fits || t.Kind != Given && (t.Target < 0 || t.Target+t.Size > targets) {
			return fmt.Errorf("the loss's term %+v does not fit an example's %d scores and %d targets", t, width, targets)
		}
	}
	return nil
}
