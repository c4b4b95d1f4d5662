package architecture

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/nn"
)

const (
	maxEmbeddingWidth = 32

	// headGain shrinks the head's first weights, so that the first predictions
	// are near those of its bias.
	headGain = 0.25
)

// Build makes the model of a resolved design. Its one output is "logits".
func Build(d Design, inputs []Input, head Head, seed uint64) (*nn.Model, error) {
	if head.Bias != nil && len(head.Bias) != head.Outputs {
		return nil, fmt.Errorf("the head has %d outputs, but %d biases", head.Outputs, len(head.Bias))
	}
	b, logits, err := assemble(d, inputs, head.Outputs)
	if err != nil {
		return nil, err
	}
	m, err := b.Model("logits", logits, seed)
	if err != nil {
		return nil, err
	}
	params := m.Params()
	weight, bias := params[len(params)-2], params[len(params)-1]
	for i := range weight.Size() {
		m.Weights()[weight.Offset+i] *= headGain
	}
	copy(m.Weights()[bias.Offset:], head.Bias)
	return m, nil
}

// assembler adds layers to a model.
type assembler struct {
	*nn.Builder
	waiting []nn.Value // vectors that join the image once it is a vector too
}

func assemble(d Design, inputs []Input, outputs int) (*nn.Builder, nn.Value, error) {
	a := &assembler{Builder: nn.NewBuilder()}
	x, err := a.inputs(inputs)
	if err == nil {
		x, err = a.layers(x, d.Layers)
	}
	if err != nil {
		return nil, x, err
	}
	logits := a.Dense(a.vector(x), outputs)
	return a.Builder, logits, a.Err()
}

// inputs returns what the first layer gets: the images if there are any, else
// the vectors and embeddings.
func (a *assembler) inputs(inputs []Input) (nn.Value, error) {
	var images, vectors []nn.Value
	for _, in := range inputs {
		switch {
		case in.Levels > 0:
			vectors = append(vectors, a.Embedding(a.Input(in.Name, nn.Int64), in.Levels, embeddingWidth(in.Levels)))
		case len(in.Shape) == 3:
			images = append(images, a.Input(in.Name, nn.Float32, in.Shape...))
		default:
			vectors = append(vectors, a.Flatten(a.Input(in.Name, nn.Float32, in.Shape...)))
		}
	}
	if len(inputs) == 0 {
		return nn.Value{}, errors.New("the model has no inputs")
	}
	first := vectors
	if len(images) > 0 {
		first, a.waiting = images, vectors
	}
	x := a.Concat(first...)
	return x, a.Err()
}

func embeddingWidth(levels int) int {
	return min(maxEmbeddingWidth, int(math.Ceil(1.5*math.Sqrt(float64(levels)))))
}

// vector flattens x, and appends the inputs that were waiting for that.
func (a *assembler) vector(x nn.Value) nn.Value {
	parts := append([]nn.Value{a.Flatten(x)}, a.waiting...)
	a.waiting = nil
	return a.Concat(parts...)
}

func (a *assembler) layers(x nn.Value, layers []Layer) (nn.Value, error) {
	for i, l := range layers {
		err := l.check()
		if err == nil {
			normalised := l.Activation == "" && i+1 < len(layers) && layers[i+1].Type == "batchnorm"
			x, err = a.layer(x, l, normalised)
		}
		if err != nil {
			return x, fmt.Errorf("layer %d (%s): %w", i+1, l.Type, err)
		}
	}
	return x, nil
}

// layer adds a layer that has been checked. normalised says that BatchNorm comes
// straight after, which would cancel a bias.
func (a *assembler) layer(x nn.Value, l Layer, normalised bool) (nn.Value, error) {
	window, err := l.window()
	switch l.Type {
	case "dense":
		x = a.Dense(a.vector(x), l.Units)
	case "conv":
		x = a.Conv(x, nn.Convolution{Window: window, Filters: l.Filters, Groups: l.Groups, NoBias: normalised})
	case "maxpool":
		x = a.MaxPool(x, window)
	case "avgpool":
		x = a.AveragePool(x, window)
	case "globalpool":
		x = a.vector(a.GlobalAveragePool(x))
	case "flatten":
		x = a.vector(x)
	case "batchnorm":
		x = a.BatchNorm(x)
	case "layernorm":
		x = a.LayerNorm(x)
	case "dropout":
		x = a.Dropout(x, l.Rate)
	case "residual":
		x, err = a.residual(x, l.Layers)
	}
	if l.Activation != "" {
		x = a.Activate(x, activations[l.Activation])
	}
	return x, cmp.Or(err, a.Err())
}

// residual adds x to what layers make of it. If they change its shape, x is
// projected to match.
func (a *assembler) residual(x nn.Value, layers []Layer) (nn.Value, error) {
	y, err := a.layers(x, layers)
	switch from, to := x.Shape(), y.Shape(); {
	case err != nil:
		return y, err
	case slices.Equal(from, to):
	case len(to) == 1:
		x = a.Dense(a.Flatten(x), to[0])
	default:
		normalised := layers[len(layers)-1].Type == "batchnorm"
		x = a.Conv(x, nn.Convolution{Window: nn.Window{Size: 1, Stride: totalStride(layers)}, Filters: to[0], NoBias: normalised})
		if normalised {
			x = a.BatchNorm(x)
		}
		if a.Err() == nil && !slices.Equal(x.Shape(), to) {
			return y, fmt.Errorf("its layers turn shape %v into %v, which no shortcut matches; give them padding: same", from, to)
		}
	}
	return a.Add(y, x), nil
}

func totalStride(layers []Layer) int {
	stride := 1
	for _, l := range layers {
		if w, err := l.window(); err == nil && slices.Contains(keys[l.Type], "stride") {
			stride *= w.Stride
		}
		stride *= totalStride(l.Layers)
	}
	return stride
}
