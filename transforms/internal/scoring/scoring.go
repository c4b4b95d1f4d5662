// Package scoring has the steps that the infer and eval transforms share.
package scoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/callsite"
	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/io/storage"
)

func init() {
	register.Function2x1(passFn)
	register.Iter1[beam.Y]()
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

// After returns rows, which flow only once ready is complete. If ready is not
// set, it adds nothing to the pipeline.
func After(s beam.Scope, ready, rows beam.PCollection) beam.PCollection {
	if !ready.IsValid() {
		return rows
	}
	s = s.Scope("AwaitModel")
	if typex.IsKV(ready.Type()) {
		ready = beam.DropValue(s, ready)
	}
	// Prism spins while a stage with a side input runs, so the Reshuffle ends
	// that stage before the heavy work.
	return beam.Reshuffle(s, beam.ParDo(s, passFn, rows, beam.SideInput{Input: ready}))
}

func passFn(row beam.X, _ func(*beam.Y) bool) beam.X { return row }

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

// SaveJSON writes value to path as one line.
func SaveJSON(ctx context.Context, path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return storage.WriteFile(ctx, path, append(data, '\n'))
}
