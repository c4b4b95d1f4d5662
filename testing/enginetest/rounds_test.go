package enginetest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/state"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
)

func init() {
	beam.RegisterDoFn(&planFn{})
	beam.RegisterDoFn(&workerFn{})
	beam.RegisterDoFn(&shardFn{})
	beam.RegisterDoFn(add)
	beam.RegisterDoFn(keyByZero)
}

const (
	workers      = 2
	stepVariable = "GRADBEAM_TEST_STEP" // set through runners.Options.Env
	complaint    = "sales.csv line 3: \"12 EUR\" is not a number\n(set it to category)"
)

// rounds builds the graph of training with one shard, whose weight each worker
// raises by the length of stepVariable in each round, and checks the result.
func rounds(n int, work workerFn, step int64) *beam.Pipeline {
	p, root := beam.NewPipelineWithRoot()
	weight := beam.Create(root, int64(0))
	for round := range n {
		s := root.Scope(fmt.Sprint("round", round))
		ids, seed := beam.ParDo2(s, &planFn{}, beam.GroupByKey(s, beam.ParDo(s, keyByZero, weight)))
		sums := beam.CombinePerKey(s, add, beam.ParDo(s, &work, beam.Reshuffle(s, ids)))
		weight = beam.ParDo(s, &shardFn{state.MakeValueState[int64]("held")}, beam.Flatten(s, seed, sums))
	}
	passert.Equals(root, weight, int64(n)*workers*step)
	return p
}

func keyByZero(x int64) (int64, int64) { return 0, x }
func add(a, b int64) int64             { return a + b }

type planFn struct{}

func (*planFn) ProcessElement(_ int64, weights func(*int64) bool, work func(int64), seed func(int64, int64)) {
	for w := int64(0); weights(&w); {
		seed(0, w)
	}
	for id := range int64(workers) {
		work(id)
	}
}

type workerFn struct {
	Sleep time.Duration
	Fail  bool
	Signs string // a folder in which each process that works leaves a file named by its id
}

func (f *workerFn) ProcessElement(ctx context.Context, _ int64, emit func(int64, int64)) error {
	if f.Signs != "" {
		if err := os.WriteFile(filepath.Join(f.Signs, fmt.Sprint(os.Getpid())), nil, 0o600); err != nil {
			return err
		}
	}
	if f.Fail {
		return errors.New(complaint)
	}
	select {
	case <-time.After(f.Sleep):
		emit(0, int64(len(os.Getenv(stepVariable))))
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// shardFn holds whichever of weight and sum comes first.
type shardFn struct{ Held state.Value[int64] }

func (f *shardFn) ProcessElement(sp state.Provider, _, x int64, emit func(int64)) error {
	held, ok, err := f.Held.Read(sp)
	if err != nil {
		return err
	}
	if !ok {
		return f.Held.Write(sp, x)
	}
	emit(held + x)
	return nil
}
