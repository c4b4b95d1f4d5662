package neural

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

func convolutional(t *testing.T, batchNorm bool, seed uint64) *nn.Model {
	b := nn.NewBuilder()
	x := b.Input("image", nn.Float32, 3, 6, 6)
	for range 2 {
		if x = b.Conv(x, nn.Convolution{Window: nn.Window{Size: 3}, Filters: 24}); batchNorm {
			x = b.BatchNorm(x)
		}
		x = b.Activate(x, nn.ReLU)
	}
	m, err := b.Model("logits", b.Dense(b.Flatten(x), 3), seed)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAnUntrainedNetworkAndAFoldedOneAreNoticed(t *testing.T) {
	for seed := range uint64(30) {
		if got := examine(convolutional(t, seed%2 == 0, seed)); !got.untrained || got.folded != (seed%2 == 1) {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
	m, random := convolutional(t, false, 0), rand.New(rand.NewPCG(1, 2))
	trainer, _ := nn.NewTrainer(m, nn.Loss{})
	adam, state := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}, make([]float32, 2*len(m.Weights()))
	for step := range 200 {
		x := nn.Tensor{Shape: []int{1, 3, 6, 6}, Floats: make([]float32, 108)}
		for i := range x.Floats {
			x.Floats[i] = float32(random.NormFloat64()) + float32(min(i/36^step%3, 1))
		}
		if _, err := trainer.Step(nn.Examples{Inputs: []nn.Tensor{x}, Targets: []float32{float32(step % 3)}}, adam, state, step+1, 0.01); err != nil {
			t.Fatal(err)
		}
	}
	if examine(m).untrained {
		t.Error("a trained network looks untrained")
	}
}

func TestTheHeadIsFittedInTheFeaturesOwnUnits(t *testing.T) {
	const count = 400
	random, x := rand.New(rand.NewPCG(3, 4)), nn.Tensor{Shape: []int{count, 3}}
	var targets []float32
	for range count {
		a, b := 5+0.02*random.NormFloat64(), -1+0.03*random.NormFloat64()
		x.Floats, targets = append(x.Floats, float32(a), float32(b), 7), append(targets, float32(30*(a-5)-20*(b+1)))
	}
	head := make([]float32, 4)
	if err := fitHead(t.Context(), head, nn.Examples{Inputs: []nn.Tensor{x}, Targets: targets}, len(targets), nn.Loss{Kind: nn.Squared}, 1); err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{30, -20, 0, -170} {
		if math.Abs(float64(head[i])-want) > 0.01*math.Abs(want)+1e-3 {
			t.Errorf("the head is %v, want 30, -20, 0 and a bias of -170", head)
		}
	}
}
