package architecture

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

// fit takes steps with the optimiser's usual settings.
func fit(m *nn.Model, loss nn.LossKind, steps int, batch func(step int) nn.Examples) {
	trainer := must(nn.NewTrainer(m, nn.Loss{Kind: loss}))
	adam := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: 0.01}
	state, schedule := make([]float32, 2*len(m.Weights())), nn.Schedule{Rate: 0.002, Steps: steps, Cosine: true}
	for step := range steps {
		ex := batch(step)
		for i := range ex.Targets {
			ex.Seeds = append(ex.Seeds, uint64(step*len(ex.Targets)+i))
		}
		must(trainer.Step(ex, adam, state, step+1, schedule.At(step)))
	}
}

// phrases draws texts that all have the words 2 and 3 side by side. Their order is the label.
func phrases(random *rand.Rand, n, length int) nn.Examples {
	ids, targets := make([]int64, n*length), make([]float32, n)
	for i := range n {
		words := ids[i*length:][:2+random.IntN(9)]
		for j := range words {
			words[j] = 4 + random.Int64N(26)
		}
		at, label := random.IntN(len(words)-1), random.IntN(2)
		words[at+label], words[at+1-label], targets[i] = 2, 3, float32(label)
	}
	return nn.Examples{Inputs: []nn.Tensor{{Shape: []int{n, length}, Ints: ids}}, Targets: targets}
}

func TestTextPresetsLearnWordOrder(t *testing.T) {
	for _, preset := range []string{"textcnn", "lstm", "gru"} {
		m, random := build(Design{Preset: preset}, 1, review), rand.New(rand.NewPCG(1, 1))
		fit(m, nn.BinaryCrossEntropy, 150, func(int) nn.Examples { return phrases(random, 32, 10) })
		test, right := phrases(random, 200, 10), 0
		for i, z := range must(m.Run(test.Inputs...))[0].Floats {
			if (z > 0) == (test.Targets[i] == 1) {
				right++
			}
		}
		if right < 196 {
			t.Errorf("%s gets %d of 200 right", preset, right)
		}
	}
}

func TestPaddingChangesNothing(t *testing.T) {
	stacked := []Layer{
		{Type: "residual", Layers: []Layer{{Type: "conv", Filters: 64, Kernel: 4}}}, {Type: "layernorm"},
		{Type: "gru", Units: 5}, {Type: "dropout", Rate: 0.1}, {Type: "lstm", Units: 4, Bidirectional: true},
	}
	for _, d := range []Design{{Preset: "linear"}, {Preset: "mlp"}, {Preset: "bag"}, {Preset: "textcnn"}, {Preset: "lstm"}, {Preset: "gru"}, {Layers: stacked}} {
		m := build(d, 3, review, title)
		for i := range m.Weights() { // the padding's embedding too
			m.Weights()[i] += float32(math.Sin(float64(i))) / 10
		}
		run := func(length int) []float32 {
			ids := nn.Tensor{Shape: []int{3, length}, Ints: make([]int64, 3*length)}
			copy(ids.Ints, []int64{5, 6, 7})
			ids.Ints[length] = 9
			return must(m.Run(ids, ids))[0].Floats
		}
		if tight, padded := run(3), run(11); !slices.EqualFunc(tight, padded, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-5 }) {
			t.Errorf("%v gives %v, but %v with more padding", d, tight, padded)
		}
	}
}

// ratings have a bias for each user and item, tastes of rank 4 with a deviation of
// 0.8, and noise of 0.5. Biases alone cannot get below an error of 0.94.
func ratings(n int) nn.Examples {
	random := rand.New(rand.NewPCG(2, 2))
	traits := make([][5]float64, user.Levels+item.Levels)
	for i := range traits {
		for j := range traits[i] {
			traits[i][j] = random.NormFloat64()
		}
	}
	ex := nn.Examples{Inputs: make([]nn.Tensor, 2)}
	for range n {
		u, i := random.IntN(user.Levels), random.IntN(item.Levels)
		p, q := traits[u], traits[user.Levels+i]
		rating := 0.4*(p[4]+q[4]+p[0]*q[0]+p[1]*q[1]+p[2]*q[2]+p[3]*q[3]) + 0.5*random.NormFloat64()
		ex.Inputs[0].Ints, ex.Inputs[1].Ints = append(ex.Inputs[0].Ints, int64(u)), append(ex.Inputs[1].Ints, int64(i))
		ex.Targets = append(ex.Targets, float32(rating))
	}
	return ex
}

func TestTheRecommenderLearnsTastes(t *testing.T) {
	const rows, batch, heldOut = 250 * 64, 64, 2000
	all := ratings(rows + heldOut)
	part := func(lo, n int) (ex nn.Examples) {
		for _, x := range all.Inputs {
			ex.Inputs = append(ex.Inputs, nn.Tensor{Shape: []int{n}, Ints: x.Ints[lo:][:n]})
		}
		ex.Targets = all.Targets[lo:][:n]
		return ex
	}
	m := build(Design{}, 1, user, item)
	fit(m, nn.Squared, 12*rows/batch, func(step int) nn.Examples { return part(step*batch%rows, batch) })
	test, squares := part(rows, heldOut), 0.0
	for i, y := range must(m.Run(test.Inputs...))[0].Floats {
		squares += math.Pow(float64(y-test.Targets[i]), 2)
	}
	rmse := math.Sqrt(squares / heldOut)
	if t.Logf("held-out RMSE %.3f", rmse); !(rmse < 0.65) {
		t.Fail()
	}
}
