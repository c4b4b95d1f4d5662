package table

import "context"

// WriteBundle does what one bundle of a worker does.
func WriteBundle(ctx context.Context, sink Sink, batches ...Batch) (parts []Part, err error) {
	fn, emit := writeFn{Sink: sink}, func(p Part) { parts = append(parts, p) }
	fn.StartBundle(ctx, emit)
	for _, b := range batches {
		if err := fn.ProcessElement(ctx, b, emit); err != nil {
			return nil, err
		}
	}
	err = fn.FinishBundle(ctx, emit)
	return parts, err
}

// Publish does what the last step does.
func Publish(ctx context.Context, sink Sink, parts ...Part) (Summary, error) {
	t, err := sink.target()
	if err != nil {
		return Summary{}, err
	}
	return t.publish(ctx, parts)
}
