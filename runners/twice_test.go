package runners_test

import (
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/gradbeam/gradbeam/runners"
)

func init() { beam.RegisterDoFn(addSide) }

var sideRuns atomic.Int32

func addSide(x int, side func(*int) bool) int {
	sideRuns.Add(1)
	for y := 0; side(&y); {
		x += y
	}
	return x
}

func TestRunTwiceRepeatsTheWorkButNotItsOutput(t *testing.T) {
	r := open(t, runners.Options{Engine: map[string]string{"run_twice": "true"}})
	sideRuns.Store(0)
	err := r.Run(t.Context(), pipeline(func(s beam.Scope) {
		passert.Equals(s, beam.ParDo(s, addSide, beam.Create(s, 1, 2, 3), beam.SideInput{Input: beam.Create(s, 10)}), 11, 12, 13)
	}))
	if err != nil || sideRuns.Load() != 6 {
		t.Errorf("3 elements were processed %d times: %v", sideRuns.Load(), err)
	}
}
