package nn

import (
	"github.com/gradbeam/gradbeam/nn/internal/encoders"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A Checkpoint is a model as Hugging Face's transformers or timm saves it.
type Checkpoint struct {
	Config  []byte // the content of config.json
	Tensors map[string]Tensor
	// Classifies asks for the head, and the output "logits", in place of "last_hidden_state".
	// EachToken says that the head is a token classifier's.
	Classifies, EachToken bool
	// Height and Width are those of the images that it will be given.
	Height, Width int
}

// ErrArchitecture marks a [Checkpoint] whose architecture this package does not build.
var ErrArchitecture = encoders.ErrUnknown

// Check tells from Config alone whether the architecture is known.
func (c Checkpoint) Check() error { return encoders.Check(c.Config) }

// Model builds the model, with a copy of the weights. Its inputs are those of an export to ONNX.
func (c Checkpoint) Model() (*Model, error) {
	inner := encoders.Checkpoint{Config: c.Config, Tensors: map[string]tensor.Tensor{}, Height: c.Height, Width: c.Width}
	for name, t := range c.Tensors {
		inner.Tensors[name] = tensor.Tensor(t)
	}
	switch {
	case c.Classifies && c.EachToken:
		inner.Head = encoders.TokenHead
	case c.Classifies:
		inner.Head = encoders.RowHead
	}
	g, weights, err := encoders.Build(inner)
	if err != nil {
		return nil, err
	}
	return newModel(g, weights)
}
