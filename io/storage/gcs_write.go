package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync/atomic"

	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
)

const (
	// A writer holds one chunk in memory, to send it again after a failure.
	gcsChunk = 8 << 20
	// writerKey is the metadata by which an exclusive writer knows its own object.
	writerKey = "gradbeam-writer"
)

var gcsWrites pacer

// A gcsWriter uploads straight to its target, which GCS shows only when the upload is complete.
type gcsWriter struct {
	ctx    context.Context
	cancel context.CancelFunc
	path   string
	target object
	upload *gcs.Writer
}

func (gcsStore) create(ctx context.Context, path string, mode createMode) (Writer, error) {
	o, err := objectAt(path)
	if err != nil {
		return nil, err
	} else if o.name == "" {
		return nil, ErrFolder
	}
	if !mode.exclusive {
		if err := gcsWrites.await(ctx, path); err != nil {
			return nil, err
		}
	}
	var failures atomic.Int32 // of the current chunk
	handle := o.bucket.Object(o.name).Retryer(
		gcs.WithPolicy(gcs.RetryAlways),
		gcs.WithBackoff(gax.Backoff{Initial: firstPause, Max: longestPause}),
		gcs.WithErrorFunc(func(err error) bool { return gcsTransient(err) && failures.Add(1) < maxAttempts }),
	)
	var metadata map[string]string
	if mode.exclusive {
		handle, metadata = handle.If(gcs.Conditions{DoesNotExist: true}), map[string]string{writerKey: rand.Text()}
	}
	ctx, cancel := context.WithCancel(ctx)
	upload := handle.NewWriter(ctx)
	upload.Metadata = metadata
	upload.ChunkSize = gcsChunk
	upload.ChunkRetryDeadline = maxAttempts * longestPause
	upload.ProgressFunc = func(int64) { failures.Store(0) }
	return &gcsWriter{ctx, cancel, path, o, upload}, nil
}

func (w *gcsWriter) Write(p []byte) (int, error) {
	n, err := w.upload.Write(p)
	return n, gcsError(err)
}

func (w *gcsWriter) Commit() error {
	defer w.cancel()
	err := gcsError(w.upload.Close())
	if !errors.Is(err, fs.ErrExist) {
		gcsWrites.note(w.path)
		return err
	}
	// The object in the way may be ours, from an attempt whose answer was lost.
	attrs, lookErr := w.target.attrs(w.ctx)
	if lookErr != nil && !errors.Is(lookErr, fs.ErrNotExist) {
		return lookErr
	}
	if ours, exclusive := w.upload.Metadata[writerKey]; exclusive && attrs != nil && attrs.Metadata[writerKey] == ours {
		return nil
	}
	return err
}

func (w *gcsWriter) Abort() { w.cancel() }
