package nn

import (
	"encoding/json"
	"os"
	"testing"
)

// pytorchResults is what testdata/pytorch.py writes.
type pytorchResults struct {
	Losses    []float32
	LSTM, GRU struct{ Output, Gradient []float32 }
}

func pytorch(t *testing.T) (results pytorchResults) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile("testdata/pytorch.json")), &results); err != nil {
		t.Fatal(err)
	}
	return results
}

// noise is the script's function of that name.
func noise(stream int, spread float64, n int) []float32 {
	const prime = 1<<31 - 1
	values := make([]float32, n)
	for i := range values {
		h := int64(i+1_000_003*stream) * 48271 % prime
		h = (h*h + 12345) % prime
		h = h * h % prime
		values[i] = float32((float64(h)/prime*2 - 1) * spread)
	}
	return values
}

func TestTenAdamStepsOfTheCNNMatchPyTorch(t *testing.T) {
	const batch = 16
	m := fashionCNN()
	for i, spread := range []float64{0.5, 0.1, 0.1, 0.1, 0.03, 0.1, 0.1, 0.1} {
		p := m.Params()[i]
		copy(m.Weights()[p.Offset:], noise(i, spread, p.Size()))
	}
	trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, adam)
	losses := make([]float32, 10)
	for step := range losses {
		ex := Examples{Inputs: []Tensor{{Shape: []int{batch, 1, 28, 28}, Floats: noise(100+step%2, 1, batch*28*28)}}}
		for i := range batch {
			ex.Targets = append(ex.Targets, float32((i+step%2)%10))
		}
		losses[step] = float32(must(trainer.Step(ex, adam, state, step+1, 1e-3)) / batch)
	}
	t.Logf("losses: %v", losses)
	requireNear(t, "losses", losses, pytorch(t).Losses, 1e-4)
}
