package predictor

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn"
)

// measureTensors runs a record of zeros, to learn the widths of the chosen tensors.
func (p *Predictor) measureTensors() (found []Output, err error) {
	err = p.tensors.Run(p.blankRecord(), func(_, _ int, results []nn.Tensor) {
		for i, info := range p.view.Outputs() {
			found = append(found, Output{Name: info.Name, dtype: info.DType, width: size(results[i])})
		}
	})
	return found, err
}

func (p *Predictor) blankRecord() [][]byte { return [][]byte{make([]byte, p.Spec.RecordSize())} }

const defaultThreshold = 0.5

// decide returns the predicted class. The threshold is compared with the
// probability as it is written out, so the two columns always agree.
func decide(logits []float32) int {
	if len(logits) > 1 {
		return max(0, slices.Index(logits, slices.Max(logits))) // NaN has no index
	}
	return bit(sigmoid(logits[0]) >= defaultThreshold)
}

func sigmoid(z float32) float32 { return float32(1 / (1 + math.Exp(-float64(z)))) }

// softmax fills out with each class's probability.
func softmax(out, logits []float32) {
	if len(logits) == 1 {
		out[0], out[1] = sigmoid(-logits[0]), sigmoid(logits[0])
		return
	}
	top, sum := float64(slices.Max(logits)), 0.0
	for i, z := range logits {
		out[i] = float32(math.Exp(float64(z) - top))
		sum += float64(out[i])
	}
	for i := range out {
		out[i] = float32(float64(out[i]) / sum)
	}
}
