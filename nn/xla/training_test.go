//go:build xla

package xla_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/internal/hlo"
)

// train takes steps on three batches in turn, and returns each step's mean loss.
func train(m *nn.Model, opt nn.Optimizer, rate float32, batch, steps int) (losses, state []float32) {
	state = make([]float32, opt.Slots()*len(m.Weights()))
	batches := []nn.Examples{examples(m, batch, 0), examples(m, batch, 1), examples(m, batch, 2)}
	must(0, must(nn.NewTrainer(m, nn.Loss{})).Steps(opt, state, nn.Course{
		First: 1, Count: steps,
		Next: func(step int) (nn.Examples, float32, error) { return batches[step%3], rate, nil },
		Done: func(_ int, sum float64) error {
			losses = append(losses, float32(sum)/float32(batch))
			return nil
		},
	}))
	return losses, state
}

func TestTenStepsFollowOurOwn(t *testing.T) {
	device := open(t)
	for name, c := range map[string]struct {
		build func() *nn.Model
		opt   nn.Optimizer
		rate  float32
		batch int
	}{
		"mlp": {mlp, adam, 1e-3, 32}, "cnn": {cnn, sgd, 1e-2, 8}, "lstm": {lstm, adam, 1e-2, 16},
		"recommender": {recommender, adam, 1e-2, 64}, "resnet18": {resnet18, sgd, 1e-3, 4}, "bert": {bert, adam, 1e-3, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := c.build()
			ours, theirs := copyOn(nil, start), copyOn(device, start)
			want, _ := train(ours, c.opt, c.rate, c.batch, 10)
			got, _ := train(theirs, c.opt, c.rate, c.batch, 10)
			for i := range want {
				if math.Abs(float64(got[i]-want[i])) > 1e-4 {
					t.Errorf("step %d has loss %v, want %v", i+1, got[i], want[i])
				}
			}
			requireClose(t, "losses", got, want, 1e-4)
			if want[0]-want[9] < 0.01 { // both are of the same batch
				t.Errorf("the losses %v hardly fall, so they show little", want)
			}
			inputs := examples(start, 3, 9).Inputs
			requireClose(t, "scores", must(ours.On(device).Run(inputs...))[0].Floats, must(ours.Run(inputs...))[0].Floats, 1e-5)
		})
	}
}

// Rows of an embedding that a step has not read keep their weights and state, whatever the decay and the momentum.
func TestStepsLeaveOurWeightsAndState(t *testing.T) {
	device := open(t)
	for _, c := range []struct {
		start *nn.Model
		opt   nn.Optimizer
	}{{recommender(), adam}, {normalised(), sgd}, {must(normalised().TrainingLast(2)), sgd}} {
		ours, theirs, again := copyOn(nil, c.start), copyOn(device, c.start), copyOn(device, c.start)
		_, want := train(ours, c.opt, 0.01, 8, 5)
		_, got := train(theirs, c.opt, 0.01, 8, 5)
		requireClose(t, "weights", theirs.Weights(), ours.Weights(), 1e-5)
		requireClose(t, "state", got, want, 1e-5)
		if train(again, c.opt, 0.01, 8, 5); !slices.Equal(again.Weights(), theirs.Weights()) {
			t.Error("the same steps gave other bits")
		}
	}
}

func gradientOf(m *nn.Model, loss nn.Loss, ex nn.Examples) []float32 {
	grad := make([]float32, len(m.Weights()))
	return append(grad, float32(must(must(nn.NewTrainer(m, loss)).Gradient(ex, grad))))
}

func TestEveryLossAgrees(t *testing.T) {
	device, start := open(t), recommender()
	ex := examples(start, 6, 0)
	check := func(m *nn.Model, loss nn.Loss) {
		t.Helper()
		got, want := gradientOf(m.On(device), loss, ex), gradientOf(m, loss, ex)
		last := len(want) - 1
		requireClose(t, fmt.Sprint("gradient of ", loss.Kind), got[:last], want[:last], 1e-6)
		requireClose(t, fmt.Sprint("loss of ", loss.Kind), got[last:], want[last:], 1e-6)
	}
	check(start, nn.Loss{ClassWeights: []float32{1, 2, 3, 4, 5, 4, 3, 2, 1, 0.5}})

	b := nn.NewBuilder()
	one := must(b.Model("y", b.Dense(b.Concat(b.Embedding(b.Input("a", nn.Int64), levels, 2), b.Embedding(b.Input("b", nn.Int64), levels, 2)), 1), 1))
	ex.Targets = []float32{0, 1, 1, 0, 1, 0}
	check(one, nn.Loss{Kind: nn.BinaryCrossEntropy, ClassWeights: []float32{1, 3}})
	check(one, nn.Loss{Kind: nn.Squared})

	unknown := float32(math.NaN())
	ex.Targets = []float32{0, 1, 2, unknown, 1, 7, unknown, 0, -1, 2, 1, 1}
	terms := []nn.Term{{Size: 2, Classes: 3, Score: 1}, {Size: 2, Classes: 3, Score: 4, ClassesLast: true, Weight: 2}}
	for kind := nn.BinaryCrossEntropy; kind <= nn.Given; kind++ {
		terms = append(terms, nn.Term{Kind: kind, Score: int(kind), Size: 2, Quantile: 0.8})
	}
	check(start, nn.Loss{Terms: terms})
}

// The worker's rows are wrong until it fetches them, and a second worker's sums are three times its own.
func TestSharedGradientAgrees(t *testing.T) {
	device, start := open(t), normalised()
	shared := func(m *nn.Model) (grad []float32, events map[string]int) {
		grad, events = make([]float32, len(m.Weights())), map[string]int{}
		table := m.Params()[m.TableOf(1)]
		clear(m.Weights()[table.Offset:][:table.Size()])
		must(must(nn.NewTrainer(m, nn.Loss{})).SharedGradient(examples(m, 5, 0), grad, nn.Sharing{
			Fetch: func(starts []int) error {
				for _, at := range starts {
					copy(m.Weights()[at:][:table.Shape[1]], start.Weights()[at:])
				}
				return nil
			},
			Ready: func(offset int) { events[fmt.Sprint("ready ", offset)]++ },
			Row: func(at int, row []float32) {
				for i, g := range row {
					grad[at+i] += g
				}
			},
			Sum: func(values []float64) error {
				events["sum"]++
				for i := range values {
					values[i] *= 4
				}
				return nil
			},
		}))
		return grad, events
	}
	ours, theirs := copyOn(nil, start), copyOn(device, start)
	want, wantEvents := shared(ours)
	got, gotEvents := shared(theirs)
	requireClose(t, "gradient", got, want, 1e-5)
	requireClose(t, "statistics", theirs.Weights(), ours.Weights(), 1e-6)
	if !maps.Equal(gotEvents, wantEvents) || gotEvents["sum"] != 4 {
		t.Errorf("got %v, want %v", gotEvents, wantEvents)
	}
}

func TestImagesCrossAsBytes(t *testing.T) {
	device, start := open(t), normalised()
	ex := examples(start, 4, 0)
	images := nn.Images{Mean: []float32{0.4, 0.5, 0.6}, Std: []float32{0.2, 0.3, 0.4}}
	const area = 6 * 5
	for i := range ex.Inputs[0].Floats {
		example, pixel, c := i/(3*area), i/3%area, i%3
		images.Pixels = append(images.Pixels, byte(i*i))
		ex.Inputs[0].Floats[(example*3+c)*area+pixel] = (float32(byte(i*i))/255 - images.Mean[c]) / images.Std[c]
	}
	want := gradientOf(copyOn(nil, start), nn.Loss{}, ex)
	ex.Inputs[0].Floats, ex.Images = nil, []nn.Images{images}
	got := gradientOf(copyOn(device, start), nn.Loss{}, ex)
	requireClose(t, "gradient", got[:len(got)-1], want[:len(want)-1], 1e-5)
}

func TestBF16RoundsAndStillLearns(t *testing.T) {
	device, start := open(t), cnn()
	exact, _ := train(copyOn(device, start), sgd, 1e-2, 8, 10)
	rounded, _ := train(copyOn(device, start).WithPrecision(nn.BF16), sgd, 1e-2, 8, 10)
	requireClose(t, "losses", rounded, exact, 1e-2)
	if slices.Equal(rounded, exact) {
		t.Error("nothing was rounded")
	}
}

func TestNoBufferLeaks(t *testing.T) {
	device := open(t).(hlo.Device)
	m := copyOn(device, recommender())
	ex, state := examples(m, 4, 0), make([]float32, adam.Slots()*len(m.Weights()))
	trainer, stop := must(nn.NewTrainer(m, nn.Loss{})), errors.New("stop")
	// Other tests' models may be collected meanwhile, so the count may only fall.
	before, early, late := device.Buffers(), 0, 0
	err := trainer.Steps(adam, state, nn.Course{
		First: 1, Count: 10_002,
		Next: func(int) (nn.Examples, float32, error) { return ex, 1e-3, nil },
		Done: func(step int, _ float64) error {
			switch step {
			case 1:
				early = device.Buffers()
			case 10_001:
				late = device.Buffers()
				return stop
			}
			return nil
		},
	})
	gradientOf(m, nn.Loss{}, ex)
	must(m.RunRows(ex.Inputs...))
	m.Release()
	if after := device.Buffers(); !errors.Is(err, stop) || late == 0 || late > early || after > before {
		t.Errorf("%v; %d buffers before, %d at the first step, %d at the last, %d after", err, before, early, late, after)
	}
}

func TestFaultsAreOurOwn(t *testing.T) {
	device, start := open(t), recommender()
	for want, spoil := range map[string]func(ex nn.Examples){
		"index 77 is out of range for 50 entries": func(ex nn.Examples) { ex.Inputs[1].Ints[2] = 77 },
		"not one of 10 classes":                   func(ex nn.Examples) { ex.Targets[1] = 10 },
	} {
		ex := examples(start, 4, 0)
		spoil(ex)
		step := func(m *nn.Model) string {
			_, err := must(nn.NewTrainer(m, nn.Loss{})).Step(ex, sgd, make([]float32, len(m.Weights())), 1, 0.1)
			return fmt.Sprint(err)
		}
		if got := step(copyOn(device, start)); !strings.Contains(got, want) || !strings.HasSuffix(step(copyOn(nil, start)), got) {
			t.Errorf("got %q, want %q", got, step(copyOn(nil, start)))
		}
	}
}
