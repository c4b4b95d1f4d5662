package nn

import (
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
)

// Sharing connects a [Trainer] with other workers that train the same model.
// Each function may be nil. They are called on the trainer's goroutine, and must
// not keep the slices that they get. Places are offsets in the flat vector.
type Sharing struct {
	// Fetch must bring up to date the rows of one embedding that begin at these
	// places, which are sorted and distinct. The forward pass is about to read them.
	Fetch func(starts []int) error
	// Ready is told during the backward pass that the gradient of the dense
	// parameter at this place is final. Running statistics are final by then.
	Ready func(offset int)
	// Row takes the gradient of an embedding's row, perhaps in several parts to
	// be added. Only dense parameters' places in the flat gradient are then written.
	Row func(start int, gradient []float32)
	// Sum must replace values with their sums over the workers that have a part
	// of this batch. BatchNorm then uses the statistics of the whole batch, and the
	// workers' gradients, weighted by their examples, average to the whole batch's.
	Sum func(values []float64) error
}

// SharedGradient is [Trainer.Gradient] for one of several workers.
func (t *Trainer) SharedGradient(ex Examples, grad []float32, s Sharing) (lossSum float64, err error) {
	t.sharing = s
	defer func() { t.sharing = Sharing{} }()
	return t.Gradient(ex, grad)
}

func (t *Trainer) currentPlans() *plan.Cache {
	if t.sharing.Sum == nil {
		return t.plans
	}
	if t.sharedPlans == nil {
		passes := append([]plan.Pass{plan.ShareBatch}, ops.TrainingPasses(t.model.graph, t.model.settings)...)
		t.sharedPlans = plan.NewCache(t.model.weights, true, passes...)
	}
	return t.sharedPlans
}

func (t *Trainer) fetch(g plan.RowGradient) {
	if t.sharing.Fetch == nil {
		return
	}
	t.starts = t.starts[:0]
	if g.Indices == nil {
		for row := range g.Height {
			t.starts = append(t.starts, g.Offset+row*g.Width)
		}
	}
	for _, index := range g.Indices {
		// The call that reads the rows reports an index out of range.
		if row := int(index); row >= -g.Height && row < g.Height {
			t.starts = append(t.starts, g.Offset+(row+g.Height)%g.Height*g.Width)
		}
	}
	slices.Sort(t.starts)
	if err := t.sharing.Fetch(slices.Compact(t.starts)); err != nil {
		plan.Failf("%w", err)
	}
}

func (t *Trainer) ready(offset int) {
	if t.sharing.Ready != nil {
		t.sharing.Ready(offset)
	}
}

func (t *Trainer) sum(values []float64) {
	if err := t.sharing.Sum(values); err != nil {
		plan.Failf("%w", err)
	}
}
