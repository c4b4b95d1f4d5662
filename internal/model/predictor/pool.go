package predictor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/io/storage"
)

const (
	// A pool keeps poolSize models however large, and more while they are small.
	poolSize      = 4
	poolMostSize  = 256
	poolMostBytes = 256 << 20
	// clockGrain is the coarsest step of a store's file times. A file younger
	// than that could be replaced with no change to its time.
	clockGrain = 2 * time.Second
)

var processPool pool

type pool struct {
	mu    sync.Mutex
	slots []*slot // the latest used first
}

// A slot holds one model. It has its own lock, so that bundles that want one
// model wait for one load, and those that want another do not.
type slot struct {
	key   string
	bytes atomic.Int64

	mu      sync.Mutex
	model   *Predictor
	hash    uint64
	file    storage.File
	settled bool // the file's version identifies its content
}

func (p *pool) get(ctx context.Context, ref Ref) (*Predictor, error) {
	if ref.Path == "" {
		return nil, errors.New("no model was given (name a run folder or an .onnx file)")
	}
	key, err := ref.key()
	if err != nil {
		return nil, err
	}
	s := p.slotFor(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.model == nil || s.model.id != ref.ID {
		if err := s.refresh(ctx, ref); err != nil {
			return nil, err
		}
	}
	if ref.ID != "" && s.model.id != ref.ID {
		return nil, fmt.Errorf("the model %s was replaced while the job ran; run it again", ref.Path)
	}
	return s.model, nil
}

func (r Ref) key() (string, error) {
	absolute, err := storage.Abs(r.Path)
	if err != nil {
		return "", err
	}
	if storage.Base(absolute) == fileName {
		absolute = storage.Dir(absolute) // a run folder and its file are one model
	}
	setup, err := json.Marshal([]any{r.Setup, r.Spellings})
	return absolute + "\n" + string(setup), err
}

// Forget lets go of a model that [Shared] gave.
func Forget(path string) {
	key, _ := Ref{Path: path}.key() // a path that has no key was never loaded
	processPool.mu.Lock()
	defer processPool.mu.Unlock()
	processPool.slots = slices.DeleteFunc(processPool.slots, func(s *slot) bool { return s.key == key })
}

func (p *pool) slotFor(key string) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &slot{key: key}
	if i := slices.IndexFunc(p.slots, func(s *slot) bool { return s.key == key }); i >= 0 {
		s = p.slots[i]
		p.slots = slices.Delete(p.slots, i, i+1)
	}
	p.slots = slices.Insert(p.slots, 0, s)
	var bytes int64
	for i, held := range p.slots {
		if bytes += held.bytes.Load(); i >= poolMostSize || i >= poolSize && bytes > memory.Budget(poolMostBytes, 8) {
			p.slots = slices.Delete(p.slots, i, len(p.slots))
			break
		}
	}
	return s
}

// refresh makes the slot hold what the file holds now.
func (s *slot) refresh(ctx context.Context, ref Ref) error {
	file, err := Locate(ctx, ref.Path)
	if err != nil || s.settled && file.SameVersion(s.file) {
		return err
	}
	settled := time.Since(file.ModTime) > clockGrain
	began := time.Now()
	l := loader{ctx: ctx, path: file.Path, setup: ref.Setup}
	data, err := l.read(file.Path)
	if err != nil {
		return err
	}
	if hash := l.sums[0]; s.model == nil || hash != s.hash {
		model, err := l.load(data)
		if err == nil {
			err = model.respell(ref.Spellings)
		}
		if err == nil {
			model, err = model.running(ref.Setup)
		}
		if err != nil {
			return fmt.Errorf("model %s: %w", file.Path, err)
		}
		slices.Sort(l.sums)
		model.id = fmt.Sprintf("%016x", mix.Hash(slices.Compact(l.sums)...))
		model.loading, model.fileSize = time.Since(began), file.Size
		s.model, s.hash = model, hash
		s.bytes.Store(file.Size)
	}
	s.file, s.settled = file, settled
	return nil
}
