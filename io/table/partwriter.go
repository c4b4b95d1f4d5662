package table

import (
	"context"
	"errors"

	"github.com/gradbeam/gradbeam/io/storage"
)

// A PartWriter does a worker's share of [Write], for a DoFn that reads and
// writes a split by itself. The parts become output through [Sink.Assemble].
type PartWriter struct {
	Sink Sink
	// Run, if set, goes into the parts' names, for a folder that several jobs add to.
	Run int
	// Allow, if set, is asked just before each file is committed. It keeps a
	// worker of an abandoned job from adding to the output.
	Allow func(context.Context) error

	open  *partBuilder
	parts []Part
}

// Write adds a batch. It commits a part when one is full.
func (w *PartWriter) Write(ctx context.Context, b Batch) error {
	if b.Record == nil || b.Len() != len(b.Origins) {
		return errors.New("table: a batch lacks its record or its origins; make batches with table.NewBatch")
	}
	if w.open != nil && !w.open.takes(b) {
		if err := w.commit(ctx); err != nil {
			return err
		}
	}
	if w.open == nil {
		t, err := w.Sink.target()
		if err != nil {
			return err
		}
		if w.open, err = newPartBuilder(t, b); err != nil {
			return err
		}
	}
	return w.open.add(b)
}

// Flush commits what is held, and returns the parts made since the last call.
func (w *PartWriter) Flush(ctx context.Context) ([]Part, error) {
	if w.open != nil {
		if err := w.commit(ctx); err != nil {
			return nil, err
		}
	}
	parts := w.parts
	w.parts = nil
	return parts, nil
}

func (w *PartWriter) commit(ctx context.Context) error {
	open, allow := w.open, w.Allow
	w.open = nil
	if allow == nil {
		// With no driver, nobody has withdrawn the mark of the last job.
		if err := storage.Remove(ctx, open.target.success()); err != nil {
			return err
		}
		allow = context.Cause
	}
	part, err := open.commit(ctx, w.Run, allow)
	if err == nil {
		w.parts = append(w.parts, part)
	}
	return err
}
