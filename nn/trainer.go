package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/offload"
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
	// onDevice takes the place of all plans, for a model on a device.
	onDevice map[deviceTask]*offload.Runner
	env      plan.Env

	// The batch in progress.
	examples Examples
	lossSum  float64
	seeds    []int64
	count    [1]int // the shape of seeds
	stepping bool

	// Step has the gradient of dense parameters in grad, and that of embeddings in tables.
	grad   []float32
	tables []*touchedRows
	spans  []span

	sharing Sharing
	// sharedPlans are those in which BatchNorm sees other workers' examples.
	sharedPlans *plan.Cache
	starts      []int
	scaled      []float32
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
	if m.resident != nil {
		t.onDevice = map[deviceTask]*offload.Runner{}
	}
	return t, nil
}

// Step takes one step of opt down the gradient that [Trainer.Gradient] gives, and
// returns the sum of the weighted losses before it. Steps count from 1; state is
// as [Optimizer.Slots] describes. Once it has seen a batch's shape, Step
// allocates nothing. On a [Device] it copies all weights there and back: see [Trainer.Steps].
func (t *Trainer) Step(ex Examples, opt Optimizer, state []float32, step int, rate float32) (lossSum float64, err error) {
	weights := t.model.weights
	if t.onDevice != nil {
		return t.stepOnDevice(ex, opt, state, step, rate)
	}
	if err := t.checkStep(opt, state, step); err != nil {
		return 0, err
	}
	if t.grad == nil {
		t.grad = make([]float32, len(weights))
		for _, p := range t.model.params {
			if p.Kind == Rows && p.Size() > 0 {
				t.tables = append(t.tables, newTouchedRows(p))
			}
		}
	}
	t.stepping = true
	if err = t.run(ex, t.grad); err == nil {
		t.update(opt, state, step, rate)
	}
	t.stepping = false
	for _, table := range t.tables {
		table.reset()
	}
	return t.lossSum, err
}

func (t *Trainer) update(opt Optimizer, state []float32, step int, rate float32) {
	t.spans = t.spans[:0]
	for _, p := range t.model.params {
		if p.Kind == Dense {
			t.spans = opt.appendSpan(t.spans, p, p.Offset, p.Offset+p.Size())
		}
	}
	squares := opt.squares(t.spans, t.grad)
	for _, table := range t.tables {
		squares += opt.squares([]span{{hi: len(table.grad)}}, table.grad)
	}
	scale := opt.clipScale(squares)
	for _, s := range t.spans {
		opt.stepSpan(s, t.model.weights, t.grad, state, step, rate, scale)
	}
	for _, table := range t.tables {
		table.step(opt, t.model.weights, state, step, rate, scale)
	}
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
	if err := t.load(ex, grad); err != nil {
		return err
	}
	if t.onDevice != nil {
		return t.gradientOnDevice()
	}
	_, err := t.currentPlans().Run(t.env)
	return err
}

// load checks a batch, and makes it the one in progress.
func (t *Trainer) load(ex Examples, grad []float32) error {
	if len(ex.Images) > 0 && t.onDevice == nil {
		return errors.New("only a device takes images as bytes")
	}
	n := t.loss.count(ex)
	if n == 0 || (ex.Weights != nil && len(ex.Weights) != n) || (ex.Seeds != nil && len(ex.Seeds) != n) {
		return fmt.Errorf("a batch needs one target, weight and seed an example, but has %d, %d and %d", n, len(ex.Weights), len(ex.Seeds))
	}
	inputs, err := t.model.appendInputs(t.env.Inputs[:0], ex.Inputs, ex.Images)
	if err != nil {
		return err
	}
	t.seeds, t.count[0] = t.seeds[:0], len(ex.Seeds)
	for _, seed := range ex.Seeds {
		t.seeds = append(t.seeds, int64(seed))
	}
	t.env.Inputs = append(inputs, tensor.Tensor{Shape: t.count[:], Ints: t.seeds})
	t.env.Gradient, t.env.Examples, t.examples = grad, n, ex
	return nil
}

func (t *Trainer) applyLoss(output tensor.Tensor, grad []float32) {
	var err error
	if t.lossSum, err = t.loss.apply(output, t.examples, grad); err != nil {
		plan.Failf("%w", err)
	}
}

func (t *Trainer) addRows(g plan.RowGradient) {
	switch {
	case t.stepping:
		i := slices.IndexFunc(t.tables, func(table *touchedRows) bool { return table.Offset == g.Offset })
		g.Each(t.tables[i].add)
	case t.sharing.Row != nil:
		g.Each(func(start int, row []float32, scale float32) {
			t.scaled = resized(t.scaled, len(row))
			kernels.Affine(t.scaled, row, scale, 0)
			t.sharing.Row(start, t.scaled)
		})
	default:
		g.Each(func(start int, row []float32, scale float32) {
			ops.AddScaled(t.env.Gradient[start:][:len(row)], row, scale)
		})
	}
}
