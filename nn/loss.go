package nn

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

// Loss is what training minimises. It applies to a model's first output.
type Loss struct {
	Kind         LossKind
	ClassWeights []float32 // multiply each example's loss by its class's; nil means 1
}

// Examples is a training batch.
type Examples struct {
	Inputs  []Tensor
	Targets []float32
	Weights []float32 // multiply each example's loss; nil means 1
	Seeds   []uint64  // an example's dropout depends on its seed alone
}
