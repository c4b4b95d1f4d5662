package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// Trainer trains a model's weights in place. It belongs to one goroutine. The
// caller may overwrite the weights between calls, but for those that are [Frozen].
type Trainer struct {
	model *Model
	loss  Loss
	plans *plan.Cache
	env   plan.Env

	// The batch in progress.
	examples Examples
	lossSum  float64
	seeds    []int64
	count    [1]int // the shape of seeds
	touched  []int  // where the embedding rows that have a gradient start

	grad  []float32 // Step's; between steps, its embeddings are all zero
	spans []span

	sharing Sharing
	// sharedPlans are those in which BatchNorm sees other workers' examples.
	sharedPlans *plan.Cache
	starts      []int
}

// NewTrainer returns a trainer that minimises loss.
func NewTrainer(m *Model, loss Loss) (*Trainer, error) {
	switch {
	case m.unreadable != nil:
		return nil, m.unreadable
	case m.settings.Precision == kernels.Int8:
		return nil, errors.New("a model cannot be trained in int8")
	case loss.Kind > Squared:
		return nil, fmt.Errorf("unknown kind of loss %d", loss.Kind)
	case loss.Kind == Squared && loss.ClassWeights != nil:
		return nil, errors.New("a squared loss has no classes to weigh")
	case loss.Terms != nil && loss.ClassWeights != nil:
		return nil, errors.New("a loss with terms takes no class weights")
	}
	if loss.Terms != nil && len(m.graph.Outputs) > 1 {
		var err error
		if m, err = m.derive(surgery.Joined(m.graph)); err != nil {
			return nil, err
		}
	}
	t := &Trainer{model: m, loss: loss, plans: plan.NewCache(m.weights, true, ops.TrainingPasses(m.graph, m.settings)...)}
	t.env = plan.Env{Loss: t.applyLoss, Rows: t.addRows, Fetch: t.fetch, Ready: t.ready, Sum: t.sum}
	return t, nil
}

// Step takes one step of opt down the gradient that [Trainer.Gradient] gives, and
// returns the sum of the weighted losses before it. Steps count from 1; state is
// as [Optimizer.Slots] describes. Once it has seen a batch's shape, Step
// allocates nothing.
func (t *Trainer) Step(ex Examples, opt Optimizer, state []float32, step int, rate float32) (lossSum float64, err error) {
	weights := t.model.weights
	if len(state) != opt.Slots()*len(weights) {
		return 0, fmt.Errorf("the optimiser needs %d numbers of state, but got %d", opt.Slots()*len(weights), len(state))
	}
	if step < 1 {
		return 0, fmt.Errorf("steps count from 1, but got %d", step)
	}
	if t.grad == nil {
		t.grad = make([]float32, len(weights))
	}
	if err := t.run(ex, t.grad); err != nil {
		clear(t.grad)
		return 0, err
	}
	t.findSpans(opt)
	opt.update(t.spans, weights, t.grad, state, step, rate)
	t.clearRows()
	return t.lossSum, nil
}

// Gradient returns the sum of the examples' weighted losses, and sets grad, which
// is laid out like the weights, to the gradient of that sum divided by their
// number. It updates running statistics, and gives them a gradient of zero.
func (t *Trainer) Gradient(ex Examples, grad []float32) (lossSum float64, err error) {
	if len(grad) != len(t.model.weights) {
		return 0, fmt.Errorf("the model has %d weights, but the gradient has %d", len(t.model.weights), len(grad))
	}
	for _, p := range t.model.params {
		if p.Kind != Dense && t.sharing.Row == nil {
			clear(grad[p.Offset:][:p.Size()])
		}
	}
	if err := t.run(ex, grad); err != nil {
		return 0, err
	}
	return t.lossSum, nil
}

// run sets the gradients of dense parameters in grad, and adds those of embeddings.
func (t *Trainer) run(ex Examples, grad []float32) error {
	n := t.loss.count(ex)
	if n == 0 || (ex.Weights != nil && len(ex.Weights) != n) || (ex.Seeds != nil && len(ex.Seeds) != n) {
		return fmt.Errorf("a batch needs one target, weight and seed an example, but has %d, %d and %d", n, len(ex.Weights), len(ex.Seeds))
	}
	inputs, err := t.model.appendInputs(t.env.Inputs[:0], ex.Inputs)
	if err != nil {
		return err
	}
	t.seeds, t.count[0] = t.seeds[:0], len(ex.Seeds)
	for _, seed := range ex.Seeds {
		t.seeds = append(t.seeds, int64(seed))
	}
	t.env.Inputs = append(inputs, tensor.Tensor{Shape: t.count[:], Ints: t.seeds})
	t.env.Gradient, t.env.Examples, t.examples, t.touched = grad, n, ex, t.touched[:0]
	_, err = t.currentPlans().Run(t.env)
	return err
}

func (t *Trainer) applyLoss(output tensor.Tensor, grad []float32) {
	var err error
	if t.lossSum, err = t.loss.apply(output, t.examples, grad); err != nil {
		plan.Failf("%w", err)
	}
}

func (t *Trainer) addRows(g plan.RowGradient) {
	for start, row := range g.Each {
		if t.sharing.Row != nil {
			t.sharing.Row(start, row)
			continue
		}
		kernels.Axpy(t.env.Gradient[start:][:len(row)], row, 1)
		t.touched = append(t.touched, start)
	}
}

// findSpans lists what Optimizer.Apply would step, without reading all the rows
// of the embeddings.
func (t *Trainer) findSpans(opt Optimizer) {
	slices.Sort(t.touched)
	t.touched = slices.Compact(t.touched)
	t.spans = slices.Grow(t.spans[:0], len(t.model.params)+cap(t.touched))
	for p, rows := range t.paramsWithRows {
		if p.Kind == Dense {
			t.spans = opt.appendSpan(t.spans, p, p.Offset, p.Offset+p.Size())
		}
		for _, start := range rows {
			t.spans = opt.appendRow(t.spans, p, start, t.grad)
		}
	}
}

func (t *Trainer) clearRows() {
	for p, rows := range t.paramsWithRows {
		for _, start := range rows {
			clear(t.grad[start:][:p.rowSize()])
		}
	}
}

// paramsWithRows yields each parameter with its part of touched, once that is sorted.
func (t *Trainer) paramsWithRows(yield func(Param, []int) bool) {
	rest := t.touched
	for _, p := range t.model.params {
		n, _ := slices.BinarySearch(rest, p.Offset+p.Size())
		if !yield(p, rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}
