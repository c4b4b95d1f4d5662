package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// A model's targets are its Spec's labels. Each takes some of a row's scores, which the model gives,
// and some of its truths, which the data gives. Both lie in the order of the labels.
//
// A plain Spec has one label with one truth and the usual loss. That truth goes beside the record.
// Any other Spec has all its truths at the end of the record, with NaN for those that a row lacks.

// Targets lists the labels.
func (s *Spec) Targets() []*Label {
	labels := append(make([]*Label, 0, 1+len(s.More)), &s.Label)
	for i := range s.More {
		labels = append(labels, &s.More[i])
	}
	return labels
}

// IsPlain reports whether the model gives one class or one number, by the usual loss, or else clusters.
func (s *Spec) IsPlain() bool {
	l := &s.Label
	return len(s.More) == 0 && l.Shape == nil && l.Loss == "" && l.Quantiles == nil && l.Task != Multilabel && l.Task != Unlabelled
}

// IsKept reports whether a network reads the columns as they are, and gives the labels in their own units.
func (s *Spec) IsKept() bool { return s.Label.Output != "" }

// WithTargets returns a Spec that has other labels.
func (s *Spec) WithTargets(labels ...Label) *Spec {
	t := s.with()
	t.Label, t.More = labels[0], labels[1:]
	return t
}

// Labelled lists the labels that are columns of the data.
func (s *Spec) Labelled() []*Label {
	return slices.DeleteFunc(s.Targets(), func(l *Label) bool { return l.Truths() == 0 })
}

// LabelNames names those columns.
func (s *Spec) LabelNames() (names []string) {
	for _, l := range s.Labelled() {
		names = append(names, l.Name)
	}
	return names
}

// Settings gives the values of data.label and data.task that ask for these labels.
func (s *Spec) Settings() (label, task string) {
	var tasks []string
	for _, l := range s.Labelled() {
		tasks = append(tasks, l.Task)
	}
	return strings.Join(s.LabelNames(), ","), cmp.Or(strings.Join(tasks, ","), s.Label.Task)
}

// Size is how many numbers or classes the label has in a row.
func (l *Label) Size() int { return sizeOf(l.Shape) }

func sizeOf(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

// Truths is how many a row has for the label.
func (l *Label) Truths() int {
	switch l.Task {
	case Cluster, Unlabelled:
		return 0
	case Multilabel:
		return len(l.Classes)
	}
	return l.Size()
}

// Scores is how many a model gives the label in each row.
func (l *Label) Scores() int {
	if l.Task == Multilabel {
		return len(l.Classes)
	}
	return l.Size() * l.ScoresEach()
}

// ScoresEach is how many scores go with each truth. A class has a logit for each, but one
// between two. A number has its estimate, unless the loss is that of quantiles, and then one for each of those.
func (l *Label) ScoresEach() int {
	switch {
	case l.Task == Regress:
		return bit(l.Loss != job.Quantile) + len(l.Quantiles)
	case l.Task == Classify && (len(l.Classes) > 2 || l.Loss == job.CrossEntropy):
		return len(l.Classes)
	}
	return 1
}

// Scores is how many a model gives for each row.
func (s *Spec) Scores() (n int) {
	for _, l := range s.Targets() {
		n += l.Scores()
	}
	return n
}

// Truths is how many a row has.
func (s *Spec) Truths() int {
	n := s.Label.Truths()
	for i := range s.More {
		n += s.More[i].Truths()
	}
	return n
}

// Value turns a regression's score for a quantile, or its truth, into the label's own units.
func (l *Label) Value(x float32) float64 {
	if l.Output != "" {
		return float64(x)
	}
	return l.Mean + float64(l.Scale*float64(x))
}

// scaled is the inverse of Value.
func (l *Label) scaled(x float64) float64 {
	if l.Output != "" {
		return x
	}
	return (x - l.Mean) / l.Scale
}

// Estimate turns a regression's first score into the label's own units.
func (l *Label) Estimate(score float32) float64 {
	if l.Loss == job.Poisson {
		return l.Rate() * math.Exp(float64(score))
	}
	return l.Value(score)
}

// Rate is what a score of 0 stands for under the Poisson loss.
func (l *Label) Rate() float64 {
	if l.Output != "" {
		return 1
	}
	return l.Mean
}

// Median is the place among the label's quantiles of the one nearest the middle.
func (l *Label) Median() int {
	nearest := slices.MinFunc(l.Quantiles, func(a, b float64) int { return cmp.Compare(math.Abs(a-0.5), math.Abs(b-0.5)) })
	return slices.Index(l.Quantiles, nearest)
}

// AppendTruths appends those of a record, as they are stored. first is the one that goes beside it.
func (s *Spec) AppendTruths(dst []float32, record []byte, first float32) []float32 {
	if s.IsPlain() {
		return append(dst, first)
	}
	for tail := record[s.layout().truths:]; len(tail) > 0; tail = tail[numberBytes:] {
		dst = append(dst, math.Float32frombits(order.Uint32(tail)))
	}
	return dst
}

// AppendLossTargets is AppendTruths in the units that [Spec.Loss] takes.
func (s *Spec) AppendLossTargets(dst []float32, record []byte, first float32) []float32 {
	at := len(dst)
	dst = s.AppendTruths(dst, record, first)
	for i := range 1 + len(s.More) {
		l := &s.Label
		if i > 0 {
			l = &s.More[i-1]
		}
		for j := at; l.Loss == job.Poisson && j < at+l.Truths(); j++ {
			dst[j] = float32(l.Value(dst[j]) / l.Rate())
		}
		if l.Task == Classify && dst[at] == unknownClass {
			dst[at] = notANumber
		}
		at += l.Truths()
	}
	return dst
}

var lossKinds = map[string]nn.LossKind{
	job.Squared: nn.Squared, job.Absolute: nn.Absolute, job.Huber: nn.Huber, job.Poisson: nn.Poisson,
}

// Loss gives what training minimises: the sum of the labels' losses.
func (s *Spec) Loss() (loss nn.Loss) {
	score, target := 0, 0
	for _, l := range s.Targets() {
		for _, term := range l.terms() {
			term.Score, term.Target = score+term.Score, target
			loss.Terms = append(loss.Terms, term)
		}
		score, target = score+l.Scores(), target+l.Truths()
	}
	return loss
}

func (l *Label) terms() (terms []nn.Term) {
	switch {
	case l.Task == Unlabelled && l.Loss == "":
		return nil
	case l.Task == Unlabelled:
		return []nn.Term{{Kind: nn.Given, Size: l.Size()}}
	case l.Task != Regress && l.ScoresEach() > 1:
		return []nn.Term{{Kind: nn.CrossEntropy, Size: l.Size(), Classes: len(l.Classes), ClassesLast: l.ClassesLast}}
	case l.Task != Regress:
		return []nn.Term{{Kind: nn.BinaryCrossEntropy, Size: l.Truths()}}
	case l.Loss != job.Quantile:
		terms = append(terms, nn.Term{Kind: lossKinds[cmp.Or(l.Loss, job.Squared)], Size: l.Size()})
	}
	weight := 1.0
	if l.Loss == job.Quantile {
		weight /= float64(len(l.Quantiles))
	}
	for _, q := range l.Quantiles {
		terms = append(terms, nn.Term{Kind: nn.Pinball, Score: len(terms), Size: 1, Quantile: q, Weight: weight})
	}
	return terms
}

// Guess gives the scores of a model that ignores the rows. Quantiles are those of a normal distribution.
func (s *Spec) Guess() (scores []float32) {
	for _, l := range s.Targets() {
		scores = append(scores, l.guess()...)
	}
	return scores
}

func (l *Label) guess() []float32 {
	scores := make([]float32, l.Scores())
	logarithm := func(x float64) float32 { return float32(math.Log(max(x, 1e-9))) }
	for i := range scores {
		quantile := i - bit(l.Loss != job.Quantile)
		switch {
		case l.Task == Multilabel:
			scores[i] = logarithm(l.Shares[i]) - logarithm(1-l.Shares[i])
		case l.Task == Regress && l.Quantiles != nil && quantile >= 0:
			scores[i] = float32(l.scaled(l.Mean + float64(l.Scale*math.Sqrt2*math.Erfinv(2*l.Quantiles[quantile]-1))))
		case l.Task == Regress && l.Loss == job.Poisson:
			scores[i] = logarithm(l.Mean / l.Rate())
		case l.Task == Regress:
			scores[i] = float32(l.scaled(l.Mean))
		case l.Shares == nil:
		case l.ScoresEach() == 1:
			scores[i] = logarithm(l.Shares[1]) - logarithm(l.Shares[0])
		default:
			scores[i] = logarithm(l.Shares[i%len(l.Shares)] * float64(len(l.Shares)))
		}
	}
	return scores
}

// WithLosses returns a Spec whose labels have the losses and quantiles that t asks for.
// Those of a kept network have been settled with its outputs.
func (s *Spec) WithLosses(t job.Train) (*Spec, error) {
	if s.IsKept() || t.Loss == "" && t.Quantiles == nil && s.IsPlain() {
		return s, nil
	}
	s = s.with()
	labels := s.Labelled()
	var names [][]string
	for _, l := range labels {
		names = append(names, []string{l.Name})
	}
	losses, err := t.Losses(names...)
	if err != nil {
		return nil, err
	}
	for i, l := range labels {
		if err := l.setLoss(losses[i], t.Quantiles); err != nil {
			return nil, err
		}
	}
	return s, s.checkQuantiles(t)
}

func (s *Spec) checkQuantiles(t job.Train) error {
	if t.Quantiles != nil && !slices.ContainsFunc(s.Targets(), func(l *Label) bool { return l.Quantiles != nil }) {
		return errors.New("`train.quantiles` needs a label that is one number (`data.task=regress` reads whole numbers as such)")
	}
	return nil
}

func (l *Label) setLoss(loss string, quantiles []float64) error {
	l.Loss, l.Quantiles = "", nil
	if l.Task == Regress && l.Shape == nil {
		l.Quantiles = quantiles
	}
	isBinary := l.Task == Multilabel || len(l.Classes) == 2
	switch {
	case loss == "", loss == job.Squared && l.Task == Regress, loss == job.CrossEntropy && l.Task == Classify, loss == job.Binary && isBinary:
		return nil
	case l.Task != Regress || loss == job.CrossEntropy || loss == job.Binary || loss == job.Quantile && l.Shape != nil:
		return fmt.Errorf("`train.loss` %s does not suit the label, which is read thus: %s", loss, l.describe())
	case loss == job.Poisson && l.Mean <= 0:
		return fmt.Errorf("`train.loss` poisson is for counts, and the mean of %q is %v", l.Name, l.Mean)
	case loss == job.Quantile:
		l.Quantiles = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(quantiles), 0.5))))
	}
	l.Loss = loss
	return nil
}

// valid reports whether scoring can follow the label.
func (l *Label) valid() bool {
	if len(l.Shape) > 6 || slices.ContainsFunc(l.Shape, func(n int) bool { return n < 1 || n > 1<<24 }) || l.Size() < 1 {
		return false
	}
	switch l.Task {
	case Classify:
		return len(l.Classes) >= 2
	case Multilabel:
		return len(l.Classes) > 0 && len(l.Shares) == len(l.Classes)
	case Regress:
		return l.Scale > 0 && l.ScoresEach() > 0 && (l.Quantiles == nil || l.Shape == nil)
	}
	return l.Task == Cluster || l.Task == Unlabelled
}
