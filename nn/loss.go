package nn

import (
	"fmt"
	"math"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// LossKind chooses a loss function.
type LossKind uint8

const (
	// CrossEntropy takes logits [n, classes]; a target is a class's index.
	CrossEntropy LossKind = iota
	// BinaryCrossEntropy takes logits [n, 1]; a target is 0 or 1.
	BinaryCrossEntropy
	// Squared takes predictions [n, 1]; the loss is (prediction - target)².
	Squared
)

// Loss is what training minimises. It applies to a model's first output, unless it has Terms.
type Loss struct {
	Kind         LossKind
	ClassWeights []float32 // multiply each example's loss by its class's; nil means 1
	// Terms take the place of both, for a model with several targets or outputs.
	Terms []Term
}

// Examples is a training batch.
type Examples struct {
	Inputs  []Tensor
	Targets []float32 // one for each example or, for a loss with terms, a row for each
	Weights []float32 // multiply each example's loss; nil means 1
	Seeds   []uint64  // an example's dropout depends on its seed alone
	Images  []Images  // only for a model on a [Device]
}

// apply returns the sum of the weighted losses, and sets grad to the gradient
// of their mean.
func (l Loss) apply(output tensor.Tensor, ex Examples, grad []float32) (float64, error) {
	if l.Terms != nil {
		return l.applyTerms(output.Floats, ex, l.count(ex), grad)
	}
	if err := l.check(output.Shape, ex); err != nil {
		return 0, err
	}
	n := len(ex.Targets)
	width := len(grad) / n
	if l.Kind == CrossEntropy {
		kernels.LogSoftmax(grad, output.Floats, width)
	}
	var sum float64
	for i, target := range ex.Targets {
		var loss float64
		switch l.Kind {
		case CrossEntropy:
			loss = -float64(grad[i*width+int(target)])
		case BinaryCrossEntropy:
			z, y := float64(output.Floats[i]), float64(target)
			loss = max(z, 0) - z*y + math.Log1p(math.Exp(-math.Abs(z)))
			grad[i] = float32(1/(1+math.Exp(-z)) - y)
		case Squared:
			miss := float64(output.Floats[i]) - float64(target)
			loss, grad[i] = miss*miss, float32(2*miss)
		}
		sum += float64(l.weightOf(ex, i)) * loss
	}
	if l.Kind == CrossEntropy {
		kernels.Exp.Apply(grad, grad)
	}
	for i, target := range ex.Targets {
		row, share := grad[i*width:][:width], l.weightOf(ex, i)/float32(n)
		if l.Kind == CrossEntropy {
			row[int(target)]--
		}
		for j := range row {
			row[j] *= share
		}
	}
	return sum, nil
}

// count returns the number of examples.
func (l Loss) count(ex Examples) int {
	if l.Terms != nil && len(ex.Inputs) > 0 && len(ex.Inputs[0].Shape) > 0 {
		return ex.Inputs[0].Shape[0]
	}
	return len(ex.Targets)
}

func (l Loss) weightOf(ex Examples, i int) float32 {
	weight := float32(1)
	if ex.Weights != nil {
		weight = ex.Weights[i]
	}
	if l.ClassWeights != nil {
		weight *= l.ClassWeights[int(ex.Targets[i])]
	}
	return weight
}

// check compares the loss and the targets with the shape of the output.
func (l Loss) check(shape []int, ex Examples) error {
	n := len(ex.Targets)
	if len(shape) == 0 || shape[0] != n || tensor.Size(shape) == 0 {
		return fmt.Errorf("there are %d targets, but the model's output has shape %v", n, shape)
	}
	classes := tensor.Size(shape[1:])
	if l.Kind != CrossEntropy {
		if classes != 1 {
			return fmt.Errorf("this loss needs one output an example, but the model has %d", classes)
		}
		classes = 2
	}
	if l.Kind == Squared {
		return nil
	}
	if l.ClassWeights != nil && len(l.ClassWeights) != classes {
		return fmt.Errorf("there are %d class weights for %d classes", len(l.ClassWeights), classes)
	}
	for i, target := range ex.Targets {
		if !(target >= 0 && target < float32(classes)) || target != float32(int(target)) {
			return fmt.Errorf("example %d has target %v, which is not one of %d classes", i, target, classes)
		}
	}
	return nil
}
