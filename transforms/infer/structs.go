package infer

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/internal/structrows"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Prediction]())
	register.DoFn8x1[context.Context, beam.PaneInfo, beam.Window, beam.EventTime, beam.X,
		emitHeld[Prediction], emitHeld[table.Reject], emitHeld[[]byte], error](&structFn{})
	registerEmitHeld[Prediction]()
	registerEmitHeld[table.Reject]()
	registerEmitHeld[[]byte]()
}

// A Prediction is a model's answer for one struct. Fields that do not apply to
// the model are zero.
type Prediction struct {
	// Label is the class that a classifier predicts, spelled as in training.
	Label string `json:"label,omitempty"`
	// Probability is that of the positive class if there are two, else that of
	// Label. It is corrected for the class weights used in training.
	Probability float64 `json:"probability"`
	// Probabilities gives every class's, by label, with [AllProbabilities].
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	// Value is a regression's prediction, in the label's own units.
	Value float64 `json:"value"`
	// Outputs holds, by name, those of an ONNX model that gradbeam did not train.
	Outputs map[string][]float64 `json:"outputs,omitempty"`
}

// predictionOf returns the i'th of some answers.
func predictionOf(a predictor.Answers, labels []string, i int) Prediction {
	var p Prediction
	switch {
	case a.Outputs != nil:
		p.Outputs = make(map[string][]float64, len(a.Outputs))
		for _, out := range a.Outputs {
			p.Outputs[out.Name] = out.Row(i)
		}
	case a.Values != nil:
		p.Value = a.Values[i]
	default:
		p.Label, p.Probability = labels[a.Classes[i]], float64(a.Probability[i])
	}
	if a.Probabilities != nil {
		p.Probabilities = make(map[string]float64, len(labels))
		for class, label := range labels {
			p.Probabilities[label] = float64(a.Probabilities[i*len(labels)+class])
		}
	}
	return p
}

// structFn scores structs a batch at a time. None waits past its bundle's end.
type structFn struct {
	Path    string
	Options predictor.Options

	model   scoring.BundleModel
	builder structrows.Builder
	waiting []held // the builder's rows
}

// StartBundle drops what a failed bundle left behind.
func (fn *structFn) StartBundle(emitHeld[Prediction], emitHeld[table.Reject], emitHeld[[]byte]) {
	*fn = structFn{Path: fn.Path, Options: fn.Options}
}

func (fn *structFn) ProcessElement(ctx context.Context, pane beam.PaneInfo, window beam.Window, time beam.EventTime, row beam.X,
	emit emitHeld[Prediction], reject emitHeld[table.Reject], notice emitHeld[[]byte],
) error {
	if err := fn.builder.Append(row); err != nil {
		return err
	}
	fn.waiting = append(fn.waiting, held{row, pane, window, time})
	if !fn.builder.Full() {
		return nil
	}
	return fn.flush(ctx, emit, reject, notice)
}

func (fn *structFn) FinishBundle(ctx context.Context, emit emitHeld[Prediction], reject emitHeld[table.Reject], notice emitHeld[[]byte]) error {
	defer fn.model.Release()
	if len(fn.waiting) == 0 {
		return nil
	}
	return fn.flush(ctx, emit, reject, notice)
}

func (fn *structFn) flush(ctx context.Context, emit emitHeld[Prediction], reject emitHeld[table.Reject], notice emitHeld[[]byte]) error {
	batch, rows := fn.builder.Flush(), fn.waiting
	fn.waiting = nil
	model, err := fn.model.Get(ctx, fn.Path)
	if err != nil {
		return err
	}
	answers, err := model.Answer(batch, fn.Options)
	if err != nil {
		return err
	}
	// Rows that share an origin have the same content, and so the same fault.
	rejects := make(map[table.Origin]table.Reject, len(answers.Rejects))
	for _, r := range answers.Rejects {
		rejects[r.Origin] = r
	}
	scored := 0
	for i, row := range rows {
		if scored < len(answers.Rows) && answers.Rows[scored] == i {
			emit(row, predictionOf(answers, model.Classes(), scored))
			scored++
		} else {
			reject(row, rejects[batch.Origins[i]])
		}
	}
	return tell(ctx, answers.Notices, func(tally []byte) { notice(rows[0], tally) })
}
