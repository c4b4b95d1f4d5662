package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	register.DoFn3x1[context.Context, Batch, func(part), error](&writeFn{})
	register.DoFn3x2[context.Context, int64, func(*part) bool, Summary, error](&publishFn{})
	register.Function1x1(noPartFn)
	register.Function1x2(keyPartFn)
	register.Function1x1(passSummaryFn)
	register.Emitter1[part]()
	register.Iter1[part]()
}

// Write puts a bounded PCollection<Batch> in a sink, and returns a
// PCollection<Summary> of one element, which appears once the output is
// complete. Workers write the rows; only receipts pass through the runner.
// Retried work neither loses nor repeats a row. Past the sink's reject limit
// the job fails and nothing is published.
//
// Write panics if the sink's path or format is wrong; [Sink.Prepare] returns
// that as an error.
func Write(s beam.Scope, sink Sink, batches beam.PCollection) beam.PCollection {
	s = s.Scope("table.Write")
	if _, err := sink.target(); err != nil {
		panic(fmt.Sprintf("table.Write: %v", err))
	}
	parts := beam.ParDo(s, &writeFn{Sink: sink}, batches)
	// One more receipt makes the last step run even when there is no batch.
	parts = beam.Flatten(s, parts, beam.ParDo(s, noPartFn, beam.Impulse(s)))
	summary := beam.ParDo(s, &publishFn{Sink: sink}, beam.GroupByKey(s, beam.ParDo(s, keyPartFn, parts)))
	// Prism spins while a stage runs whose output no later stage reads.
	return beam.ParDo(s, passSummaryFn, beam.Reshuffle(s, summary))
}

func noPartFn([]byte) part            { return part{} }
func keyPartFn(p part) (int64, part)  { return 0, p }
func passSummaryFn(s Summary) Summary { return s }

type writeFn struct {
	Sink Sink
	open *partBuilder
}

// StartBundle forgets what a failed bundle left.
func (fn *writeFn) StartBundle(context.Context, func(part)) { fn.open = nil }

func (fn *writeFn) ProcessElement(ctx context.Context, b Batch, emit func(part)) error {
	if b.Record == nil || b.Len() != len(b.Origins) {
		return errors.New("table.Write: a batch lacks its record or its origins; make batches with table.NewBatch")
	}
	if fn.open != nil && !fn.open.takes(b) {
		if err := fn.FinishBundle(ctx, emit); err != nil {
			return err
		}
	}
	if fn.open == nil {
		t, err := fn.Sink.target()
		if err != nil {
			return err
		}
		fn.open = newPartBuilder(t, b)
	}
	return fn.open.add(b)
}

func (fn *writeFn) FinishBundle(ctx context.Context, emit func(part)) error {
	if fn.open == nil {
		return nil
	}
	p, err := fn.open.commit(ctx)
	fn.open = nil
	if err == nil {
		emit(p)
	}
	return err
}

type publishFn struct{ Sink Sink }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, next func(*part) bool) (Summary, error) {
	var parts []part
	for p := (part{}); next(&p); {
		if p.Name != "" {
			parts = append(parts, p)
		}
	}
	t, err := fn.Sink.target()
	if err != nil {
		return Summary{}, err
	}
	return t.publish(ctx, parts)
}
