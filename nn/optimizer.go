package nn

// OptimizerKind chooses an update rule.
type OptimizerKind uint8

const (
	// SGD is gradient descent with momentum, as in PyTorch.
	SGD OptimizerKind = iota
	// AdamW is Adam with decoupled weight decay, as in PyTorch.
	AdamW
)

// Optimizer turns gradients into changes of weights. No field has a default.
type Optimizer struct {
	Kind                  OptimizerKind
	Momentum              float32 // SGD's
	Beta1, Beta2, Epsilon float32 // AdamW's
	WeightDecay           float32 // spares vectors: biases and normalisation
	ClipNorm              float32 // longer gradients are scaled down to this; 0 means never
}

// Slots returns how many vectors of state the optimiser needs. Each is as long
// as the weights and starts as zeros; they lie one after another.
func (o Optimizer) Slots() int {
	if o.Kind == AdamW {
		return 2
	}
	return 1
}
