package table

import (
	"context"
	"errors"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/storage"
)

// A partWriter is a [bridge.Writer].
type partWriter struct {
	sink  Sink
	run   int
	allow func(context.Context) error // nil in a job with no driver

	// folder, if set, is that of a partition, with a slash at its end.
	folder string
	open   *partBuilder
	parts  []part
}

func (s output) NewWriter(run int, allow func(context.Context) error) bridge.Writer[Batch, Summary] {
	w := partWriter{sink: s.Sink, run: run, allow: allow}
	if len(s.PartitionBy) > 0 {
		return &partitionWriter{partWriter: w}
	}
	return &w
}

func (b Batch) checkWhole() error {
	if b.Record == nil || b.Len() != len(b.Origins) {
		return errors.New("table: a batch lacks its record or its origins; make batches with table.NewBatch")
	}
	return nil
}

func (w *partWriter) Write(ctx context.Context, b Batch) error {
	if err := b.checkWhole(); err != nil {
		return err
	}
	if w.open != nil && !w.open.takes(b) {
		if err := w.commit(ctx); err != nil {
			return err
		}
	}
	if w.open == nil {
		t, err := w.sink.target()
		if err != nil {
			return err
		}
		if w.open, err = newPartBuilder(t, b); err != nil {
			return err
		}
	}
	return w.open.add(b)
}

func (w *partWriter) Flush(ctx context.Context) ([]part, error) {
	if w.open != nil {
		if err := w.commit(ctx); err != nil {
			return nil, err
		}
	}
	parts := w.parts
	w.parts = nil
	return parts, nil
}

func (w *partWriter) commit(ctx context.Context) error {
	open, allow := w.open, w.allow
	w.open = nil
	if allow == nil {
		// With no driver, nobody has withdrawn the mark of the last job.
		if err := storage.Remove(ctx, open.target.success()); err != nil {
			return err
		}
		allow = context.Cause
	}
	done, err := open.commit(ctx, w.folder, w.run, allow)
	if err == nil {
		w.parts = append(w.parts, done)
	}
	return err
}
