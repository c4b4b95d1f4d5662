package predictor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/gradbeam/gradbeam/internal/mix"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

const fileName = "model.onnx"

// Open reads the model at path: an ONNX file, or a folder with model.onnx.
func Open(ctx context.Context, path string) (*Predictor, error) {
	return new(pool).get(ctx, path)
}

// Shared is Open through a pool that keeps one copy of each of the last few
// models that this process used. A call costs one look at the file, which is
// read again if it was replaced. The result must not be changed.
func Shared(ctx context.Context, path string) (*Predictor, error) {
	return processPool.get(ctx, path)
}

// locate finds the file that a user's path stands for.
func locate(ctx context.Context, path string) (storage.File, error) {
	if path == "" {
		return storage.File{}, errors.New("no model was given (name a run folder or an .onnx file)")
	}
	file, err := storage.Stat(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, missingError(fmt.Sprintf("model %s: no such file or folder (name a run folder or an .onnx file)", path))
	case errors.Is(err, storage.ErrFolder):
		file, err = storage.Stat(ctx, storage.Join(path, fileName))
		if errors.Is(err, fs.ErrNotExist) {
			return file, missingError(fmt.Sprintf("model %s: the folder has no %s (if training was interrupted, run the same train command again)", path, fileName))
		}
	}
	return file, err
}

type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

const (
	poolSize = 4
	// clockGrain is the coarsest step of a store's file times. A file younger
	// than that could be replaced with no change to its time.
	clockGrain = 2 * time.Second
)

var processPool pool

type pool struct {
	mu    sync.Mutex
	slots []*slot // the latest used first
}

// A slot holds the model of one file. It has its own lock, so that bundles that
// want one model wait for one load, and those that want another do not.
type slot struct {
	path string

	mu      sync.Mutex
	model   *Predictor
	hash    uint64
	file    storage.File
	settled bool // the file's size and time identify its content
}

func (p *pool) get(ctx context.Context, path string) (*Predictor, error) {
	file, err := locate(ctx, path)
	if err != nil {
		return nil, err
	}
	absolute, err := storage.Abs(file.Path)
	if err != nil {
		return nil, err
	}
	return p.slotFor(absolute).load(ctx, file)
}

func (p *pool) slotFor(path string) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &slot{path: path}
	if i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.path == path }); i >= 0 {
		s = p.slots[i]
		p.slots = slices.Delete(p.slots, i, i+1)
	} else if len(p.slots) == poolSize {
		p.slots = slices.Delete(p.slots, poolSize-1, poolSize)
	}
	p.slots = slices.Insert(p.slots, 0, s)
	return s
}

func (s *slot) load(ctx context.Context, file storage.File) (*Predictor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settled && file.Size == s.file.Size && file.ModTime.Equal(s.file.ModTime) {
		return s.model, nil
	}
	settled := time.Since(file.ModTime) > clockGrain
	data, err := storage.ReadFile(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	if hash := mix.Bytes(data); s.model == nil || hash != s.hash {
		model, err := unmarshal(data, nn.ExternalFiles(func(name string) ([]byte, error) {
			return storage.ReadFile(ctx, storage.Join(storage.Dir(file.Path), name))
		}))
		if err != nil {
			return nil, fmt.Errorf("model %s: %w", file.Path, err)
		}
		s.model, s.hash = model, hash
	}
	s.file, s.settled = file, settled
	return s.model, nil
}
