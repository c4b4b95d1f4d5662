package nn

import (
	"fmt"
	"math"
	"testing"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

func TestLosses(t *testing.T) {
	ln3 := float32(math.Log(3))
	for name, c := range map[string]struct {
		loss                     Loss
		output, targets, weights []float32
		sum                      float64
		grad                     []float32
	}{
		"cross-entropy": {
			Loss{Kind: CrossEntropy, ClassWeights: []float32{1, 3}}, []float32{0, ln3, 1000, 0}, []float32{0, 1}, []float32{2, 1},
			2*math.Log(4) + 3*1000, []float32{-0.75, 0.75, 1.5, -1.5},
		},
		"binary": {
			Loss{Kind: BinaryCrossEntropy, ClassWeights: []float32{1, 3}}, []float32{ln3, -1000}, []float32{0, 1}, []float32{2, 1},
			2*math.Log(4) + 3*1000, []float32{0.75, -1.5},
		},
		"squared": {Loss{Kind: Squared}, []float32{1, 5}, []float32{3, 2}, nil, 4 + 9, []float32{-2, 3}},
	} {
		grad := make([]float32, len(c.output))
		output := tensor.Tensor{Shape: []int{2, len(c.output) / 2}, Floats: c.output}
		if sum := must(c.loss.apply(output, Examples{Targets: c.targets, Weights: c.weights}, grad)); math.Abs(sum-c.sum) > 1e-5 {
			t.Errorf("%s: the losses sum to %v, want %v", name, sum, c.sum)
		}
		requireNear(t, name, grad, c.grad, 1e-6)
	}
}

func TestSchedule(t *testing.T) {
	for schedule, want := range map[Schedule][]float32{
		{Rate: 4, Warmup: 2, Steps: 5, Cosine: true}: {2, 4, 4, 3, 1, 0, 0},
		{Rate: 4, Warmup: 4, Steps: 5}:               {1, 2, 3, 4, 4, 4, 4},
	} {
		got := make([]float32, len(want))
		for step := range got {
			got[step] = schedule.At(step)
		}
		requireNear(t, fmt.Sprintf("%+v", schedule), got, want, 1e-6)
	}
}
