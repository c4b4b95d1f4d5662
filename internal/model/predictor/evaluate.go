package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/io/table"
)

// NewTally returns an empty tally for this model's task.
func (p *Predictor) NewTally() *metrics.Tally {
	switch {
	case p.Spec == nil:
		return p.newForeignTally()
	case p.clusters() != nil:
		return metrics.NewClustering(p.clusters().Count())
	}
	return TallyFor(p.Spec)
}

// Score adds encoded examples to t, which came from NewTally. Targets and
// weights are as in [features.Encoded]; nil weights are all 1.
func (p *Predictor) Score(t *metrics.Tally, records [][]byte, targets, weights []float32) error {
	return p.score(t, records, features.Encoded{Targets: targets, Weights: weights})
}

func (p *Predictor) score(t *metrics.Tally, records [][]byte, labels features.Encoded) error {
	if c := p.clusters(); c != nil {
		countMembers(t, c, records, labels.Weights)
		return nil
	}
	count, score := p.Counter(t), p.Scorer.Score
	if judge, ok := p.Scorer.(model.Judge); ok {
		score = judge.Judge
	}
	return score(records, func(i int, logits []float32) {
		weight := float32(1)
		if len(labels.Weights) > 0 {
			weight = labels.Weights[i]
		}
		if labels.Values != nil {
			t.AddValue(p.Spec.Label.Value(logits[0]), labels.Values[i], weight)
		} else {
			count(logits, records[i], labels.Targets[i], weight)
		}
	})
}

// CheckEvaluate reports whether Evaluate can take rows of this schema, so that
// a driver need not submit a job to find out.
func (p *Predictor) CheckEvaluate(schema *arrow.Schema, label string, inputs ...string) error {
	if p.Spec == nil {
		return p.checkForeignEvaluation(schema, EvaluationOptions(label, inputs))
	}
	spec, err := p.specLabelled(schema, label, inputs)
	if err != nil {
		return err
	}
	return spec.CheckSchema(schema, features.Evaluating)
}

// Evaluate adds the rows and rejects of b to t, which came from NewTally, and gives
// the rejects. The labels are in the column called label or, if that is empty, as in training.
// inputs are as in [Options].
func (p *Predictor) Evaluate(t *metrics.Tally, b table.Batch, label string, inputs ...string) ([]table.Reject, error) {
	addRejects(t, b.Rejects)
	if b.Len() == 0 {
		return b.Rejects, nil
	}
	if p.Spec == nil {
		return p.evaluateForeign(t, b, EvaluationOptions(label, inputs))
	}
	spec, err := p.specLabelled(b.Record.Schema(), label, inputs)
	if err != nil {
		return nil, err
	}
	encoded, err := spec.Encode(b, features.Evaluating)
	if err != nil {
		return nil, err
	}
	addRejects(t, encoded.Rejects)
	t.AddUnseenLabels(encoded.UnseenLabels)
	t.AddNotices(noticesOf(encoded))
	records := encoded.Records
	if err = p.score(t, records, encoded); err == nil && label != "" && p.findsAnomalies() {
		err = p.rankAnomalies(t, b, label, encoded.Rows, records)
	}
	return slices.Concat(b.Rejects, encoded.Rejects), err
}

func addRejects(t *metrics.Tally, rejects []table.Reject) {
	for _, r := range rejects {
		t.AddReject(r.Origin.File, r.Origin.Row, r.String())
	}
}

// specLabelled returns the spec that reads its labels from the given column.
func (p *Predictor) specLabelled(schema *arrow.Schema, label string, inputs []string) (*features.Spec, error) {
	if p.imported != nil {
		label = cmp.Or(label, "label")
	}
	spec, err := p.specFor(schema, EvaluationOptions(label, inputs))
	switch {
	case err != nil:
		return nil, err
	case p.clusters() != nil && label != "":
		return nil, errors.New("this model finds clusters, which are measured without `data.label`")
	case p.clusters() != nil:
		return spec, nil
	}
	names := spec.LabelNames()
	switch asked := features.LabelsIn(schema, label); {
	case label == "":
	case p.findsAnomalies():
		names = []string{label}
	case len(asked) != len(names):
		return nil, fmt.Errorf("`data.label` names %d columns, and the model has %d labels: %q", len(asked), len(names), names)
	default:
		// The model's own names may come in any order.
		if !slices.Equal(slices.Sorted(slices.Values(asked)), slices.Sorted(slices.Values(names))) {
			spec, names = spec.WithLabel(asked...), asked
		}
	}
	for _, name := range names {
		if _, ok := table.FindColumn(schema, name); !ok {
			return nil, fmt.Errorf("the data has no label column %q%s; name the column of true labels with `data.label`, or eval.Label in a pipeline",
				name, suggest.Hint(name, features.ColumnNames(schema)))
		}
	}
	return spec, nil
}
