package infer

import (
	"context"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/counters"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

func init() {
	beam.RegisterDoFn(&batchFn{})
	register.Emitter1[table.Batch]()
	register.Emitter1[table.Reject]()
	register.Emitter1[[]byte]()
}

type batchFn struct {
	Model   predictor.Ref
	Options predictor.Options

	model  scoring.BundleModel
	counts *counters.Bundle
}

func (fn *batchFn) StartBundle(func(table.Batch), func(table.Reject), func([]byte)) {
	fn.model.Release()
	fn.counts = new(counters.Bundle)
}

func (fn *batchFn) ProcessElement(ctx context.Context, b table.Batch, emit func(table.Batch), reject func(table.Reject), notice func([]byte)) error {
	model, err := fn.model.Get(ctx, fn.Model)
	if err != nil {
		return err
	}
	b = b.WithFields(model.Named(fn.Options)...)
	return model.InSlices(b, fn.Options, func(slice table.Batch) error {
		began := time.Now()
		scored, remarks, err := model.Predict(slice, fn.Options)
		fn.counts.Batch(ctx, model, slice, began, err)
		if err != nil {
			return err
		}
		emit(scored)
		for _, r := range scored.Rejects {
			reject(r)
		}
		return tell(ctx, remarks.Notices, notice)
	})
}

func (fn *batchFn) FinishBundle(func(table.Batch), func(table.Reject), func([]byte)) {
	fn.model.Release()
}
