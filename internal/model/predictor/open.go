package predictor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/storage"
)

const fileName = "model.onnx"

// Open reads the model at path: an ONNX file, or a folder with model.onnx or a checkpoint.
func Open(ctx context.Context, path string) (*Predictor, error) {
	return new(pool).get(ctx, Ref{Path: path})
}

// Shared is [Ref.Load] for a model as it is.
func Shared(ctx context.Context, path string) (*Predictor, error) { return Ref{Path: path}.Load(ctx) }

// A Ref names a model for a worker. It is plain data.
type Ref struct {
	Path      string
	Setup     Setup
	Spellings Spellings
	// ID, if set, pins the model to the one with that [Predictor.ID], so that a
	// job does not change models when the file is replaced under it.
	ID string
}

// Load reads the model through a pool that keeps one copy of each of the last
// models that this process used. A call costs one look at the file, which is
// read again if it was replaced. The result must not be changed.
func (r Ref) Load(ctx context.Context) (*Predictor, error) { return processPool.get(ctx, r) }

// Locate finds the file that a user's path stands for.
func Locate(ctx context.Context, path string) (storage.File, error) {
	file, err := storage.Stat(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, missingError(fmt.Sprintf("model %s: no such file or folder (name a run folder or an .onnx file, or hf://ORG/NAME on the hub)", path))
	case errors.Is(err, storage.ErrFolder):
		file, err = storage.Stat(ctx, storage.Join(path, fileName))
		if errors.Is(err, fs.ErrNotExist) {
			file, err = hub.Locate(ctx, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return file, missingError(fmt.Sprintf("model %s: the folder has no %s or %s (if training was interrupted, run the same train command again)",
				path, fileName, hub.WeightsFile))
		}
	}
	return file, err
}

type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// read reads a file that is part of the model, and so of its ID.
func (l *loader) read(path string) ([]byte, error) {
	data, err := storage.ReadFile(l.ctx, path)
	if err == nil {
		l.sums = append(l.sums, mix.Bytes(data))
	}
	return data, err
}

// Baseline gives the figures, on the training rows, of the guess that a model should beat.
// It is for runs that did not note them for their held-out rows, and nil if there is no such model.
func Baseline(ctx context.Context, path string) map[string]float64 {
	p, err := Open(ctx, path)
	if err != nil || p.Spec == nil || !p.Spec.IsPlain() {
		return nil
	}
	return p.Spec.Label.Baseline()
}
