package table

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

func init() {
	beam.RegisterDoFn(&writeFn{})
	beam.RegisterDoFn(&publishFn{})
	register.Function1x1(noPartFn)
	register.Function1x2(keyPartFn)
	register.Function1x1(passSummaryFn)
	register.Emitter1[Part]()
	register.Iter1[Part]()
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

func noPartFn([]byte) Part            { return Part{} }
func keyPartFn(p Part) (int64, Part)  { return 0, p }
func passSummaryFn(s Summary) Summary { return s }

type writeFn struct {
	Sink   Sink
	writer PartWriter
}

// StartBundle forgets what a failed bundle left.
func (fn *writeFn) StartBundle(context.Context, func(Part)) { fn.writer = PartWriter{Sink: fn.Sink} }

func (fn *writeFn) ProcessElement(ctx context.Context, b Batch, _ func(Part)) error {
	return fn.writer.Write(ctx, b)
}

func (fn *writeFn) FinishBundle(ctx context.Context, emit func(Part)) error {
	parts, err := fn.writer.Flush(ctx)
	for _, p := range parts {
		emit(p)
	}
	return err
}

type publishFn struct{ Sink Sink }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, next func(*Part) bool) (Summary, error) {
	var parts []Part
	for p := (Part{}); next(&p); {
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
