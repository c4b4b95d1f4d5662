// Package scoring has the steps that the infer and eval transforms share.
package scoring

import (
	"context"
	"errors"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/base/callsite"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
)

func init() {
	register.Function2x1(passFn)
	register.Function3x2(passKeyedFn)
	register.Function1x1(signalFn)
	register.Iter1[int64]()
	register.Function1x2(emptyTallyFn)
	register.Function2x2(mergeFn)
}

// Abs returns a path that means the same in a worker's working folder. It
// panics, naming the user's line and what the path is for, if path is unusable.
func Abs(what, path string) string {
	if path == "" {
		callsite.Panicf("%s: the path is empty", what)
	}
	absolute, err := storage.Abs(path)
	if err != nil {
		callsite.Panicf("%s: %w", what, err)
	}
	return absolute
}

// Model is [Abs] for a model. One on the hub is fetched now, so that no worker has to.
func Model(what, path string) string {
	dir, err := hub.Fetch(context.Background(), path, hub.Watcher{})
	if err != nil {
		callsite.Panicf("%s: %w", what, err)
	}
	return Abs(what, dir)
}

// After returns rows, which flow only once all of ready that are set are
// complete. If none is, it adds nothing to the pipeline.
func After(s beam.Scope, rows beam.PCollection, ready ...beam.PCollection) beam.PCollection {
	s = s.Scope("AwaitModel")
	var signals []beam.PCollection
	for _, col := range ready {
		if !col.IsValid() {
			continue
		}
		if typex.IsKV(col.Type()) {
			col = beam.DropValue(s, col)
		}
		signals = append(signals, beam.ParDo(s, signalFn, col))
	}
	if len(signals) == 0 {
		return rows
	}
	var pass any = passFn
	if typex.IsKV(rows.Type()) {
		pass = passKeyedFn
	}
	// Prism spins while a stage with a side input runs, so the Reshuffle ends
	// that stage before the heavy work.
	return beam.Reshuffle(s, beam.ParDo(s, pass, rows, beam.SideInput{Input: beam.Flatten(s, signals...)}))
}

func signalFn(beam.X) int64                         { return 0 }
func passFn(row beam.X, _ func(*int64) bool) beam.X { return row }

func passKeyedFn(key beam.X, row beam.Y, _ func(*int64) bool) (beam.X, beam.Y) { return key, row }

// Total merges a PCollection<[]byte> of marshalled tallies, of all windows. It
// gives exactly one, also when there are none.
func Total(s beam.Scope, tallies beam.PCollection) beam.PCollection {
	s = s.Scope("Total")
	tallies = beam.WindowInto(s, window.NewGlobalWindows(), tallies)
	return beam.Combine(s, mergeFn, beam.Flatten(s, tallies, beam.ParDo(s, emptyTallyFn, beam.Impulse(s))))
}

func emptyTallyFn([]byte) ([]byte, error) { return new(metrics.Tally).MarshalBinary() }

// mergeFn is associative and commutative, as [metrics.Tally.Merge] is.
func mergeFn(a, b []byte) ([]byte, error) {
	var total metrics.Tally
	for _, data := range [][]byte{a, b} {
		if len(data) == 0 { // Beam's first accumulator
			continue
		}
		var part metrics.Tally
		if err := part.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		if !total.Compatible(&part) {
			return nil, errors.New("the model was replaced by one with other labels while the job ran (run it again)")
		}
		total.Merge(&part)
	}
	return total.MarshalBinary()
}

// Report decodes the element that Total gives.
func Report(tally []byte) (metrics.Report, error) {
	var total metrics.Tally
	if err := total.UnmarshalBinary(tally); err != nil {
		return metrics.Report{}, err
	}
	return total.Report(), nil
}

// A BundleModel is a DoFn's hold on the process's copy of a model. It lasts one
// bundle: Beam never drops a DoFn, which would otherwise keep the model alive
// and miss its replacement.
type BundleModel struct {
	model *predictor.Predictor
}

// Get returns the model. Call it when an element has come, not in
// StartBundle: a runner may start a bundle before the model is written.
func (m *BundleModel) Get(ctx context.Context, ref predictor.Ref) (_ *predictor.Predictor, err error) {
	if m.model == nil {
		m.model, err = ref.Load(ctx)
	}
	return m.model, err
}

// Release ends the hold.
func (m *BundleModel) Release() { m.model = nil }
