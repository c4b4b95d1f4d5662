package table

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
)

func init() {
	beam.RegisterDoFn(&writeFn{})
	beam.RegisterDoFn(&publishFn{})
	register.Function1x1(noPartFn)
	register.Function1x2(keyPartFn)
	register.Function1x1(passSummaryFn)
	register.Emitter1[[]byte]()
	register.Iter1[[]byte]()
}

// Write puts bounded rows in a sink, and returns a PCollection<Summary> of one
// element, which appears once the output is complete. The rows are one of:
//
//   - a PCollection<Batch>
//   - a PCollection of structs, with the columns that [Batches] gives them; fields of other types become JSON text
//   - the Rows or Rejects that package infer gives for structs: the struct's columns, or the
//     column "key", and then the prediction's or the column "reason"
//
// Workers write the rows; only receipts pass through the runner. Retried work neither
// loses nor repeats a row. Past the sink's reject limit the job fails and nothing is published.
//
// Write panics if the sink's path or format is wrong; [Sink.Validate] returns
// that as an error.
func Write(s beam.Scope, sink Sink, rows beam.PCollection) beam.PCollection {
	s = s.Scope("table.Write")
	if _, err := sink.target(); err != nil {
		panic(fmt.Sprintf("table.Write: %v", err))
	}
	parts := beam.ParDo(s, &writeFn{Sink: sink}, batches(s, rows, true))
	// One more receipt, an empty one, makes the last step run even when there is no batch.
	parts = beam.Flatten(s, parts, beam.ParDo(s, noPartFn, beam.Impulse(s)))
	summary := beam.ParDo(s, &publishFn{Sink: sink}, beam.GroupByKey(s, beam.ParDo(s, keyPartFn, parts)))
	// Prism spins while a stage runs whose output no later stage reads.
	return beam.ParDo(s, passSummaryFn, beam.Reshuffle(s, summary))
}

func noPartFn([]byte) []byte                   { return nil }
func keyPartFn(receipt []byte) (int64, []byte) { return 0, receipt }
func passSummaryFn(s Summary) Summary          { return s }

// writeFn emits the receipts of each bundle's parts, as one gob.
type writeFn struct {
	Sink   Sink
	writer bridge.Writer[Batch, Summary]
}

// StartBundle forgets what a failed bundle left.
func (fn *writeFn) StartBundle(context.Context, func([]byte)) {
	fn.writer = output{fn.Sink}.NewWriter(0, nil)
}

func (fn *writeFn) ProcessElement(ctx context.Context, b Batch, _ func([]byte)) error {
	return fn.writer.Write(ctx, b)
}

func (fn *writeFn) FinishBundle(ctx context.Context, emit func([]byte)) error {
	parts, err := fn.writer.Flush(ctx)
	if err != nil || len(parts) == 0 {
		return err
	}
	receipts, err := encodeGob(parts)
	if err == nil {
		emit(receipts)
	}
	return err
}

type publishFn struct{ Sink Sink }

func (fn *publishFn) ProcessElement(ctx context.Context, _ int64, next func(*[]byte) bool) (Summary, error) {
	var parts []part
	for receipts := []byte(nil); next(&receipts); {
		if len(receipts) == 0 {
			continue
		}
		more, err := decodeGob[[]part](receipts)
		if err != nil {
			return Summary{}, err
		}
		parts = append(parts, more...)
	}
	t, err := fn.Sink.target()
	if err != nil {
		return Summary{}, err
	}
	return t.publish(ctx, parts)
}
