package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// evaluationHead gives classes with all their probabilities, or else one number a row.
func (p *Predictor) evaluationHead(o Options) (head, error) {
	h, err := p.headFor(o)
	hasClasses := func(out Output) bool { return out.dtype == nn.Float32 && !out.varies && out.width > 1 }
	switch embeds := len(h.tensors) > 0 && h.tensors[0].Name == Embedding; {
	case err != nil:
		return h, err
	case h.windows:
		return h, errWindows
	case h.labels != nil, !embeds && !p.foreign.card.Regression && slices.ContainsFunc(h.tensors, hasClasses):
		o.AllProbabilities = true
		return p.headFor(o)
	case h.entities, len(h.tensors) > 0 && (h.tensors[0].varies || h.tensors[0].width != 1):
		return h, errors.New("the model's answer is neither a class nor a number, so it cannot be evaluated (predict can run it)")
	}
	return h, nil
}

// ForeignClasses gives the classes by which a foreign model is evaluated, or nil if it gives a number.
func (p *Predictor) ForeignClasses() []string {
	h, _ := p.evaluationHead(Options{})
	return h.labels
}

func (p *Predictor) newForeignTally() *metrics.Tally {
	if classes := p.ForeignClasses(); classes != nil {
		return metrics.NewClassification(Distinct(classes))
	}
	return metrics.NewRegression()
}

// EvaluationOptions keeps a foreign model from being fed its label, which is in the column "label" unless one is named.
func EvaluationOptions(label string, inputs []string) Options {
	return Options{Keep: []string{cmp.Or(label, "label")}, Inputs: inputs}
}

func labelIn(schema *arrow.Schema, o Options) (int, error) {
	at, ok := table.FindColumn(schema, o.Keep[0])
	if !ok {
		return 0, fmt.Errorf("the data has no label column %q%s; name the column of true labels with `data.label`, or eval.Label in a pipeline",
			o.Keep[0], suggest.Hint(o.Keep[0], features.ColumnNames(schema)))
	}
	return at, nil
}

func (p *Predictor) checkForeignEvaluation(schema *arrow.Schema, o Options) error {
	if _, err := p.evaluationHead(o); err != nil {
		return err
	}
	if _, err := labelIn(schema, o); err != nil {
		return err
	}
	_, err := p.foreign.bind(schema, o)
	return err
}

func (p *Predictor) evaluateForeign(t *metrics.Tally, b table.Batch, o Options) ([]table.Reject, error) {
	h, err := p.evaluationHead(o)
	if err != nil {
		return nil, err
	}
	at, err := labelIn(b.Record.Schema(), o)
	if err != nil {
		return nil, err
	}
	truth := features.ReadLabels(b, at, h.labels, p.foreign.spellings)
	a, err := p.answer(b.Keep(truth.Rows), h)
	if err != nil {
		return nil, err
	}
	unseen := map[string]int64{}
	for i, row := range a.Rows {
		switch classes := len(h.labels); {
		case classes > 0:
			if truth.Classes[row] < 0 {
				unseen[truth.Texts[row]]++
			}
			t.AddClass(logitsOf(a.Probabilities[i*classes:][:classes]), a.Classes[i], truth.Classes[row], 1)
		case a.Outputs != nil:
			t.AddValue(a.Outputs[0].Row(i)[0], truth.Values[row], 1)
		default:
			t.AddValue(a.Values[i], truth.Values[row], 1)
		}
	}
	rejects := slices.Concat(truth.Rejects, a.Rejects)
	addRejects(t, rejects)
	t.AddUnseenLabels(unseen)
	t.AddNotices(a.Notices)
	return slices.Concat(b.Rejects, rejects), nil
}

// logitsOf gives one for each class or, of two, the second's.
func logitsOf(probabilities []float32) []float32 {
	const least = 1e-15 // keeps the loss of a model that is sure and wrong finite
	logits := make([]float32, len(probabilities))
	for i, p := range probabilities {
		logits[i] = float32(math.Log(max(float64(p), least)))
	}
	if len(logits) == 2 {
		return []float32{logits[1] - logits[0]}
	}
	return logits
}
