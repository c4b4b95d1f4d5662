package predictor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/table"
)

// usualHypothesis is that of transformers' pipeline. A candidate takes the place of the braces.
const usualHypothesis = "This example is {}."

func (f *foreign) hypothesis() string { return cmp.Or(f.setup.Text.Hypothesis, usualHypothesis) }

// answerZeroShot pairs each text with each candidate's hypothesis, and takes a softmax over the logits of entailment.
func (f *foreign) answerZeroShot(b table.Batch, h head) (a Answers, err error) {
	add := h.newClassifier(&a, b.Len()).add
	if b.Len() == 0 {
		return a, nil
	}
	columns, err := f.textColumns(b.Record.Schema(), h.Keep)
	if err != nil {
		return a, err
	}
	texts := b.WithRecord(project(b.Record, columns))
	logits := make([][]float32, b.Len())
	for _, candidate := range h.labels {
		raw, err := f.entailments(texts, strings.ReplaceAll(f.hypothesis(), "{}", candidate))
		if err != nil {
			return a, err
		}
		for i, row := range raw.Rows {
			start, _ := raw.Outputs[0].span(i)
			logits[row] = append(logits[row], raw.Outputs[0].values.Floats[start+hub.Entailment(f.labels)])
		}
		if len(raw.Rejects) > len(a.Rejects) {
			a.Rejects = raw.Rejects
		}
		a.Notices.CutTexts = max(a.Notices.CutTexts, raw.Notices.CutTexts)
		a.Decoding += raw.Decoding
	}
	for row, scores := range logits {
		if len(scores) == len(h.labels) {
			a.addRow(b, row, scores, add)
		}
	}
	return a, nil
}

// entailments runs the network on a batch of one column, with one hypothesis for all its rows.
func (f *foreign) entailments(texts table.Batch, hypothesis string) (Answers, error) {
	premise := texts.Record.Schema().Field(0)
	fields := []arrow.Field{premise, {Name: premise.Name + "'s hypothesis", Type: arrow.BinaryTypes.String}}
	columns := []arrow.Array{texts.Record.Column(0), build(array.NewStringBuilder, slices.Repeat([]string{hypothesis}, texts.Len()))}
	paired := *f
	paired.paired = true
	return paired.answer(texts.WithRecord(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(texts.Len()))), Options{})
}
