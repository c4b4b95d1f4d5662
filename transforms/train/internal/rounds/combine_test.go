package rounds

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

// Workers fall into bundles at random, and each bundle's sums travel to the combiner.
func TestAnyBundlesGiveTheSameSum(t *testing.T) {
	// In float32, (1e5 + 0.001) - 1e5 is 0.
	values := []float32{1e5, 0.001, -1e5, 0.25}
	want := []float32{0.251}
	r := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var fn sumFn
		var total update
		emit := func(_ int64, u update) {
			message, _ := coder.Marshal(u)
			arrived, err := coder.Unmarshal[update](message)
			if err != nil {
				t.Fatal(err)
			}
			total = fn.MergeAccumulators(fn.AddInput(fn.CreateAccumulator(), arrived), total)
		}
		bundles := make([]lifted, 1+r.IntN(4))
		for _, worker := range r.Perm(len(values)) {
			content := learn.Task{Worker: worker}.Part([]byte{byte(worker)})
			content.Sums = []learn.Sum{learn.NewSum(nil, values[worker:][:1], learn.Float32)}
			bundles[r.IntN(len(bundles))].add([]update{{Group: learn.GroupOf(worker, 8), Workers: 1, Content: content}}, emit)
		}
		for i := range bundles {
			bundles[i].flush(emit)
		}
		total = fn.ExtractOutput(total)
		inOrder := []learn.Part{{Data: []byte{0}}, {Worker: 1, Data: []byte{1}}, {Worker: 2, Data: []byte{2}}, {Worker: 3, Data: []byte{3}}}
		if got := total.Content.Sums[0].Values(); !slices.Equal(got, want) || !reflect.DeepEqual(total.Content.Parts, inOrder) {
			t.Fatalf("got %v and %v", got, total.Content.Parts)
		}
	}
}
