package infer

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/gradbeam/gradbeam/internal/base/structrows"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Predictor runs a model in this process, with no pipeline. It gives the same
// answers as [Predict], and is safe for concurrent use.
type Predictor struct {
	model   *predictor.Predictor
	options predictor.Options
}

// Open reads the model at path: a run folder or an ONNX file, on any store, or hf://ORG/NAME[@REVISION].
func Open(ctx context.Context, path string, opts ...Option) (*Predictor, error) {
	set, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	if set.noticesPath != "" {
		return nil, errors.New("infer.SaveNotices is for pipelines")
	}
	if path, err = hub.Fetch(ctx, path, hub.Watcher{}); err != nil {
		return nil, err
	}
	model, err := set.ref(path).Load(ctx)
	if err != nil {
		return nil, err
	}
	return &Predictor{model, set.Options}, nil
}

// An Answer is the prediction for one row, or the reason why there is none.
type Answer struct {
	Prediction
	Err error
}

// Predict scores rows, a slice of structs or of pointers to them, as described
// at [Predict]. It gives an answer for each, in order. Its own error is for what
// is wrong with all of them, such as a missing field.
func (p *Predictor) Predict(rows any) ([]Answer, error) {
	slice := reflect.ValueOf(rows)
	if slice.Kind() != reflect.Slice {
		return nil, fmt.Errorf("rows must be a slice of structs, not %T", rows)
	}
	if _, err := structrows.ColumnsOf(slice.Type().Elem(), false); err != nil {
		return nil, err
	}
	answers := make([]Answer, slice.Len())
	var builder structrows.Builder
	for i := range answers {
		if err := builder.Append(slice.Index(i).Interface()); err != nil {
			return nil, err
		}
		if !builder.Full() && i < len(answers)-1 {
			continue
		}
		batch := answers[i+1-builder.Len():]
		built := table.NewBatch(builder.Flush())
		scored, err := p.model.Answer(built, p.options)
		if err != nil {
			return nil, err
		}
		handOut(scored, built, p.options,
			func(row int, p Prediction) { batch[row].Prediction = p },
			func(row int, r table.Reject) { batch[row].Err = errors.New(r.Reason) })
	}
	return answers, nil
}

// PredictBatch returns the rows of b that could be scored, with the model's
// columns added. The others join its rejects.
func (p *Predictor) PredictBatch(b table.Batch) (table.Batch, error) {
	scored, _, err := p.model.Predict(b.WithFields(p.model.Named(p.options)...), p.options)
	return scored, err
}
