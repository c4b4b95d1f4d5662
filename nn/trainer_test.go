package nn

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

var (
	sgd         = Optimizer{Kind: SGD, Momentum: 0.9, WeightDecay: 0.01}
	clippedAdam = Optimizer{Kind: AdamW, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, WeightDecay: 0.1, ClipNorm: 0.5}
)

// train takes a step on a new random batch of each size, and returns the weights.
func train(m *Model, opt Optimizer, batches ...int) []float32 {
	trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, opt)
	for i, n := range batches {
		must(trainer.Step(randomExamples(m, n, uint64(i)), opt, state, i+1, 0.01))
	}
	return m.Weights()
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	defer SetThreads(0)
	for name, model := range map[string]func() *Model{"mlp": fashionMLP, "cnn": fashionCNN, "every layer": everyLayer, "text": textModel} {
		var results [2][]float32
		for i := range results {
			SetThreads(i + 1)
			results[i] = train(model(), clippedAdam, 48, 5)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%s: 1 and 2 threads give different weights", name)
		}
	}
}

func TestStepAllocatesNothing(t *testing.T) {
	SetThreads(1) // a second thread gets its scratch memory at whichever step it first joins in
	defer SetThreads(0)
	for name, m := range map[string]*Model{"mlp": fashionMLP(), "cnn": fashionCNN(), "every layer": everyLayer(), "text": textModel()} {
		trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, clippedAdam)
		full, last := randomExamples(m, 8, 1), randomExamples(m, 3, 2)
		steps := func() {
			must(trainer.Step(full, clippedAdam, state, 1, 0.001))
			must(trainer.Step(last, clippedAdam, state, 2, 0.001))
		}
		steps()
		runtime.GC() // one that is under way would empty the kernels' pools of scratch memory
		if allocations := testing.AllocsPerRun(5, steps); allocations > 0 {
			t.Errorf("%s: two steps allocate %v times", name, allocations)
		}
	}
}

func TestApplyOverShardsEqualsStep(t *testing.T) {
	unclipped := clippedAdam
	unclipped.ClipNorm = 0
	table := everyLayer().Params()[slices.IndexFunc(everyLayer().Params(), func(p Param) bool { return p.Kind == Rows })]
	cuts := []int{0, 13, table.Offset + 7*table.rowSize(), table.Offset + table.Size() + 1001}
	for opt, starts := range map[Optimizer][]int{sgd: cuts, unclipped: cuts, clippedAdam: {0}} {
		m := everyLayer()
		weights, grad := m.Weights(), slices.Repeat([]float32{9}, len(m.Weights()))
		trainer, bounds, states := must(NewTrainer(m, Loss{})), append(starts, len(weights)), map[int][]float32{}
		for step := range 3 {
			must(trainer.Gradient(randomExamples(m, 16, uint64(step)), grad))
			for i, lo := range starts {
				hi := bounds[i+1]
				if step == 0 {
					states[i] = make([]float32, opt.Slots()*(hi-lo))
				}
				opt.Apply(m.Params(), lo, weights[lo:hi], grad[lo:hi], states[i], step+1, 0.01)
			}
		}
		if !slices.Equal(weights, train(everyLayer(), opt, 16, 16, 16)) {
			t.Errorf("%+v: the weights differ", opt)
		}
	}
}

func TestApplyDecaysOnlyWhatItShould(t *testing.T) {
	params := []Param{
		{"matrix", []int{1, 2}, 0, Dense}, {"bias", []int{1}, 2, Dense}, {"table", []int{2, 1}, 3, Rows},
		{"mean", []int{1}, 5, Statistic}, {"frozen", []int{1, 1}, 6, Frozen},
	}
	weights, grad := slices.Repeat([]float32{4}, 7), []float32{0, 3, 0, 0, 4, 9, 9}
	Optimizer{Kind: SGD, WeightDecay: 0.25, ClipNorm: 2.5}.Apply(params, 0, weights, grad, make([]float32, 7), 1, 1)
	if want := []float32{3, 1.5, 4, 4, 1, 4, 4}; !slices.Equal(weights, want) {
		t.Errorf("got %v, want %v", weights, want)
	}
}

func TestBatchNormTracksTheBatchAndTrainsOnOneRow(t *testing.T) {
	b := NewBuilder()
	m := must(b.Model("y", b.BatchNorm(b.Input("x", Float32, 1)), 1))
	trainer, grad := must(NewTrainer(m, Loss{Kind: Squared})), make([]float32, 4)
	batch := func(x ...float32) Examples {
		return Examples{Inputs: []Tensor{{Shape: []int{len(x), 1}, Floats: x}}, Targets: make([]float32, len(x))}
	}
	must(trainer.Gradient(batch(3), grad))
	requireNear(t, "gradient of one row", grad, []float32{18, 6, 0, 0}, 1e-3)
	requireNear(t, "weights after one row", m.Weights(), []float32{1, 0, 0, 1}, 0)
	must(trainer.Gradient(batch(1, 5), grad))
	requireNear(t, "weights after two rows", m.Weights(), []float32{1, 0, 0.1 * 3, 0.9 + 0.1*8}, 1e-6)
}

func TestStepRefusesABadBatchAndRecovers(t *testing.T) {
	m := everyLayer()
	start := slices.Clone(m.Weights())
	trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, sgd)
	for want, spoil := range map[string]func(*Examples){
		"example 1 has target 10":       func(ex *Examples) { ex.Targets[1] = 10 },
		"example 0 has target 0.5":      func(ex *Examples) { ex.Targets[0] = 0.5 },
		"there are 2 targets":           func(ex *Examples) { ex.Targets, ex.Seeds = ex.Targets[:2], ex.Seeds[:2] },
		"one target, weight and seed":   func(ex *Examples) { ex.Weights = []float32{1} },
		"needs a seed for each example": func(ex *Examples) { ex.Seeds = nil },
	} {
		ex := randomExamples(m, 4, 1)
		spoil(&ex)
		if _, err := trainer.Step(ex, sgd, state, 1, 0.01); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
	copy(m.Weights(), start)
	must(trainer.Step(randomExamples(m, 4, 0), sgd, state, 1, 0.01))
	if !slices.Equal(m.Weights(), train(everyLayer(), sgd, 4)) {
		t.Error("the failed steps changed the next one")
	}
}

func requireNear(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float32) bool { return math.Abs(float64(g-w)) <= tolerance }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, model := range []struct {
		name  string
		build func() *Model
	}{{"mlp", fashionMLP}, {"cnn", fashionCNN}} {
		b.Run(model.name, func(b *testing.B) {
			const batch = 128
			m := model.build()
			trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, adam)
			var batches []Examples
			for seed := range uint64(16) {
				batches = append(batches, randomExamples(m, batch, seed))
			}
			must(trainer.Gradient(batches[0], make([]float32, len(m.Weights()))))
			b.ReportAllocs()
			for step := 1; b.Loop(); step++ {
				must(trainer.Step(batches[step%len(batches)], adam, state, step, 0.001))
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)*60_000/batch, "s/epoch")
		})
	}
}
