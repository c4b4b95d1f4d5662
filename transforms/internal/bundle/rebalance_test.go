package bundle

import (
	"context"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/rebalance"
)

func TestABundleDoesNotReadAheadOfAnEngineThatRebalances(t *testing.T) {
	rebalance.Dynamic.Store(true)
	defer rebalance.Dynamic.Store(false)
	var b Bundle[int]
	for i := range 20 {
		b.Go(t.Context(), func(context.Context) (int, error) { return i, nil })
		var got []int
		if b.Drain(func(n int) { got = append(got, n) }); !slices.Equal(got, []int{i}) {
			t.Fatalf("after element %d, the new results are %v", i, got)
		}
	}
}
