package nn

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/graph"
	"github.com/gradbeam/gradbeam/nn/internal/ops"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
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

func TestRecurrentLayersMatchPyTorch(t *testing.T) {
	const steps, batch, width, hidden = 4, 3, 2, 3
	results := pytorch(t)
	for cell, want := range map[ops.Cell]struct{ Output, Gradient []float32 }{ops.LSTM: results.LSTM, ops.GRU: results.GRU} {
		var g graph.Graph
		var weights []float32
		gates := cell.Gates() * hidden
		for i, shape := range [][]int{{steps, batch, width}, {2, gates, width}, {2, gates, hidden}, {2, 2 * gates}} {
			g.AddParam(fmt.Sprint(i), graph.Dense, shape...)
			weights = append(weights, noise(i, 1, tensor.Size(shape))...)
		}
		op := ops.Recurrent{Cell: cell, Hidden: hidden, Direction: ops.Bidirectional, LinearBeforeReset: cell == ops.GRU}
		g.Outputs = must(g.AddNode("", op, append(slices.Clip(g.Params), graph.Constant(tensor.Vector[int64](4, 2, 3)))...))
		grad := make([]float32, len(weights))
		must(plan.NewCache(weights, true, ops.TrainingPasses(&g, ops.Settings{})...).Run(plan.Env{Gradient: grad, Loss: func(y tensor.Tensor, dy []float32) {
			requireNear(t, string(cell), y.Floats, want.Output, 1e-6)
			kernels.Affine(dy, y.Floats, 2/float32(len(dy)), 0)
		}}))
		requireNear(t, string(cell)+"'s gradient", grad, want.Gradient, 1e-6)
	}
}
