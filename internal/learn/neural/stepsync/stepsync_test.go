package stepsync_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/learn/compress"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/learn/mesh/meshtest"
	"github.com/gradbeam/gradbeam/internal/learn/neural/stepsync"
	"github.com/gradbeam/gradbeam/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// problem is a model with an embedding, whose batches are a function of the step.
type problem struct {
	levels, width, hidden int
	batchNorm             bool
	// sizes gives each worker's examples in a step.
	sizes []int
}

func (p problem) model() *nn.Model {
	b := nn.NewBuilder()
	x := b.Concat(b.Input("x", nn.Float32, 20), b.Embedding(b.Input("id", nn.Int64), p.levels, p.width))
	for range 3 {
		if x = b.Dense(x, p.hidden); p.batchNorm {
			x = b.BatchNorm(x)
		}
		x = b.Activate(x, nn.Tanh)
	}
	return must(b.Model("y", b.Dense(x, 3), 1))
}

func (p problem) before(worker int) (examples int) {
	for _, n := range p.sizes[:worker] {
		examples += n
	}
	return examples
}

func (p problem) examples(step, from, to int) (ex nn.Examples) {
	x, ids := nn.Tensor{Shape: []int{to - from, 20}}, nn.Tensor{Shape: []int{to - from}}
	for i := from; i < to; i++ {
		r := rand.New(rand.NewPCG(uint64(step), uint64(i)))
		for range 20 {
			x.Floats = append(x.Floats, float32(r.NormFloat64()))
		}
		ids.Ints, ex.Targets = append(ids.Ints, r.Int64N(int64(p.levels))), append(ex.Targets, float32(r.IntN(3)))
	}
	ex.Inputs = []nn.Tensor{x, ids}
	return ex
}

func config(m *nn.Model, opt nn.Optimizer, steps int) stepsync.Config {
	return stepsync.Config{Params: m.Params(), Optimizer: opt, Rate: func(int64) float32 { return 0.05 }, Steps: steps, Codec: compress.Exact{}}
}

// alone trains on the workers' examples as one batch.
func (p problem) alone(c stepsync.Config) []float32 {
	m := p.model()
	trainer, state := must(nn.NewTrainer(m, nn.Loss{})), make([]float32, c.Optimizer.Slots()*len(m.Weights()))
	for step := range c.Steps {
		must(trainer.Step(p.examples(step, 0, p.before(len(p.sizes))), c.Optimizer, state, step+1, c.Rate(0)))
	}
	return m.Weights()
}

// round runs each worker's steps, and gives the owners' weights with the most bytes that one sent.
func round(t *testing.T, workers int, c stepsync.Config, initial []float32,
	work func(m *mesh.Mesh, r *stepsync.Replica, weights, grad []float32) error,
) (result []float32, sent int64) {
	t.Helper()
	result, meshes := make([]float32, len(initial)), make([]*mesh.Mesh, workers)
	errs := meshtest.RunAll(t.Context(), meshtest.Configs(t, workers), func(m *mesh.Mesh) error {
		meshes[m.Worker()] = m
		weights, grad := slices.Clone(initial), make([]float32, len(initial))
		r, err := stepsync.Start(m, c, weights, grad, func(p stepsync.Piece) error {
			copy(p.Weights, initial[p.Offset:])
			return nil
		})
		if err != nil {
			return err
		}
		if err := work(m, r, weights, grad); err != nil {
			return err
		}
		owned, err := r.Finish()
		for _, p := range owned {
			copy(result[p.Offset:], p.Weights)
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	for _, m := range meshes {
		bytes, _ := m.Traffic()
		sent = max(sent, bytes)
	}
	return result, sent
}

func (p problem) together(t *testing.T, c stepsync.Config) (result []float32, sent int64) {
	t.Helper()
	var sharers []int
	for worker, n := range p.sizes {
		if n > 0 && p.batchNorm {
			sharers = append(sharers, worker)
		}
	}
	model := p.model()
	return round(t, len(p.sizes), c, model.Weights(), func(m *mesh.Mesh, r *stepsync.Replica, weights, grad []float32) error {
		trainer, from, n := must(nn.NewTrainer(model.WithWeights(weights), nn.Loss{})), p.before(m.Worker()), p.sizes[m.Worker()]
		for step := range c.Steps {
			if err := r.Await(); err != nil {
				return err
			}
			sharing := r.Begin(float32(n)/float32(p.before(len(p.sizes))), sharers)
			if n > 0 {
				if _, err := trainer.SharedGradient(p.examples(step, from, from+n), grad, sharing); err != nil {
					return err
				}
			}
			r.End()
		}
		return nil
	})
}

func largestGap(a, b []float32) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

func distance(a, b []float32) (d float64) {
	for i := range a {
		d += float64(a[i]-b[i]) * float64(a[i]-b[i])
	}
	return math.Sqrt(d)
}

var sgd = nn.Optimizer{Kind: nn.SGD, Momentum: 0.9, WeightDecay: 0.01}

func TestWorkersInStepEqualOneLargeBatch(t *testing.T) {
	clipped := sgd
	clipped.ClipNorm = 0.1
	adam := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 0.01, WeightDecay: 0.1}
	for name, test := range map[string]struct {
		problem
		nn.Optimizer
	}{
		"several buckets":        {problem{50, 4, 300, false, []int{8, 8, 8}}, sgd},
		"adam":                   {problem{50, 4, 16, false, []int{5, 6}}, adam},
		"clipping":               {problem{50, 4, 300, false, []int{8, 7, 8}}, clipped},
		"empty shares":           {problem{3, 2, 2, false, []int{0, 3, 0, 0, 1, 0}}, sgd},
		"synchronised BatchNorm": {problem{50, 4, 16, true, []int{9, 0, 1, 6}}, sgd},
	} {
		c := config(test.model(), test.Optimizer, 10)
		want := test.alone(c)
		if moved := largestGap(want, test.model().Weights()); moved < 1e-3 {
			t.Errorf("%s: the weights move by only %v, so the comparison shows nothing", name, moved)
		}
		for _, c.Server = range []bool{false, true} {
			if got, _ := test.together(t, c); !(largestGap(got, want) <= 1e-5) {
				t.Errorf("%s, server %t: off by %v", name, c.Server, largestGap(got, want))
			}
		}
	}
}

func TestCompressionSavesBytesAndGivesTheSameBitsEachTime(t *testing.T) {
	p := problem{50, 4, 300, false, []int{8, 8, 8}}
	c := config(p.model(), sgd, 30)
	want, exactBytes := p.together(t, c)
	for codec, bounds := range map[compress.Codec]struct{ saving, error float64 }{compress.BF16{}: {1.9, 0.01}, compress.Threshold{}: {25, 0.9}} {
		c.Codec = codec
		got, bytes := p.together(t, c)
		saving, off := float64(exactBytes)/float64(bytes), distance(got, want)/distance(want, p.model().Weights())
		if saving < bounds.saving || !(off < bounds.error) {
			t.Errorf("%T: %.1f times fewer bytes, and off by %.3f of the way", codec, saving, off)
		}
		if again, _ := p.together(t, c); !slices.Equal(again, got) {
			t.Errorf("%T: a second run differs", codec)
		}
	}
}

func TestAServerSendsLittleOfALargeTable(t *testing.T) {
	const rows, width, steps = 1_000_000, 32, 20
	p := problem{rows, width, 16, false, []int{256, 256}}
	c := config(p.model(), sgd, steps)
	c.Server = true
	got, sent := p.together(t, c)
	share := float64(int64(len(p.sizes))*sent) / steps / (4 * rows * width)
	if t.Logf("all workers send %.4f%% of the table in a step", 100*share); share >= 0.01 {
		t.Error("that is not under 1%")
	}
	if gap := largestGap(got, p.alone(c)); !(gap <= 1e-5) {
		t.Errorf("the result is off by %v", gap)
	}
}

// counting makes each worker's pushes readable from the weights: worker w's each
// add 1 to element w of every owner's part.
func counting(workers, steps int) (stepsync.Config, func(r *stepsync.Replica, worker int, grad []float32)) {
	c := stepsync.Config{
		Params: []nn.Param{{Shape: []int{workers * workers}}}, Rate: func(int64) float32 { return 1 }, Steps: steps, Codec: compress.Exact{},
	}
	return c, func(r *stepsync.Replica, worker int, grad []float32) {
		r.Begin(1, nil)
		for owner := range workers {
			grad[owner*workers+worker] = -1
		}
		r.End()
	}
}

func TestTheStalenessBoundHoldsWithASlowWorker(t *testing.T) {
	const workers, steps, slow = 3, 24, 1
	for _, bound := range []int{0, 1, 4, math.MaxInt32} {
		c, push := counting(workers, steps)
		c.Server, c.Staleness = true, bound
		var begun [workers]atomic.Int64
		var stalest [workers]int
		result, _ := round(t, workers, c, make([]float32, workers*workers), func(m *mesh.Mesh, r *stepsync.Replica, weights, grad []float32) error {
			for step := range steps {
				if err := r.Await(); err != nil {
					return err
				}
				stalest[m.Worker()] = max(stalest[m.Worker()], step-int(math.Round(float64(slices.Min(weights)))))
				begun[m.Worker()].Store(int64(step))
				// The slow worker lets the others get as far as they may, and gives them time to go further.
				for m.Worker() == slow && min(begun[0].Load(), begun[2].Load()) < int64(min(step+bound, steps-1)) {
					time.Sleep(time.Millisecond)
				}
				if m.Worker() == slow {
					time.Sleep(2 * time.Millisecond)
				}
				push(r, m.Worker(), grad)
			}
			return nil
		})
		if want := min(bound, steps-1); stalest[0] != want || stalest[2] != want || stalest[slow] > want {
			t.Errorf("bound %d: the workers' weights lacked up to %v steps", bound, stalest)
		}
		if gap := largestGap(result, slices.Repeat([]float32{steps}, len(result))); gap > 1e-3 {
			t.Errorf("bound %d: not every push was applied once: %v", bound, result)
		}
	}
}

func TestABucketLeavesBeforeTheBackwardPassEnds(t *testing.T) {
	p := problem{50, 4, 300, false, []int{4, 4}}
	model := p.model()
	round(t, 2, config(model, sgd, 1), model.Weights(), func(m *mesh.Mesh, r *stepsync.Replica, weights, grad []float32) error {
		heard := func() bool {
			_, received := m.Traffic()
			return received > 100_000
		}
		sharing, announced := r.Begin(0.5, nil), 0
		ready := sharing.Ready
		// Both workers stop with half of their gradients done, until the other's have come.
		sharing.Ready = func(offset int) {
			ready(offset)
			announced++
			for began := time.Now(); announced == 4 && !heard(); time.Sleep(time.Millisecond) {
				if time.Since(began) > time.Minute {
					t.Error("nothing was sent during the backward pass")
					return
				}
			}
		}
		_, err := must(nn.NewTrainer(model.WithWeights(weights), nn.Loss{})).SharedGradient(p.examples(0, 0, 4), grad, sharing)
		r.End()
		return err
	})
}
