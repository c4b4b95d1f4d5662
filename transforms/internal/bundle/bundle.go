// Package bundle runs the elements of a bundle side by side.
//
// Prism hands all pending elements to one bundle, so a DoFn with heavy elements
// starts each in ProcessElement and emits their results in FinishBundle.
package bundle

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/base/rebalance"
	"github.com/gradbeam/gradbeam/internal/base/sigbus"
	"github.com/gradbeam/gradbeam/nn"
)

// Bundle gathers the results of a bundle's elements. Its zero value is ready.
type Bundle[T any] struct {
	// Together, set before the first Go, starts every element at once, for those that wait for each other.
	Together bool

	group   *errgroup.Group
	ctx     context.Context
	mu      sync.Mutex
	results []T
}

// Go starts work, first waiting while the bundle already has an element on
// every thread. Once one element fails, the others' context is cancelled.
// An engine that rebalances runs a bundle on each core itself, so there Go waits for work to end.
func (b *Bundle[T]) Go(ctx context.Context, work func(context.Context) (T, error)) {
	if b.group == nil {
		b.group, b.ctx = errgroup.WithContext(ctx)
		if !b.Together {
			b.group.SetLimit(nn.Threads())
		}
	}
	ctx = b.ctx
	done := make(chan struct{})
	b.group.Go(Guarded(func() error {
		defer close(done)
		if err := ctx.Err(); err != nil {
			return err
		}
		result, err := work(ctx)
		if err != nil {
			return err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.results = append(b.results, result)
		return nil
	}))
	if rebalance.Dynamic.Load() && !b.Together {
		<-done
	}
}

// Guarded turns a panic into an error, which Beam does only on its own goroutines.
func Guarded(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return sigbus.Catch(work)
	}
}

// Drain hands emit the results that are there already, so that they do not pile
// up through a long bundle. The elements must all be in one window.
func (b *Bundle[T]) Drain(emit func(T)) {
	b.mu.Lock()
	results := b.results
	b.results = nil
	b.mu.Unlock()
	for _, result := range results {
		emit(result)
	}
}

// Finish waits for every element and hands the remaining results to emit, in no
// fixed order. It leaves b ready for the next bundle.
func (b *Bundle[T]) Finish(emit func(T)) error {
	if b.group == nil {
		return nil
	}
	err := b.group.Wait()
	b.group, b.ctx = nil, nil
	if err != nil {
		b.results = nil
		return err
	}
	b.Drain(emit)
	return nil
}
