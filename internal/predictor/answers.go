package predictor

import (
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/features"
	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

// Options shape the output of prediction. They are plain data.
type Options struct {
	// Keep names the input columns to pass on, in order. Nil passes on all.
	Keep []string
	// AllProbabilities adds the probability of every class.
	AllProbabilities bool
	// Threshold is the least probability at which the positive one of two
	// classes is predicted. Nil means 0.5.
	Threshold *float64
}

// Check reports an option that is wrong whatever the model.
func (o Options) Check() error {
	if t := o.Threshold; t != nil && !(*t >= 0 && *t <= 1) {
		return fmt.Errorf("the threshold is %v, but must be a probability from 0 to 1", *t)
	}
	return nil
}

func (p *Predictor) checkOptions(o Options) error {
	classes := len(p.Classes())
	switch {
	case p.Spec == nil && (o.Threshold != nil || o.AllProbabilities):
		return errors.New("this model was not trained by gradbeam, so its classes are unknown (leave out the threshold and the probabilities)")
	case classes == 0 && (o.Threshold != nil || o.AllProbabilities):
		return fmt.Errorf("this model is a regression on %q and has no probabilities (leave out the threshold and the probabilities)", p.Spec.Label.Name)
	case classes > 2 && o.Threshold != nil:
		return fmt.Errorf("a threshold needs two classes, and this model has %d (leave it out)", classes)
	}
	return o.Check()
}

// Answers are a model's results for one batch. The slices that suit the model
// run parallel to Rows.
type Answers struct {
	Rows    []int          // the batch's rows that were scored, in order
	Rejects []table.Reject // one for each of its other rows
	Notices metrics.Notices

	Classes       []int     // indices into [Predictor.Classes]
	Probability   []float32 // of the positive class of two, else of the predicted one
	Probabilities []float32 // with AllProbabilities: one a class for each row
	Values        []float64 // a regression's, in the label's units
	Outputs       []Output  // a foreign model's
}

const notFinite = "the model gave NaN or infinity for this row"

// Answer scores the rows of b.
func (p *Predictor) Answer(b table.Batch, o Options) (Answers, error) {
	if err := p.checkOptions(o); err != nil {
		return Answers{}, err
	}
	if p.Spec == nil {
		return p.foreign.answer(b, o.Keep)
	}
	encoded, err := p.Spec.Encode(b, features.Predicting)
	if err != nil {
		return Answers{}, err
	}
	a := Answers{Rejects: encoded.Rejects, Notices: noticesOf(encoded)}
	probabilities := make([]float32, len(p.Classes()))
	err = p.forward(p.split(encoded.Records), func(i int, logits []float32) {
		if !metrics.Finite(logits) {
			a.Rejects = append(a.Rejects, b.Reject(encoded.Rows[i], notFinite))
			return
		}
		a.Rows = append(a.Rows, encoded.Rows[i])
		if len(probabilities) == 0 {
			a.Values = append(a.Values, p.unscale(logits[0]))
		} else {
			a.addClass(logits, probabilities, o)
		}
	})
	return a, err
}

// addClass appends a classifier's answer, using probabilities as scratch space.
func (a *Answers) addClass(logits, probabilities []float32, o Options) {
	threshold := defaultThreshold
	if o.Threshold != nil {
		threshold = *o.Threshold
	}
	class := decide(logits, threshold)
	a.Classes = append(a.Classes, class)
	if len(logits) > 1 || o.AllProbabilities {
		softmax(probabilities, logits)
	}
	if len(logits) > 1 {
		a.Probability = append(a.Probability, probabilities[class])
	} else {
		a.Probability = append(a.Probability, sigmoid(logits[0]))
	}
	if o.AllProbabilities {
		a.Probabilities = append(a.Probabilities, probabilities...)
	}
}

func noticesOf(e features.Encoded) metrics.Notices {
	var n metrics.Notices
	n.Merge(metrics.Notices{UnseenCategories: e.Unseen, UnparsedCells: e.Unparsed})
	return n
}
