package architecture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/nn"
)

// headGain shrinks the head's first weights, so that the first predictions are
// near those of its bias.
const headGain = 0.25

// Build makes the model of a resolved design. Its one output is "logits".
func Build(d Design, inputs []Input, head Head, seed uint64) (*nn.Model, error) {
	b, logits, err := assemble(d, inputs, head.Outputs)
	if err != nil {
		return nil, err
	}
	m, err := finish(b, logits, head, seed)
	if err != nil {
		return nil, err
	}
	d.startEmbeddings(m)
	return m, nil
}

// finish makes the model whose last layer gave logits, and starts that as head says.
func finish(b *nn.Builder, logits nn.Value, head Head, seed uint64) (*nn.Model, error) {
	if head.Bias != nil && len(head.Bias) != head.Outputs {
		return nil, fmt.Errorf("the head has %d outputs, but %d biases", head.Outputs, len(head.Bias))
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
	design     Design
	waiting    []nn.Value // vectors that join the image or sequence once it is a vector too
	categories []nn.Value // their embeddings
	numbers    int        // how many begin the first layer's input
	first      nn.Value   // that input
	outputs    int
	terms      []nn.Value // what sparse vectors add to the logits of a linear model
	text       bool       // the sequence that is going through the layers is text
}

func newAssembler(d Design) *assembler { return &assembler{Builder: nn.NewBuilder(), design: d} }

func assemble(d Design, inputs []Input, outputs int) (*nn.Builder, nn.Value, error) {
	a := newAssembler(d)
	a.outputs = outputs
	towers, err := a.inputs(inputs)
	if err != nil {
		return nil, nn.Value{}, err
	}
	if len(towers) == 0 {
		return a.Builder, a.withTerms(), a.Err()
	}
	waiting := a.waiting
	for _, t := range towers[1:] {
		a.waiting, a.text = nil, t.text
		x, err := a.layers(t.Value, d.Layers, true)
		if err != nil {
			return nil, x, err
		}
		waiting = append(waiting, a.vector(x))
	}
	a.waiting, a.text = waiting, towers[0].text
	x, err := a.layers(towers[0].Value, d.Layers, false)
	if err != nil {
		return nil, x, err
	}
	logits := a.withTerms(a.Dense(a.vector(x), outputs))
	return a.Builder, logits, a.Err()
}

// vector flattens x or averages a text, and appends the inputs that were waiting for that.
func (a *assembler) vector(x nn.Value) nn.Value {
	if a.text && len(x.Shape()) == 2 {
		x = a.MeanOverTime(x)
	}
	parts := append([]nn.Value{a.Flatten(x)}, a.waiting...)
	a.waiting = nil
	return a.Concat(parts...)
}

// layers adds layers. With whileSequence it stops where x is, or is made, a vector.
func (a *assembler) layers(x nn.Value, layers []Layer, whileSequence bool) (nn.Value, error) {
	for i, l := range layers {
		if whileSequence && (len(x.Shape()) != 2 || l.Type == "dense" || l.Type == "interactions") {
			break
		}
		err := checkLayer(l)
		if err == nil {
			x, err = a.layer(x, l, layers[i+1:])
		}
		if _, short := errors.AsType[*memory.Shortage](err); short {
			err = fmt.Errorf("%w, or choose a smaller model (model.hidden, model.layers)", err)
		}
		if err != nil {
			return x, fmt.Errorf("layer %d (%s): %w", i+1, l.Type, err)
		}
	}
	return x, nil
}

// layer adds a layer that has been checked, and that the layers next follow.
func (a *assembler) layer(x nn.Value, l Layer, next []Layer) (nn.Value, error) {
	window, err := windowOf(l)
	sequence := len(x.Shape()) == 2
	switch l.Type {
	case "dense":
		x = a.Dense(a.vector(x), l.Units)
	case "conv":
		if sequence {
			x, err = a.sequenceConv(x, l, window)
			break
		}
		normalised := l.Activation == "" && len(next) > 0 && next[0].Type == "batchnorm" // which would cancel a bias
		x = a.Conv(x, nn.Convolution{Window: window, Filters: l.Filters, Groups: l.Groups, NoBias: normalised})
	case "lstm", "gru":
		x = a.Recurrent(x, nn.Recurrence{Cell: cells[l.Type], Units: l.Units, Bidirectional: l.Bidirectional, EveryStep: takesSequence(next)})
	case "maxpool":
		x = a.MaxPool(x, window)
	case "avgpool":
		x = a.AveragePool(x, window)
	case "globalpool":
		if sequence {
			x = a.vector(a.MeanOverTime(x))
		} else {
			x = a.vector(a.GlobalAveragePool(x))
		}
	case "globalmaxpool":
		x = a.vector(a.MaxOverTime(x))
	case "bag": // the inputs have made it
		if !a.design.startsWithBag() || !a.text || l.Kernel > 2 {
			err = errors.New("must be the first layer on text, with a kernel of 1 or 2")
		}
		x = a.vector(x)
	case "flatten":
		x = a.vector(x)
	case "interactions":
		x, err = a.interactions(a.vector(x))
	case "numbers":
		x, err = a.embedNumbers(x, l.Units)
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

func (a *assembler) sequenceConv(x nn.Value, l Layer, w nn.Window) (nn.Value, error) {
	if max(w.Stride, w.Dilation, l.Groups) > 1 || w.Padding != nn.SamePadding {
		return x, errors.New("along a sequence it takes only filters, kernel and activation")
	}
	return a.SequenceConv(x, l.Filters, w.Size), nil
}

// takesSequence reports whether layers start by working along a sequence.
func takesSequence(layers []Layer) bool {
	for _, l := range layers {
		if !slices.Contains([]string{"dropout", "layernorm", "activation"}, l.Type) {
			return slices.Contains([]string{"lstm", "gru", "conv", "globalpool", "globalmaxpool"}, l.Type) || takesSequence(l.Layers)
		}
	}
	return false
}

// residual adds x to what layers make of it. If they change its shape, x is
// projected to match.
func (a *assembler) residual(x nn.Value, layers []Layer) (nn.Value, error) {
	y, err := a.layers(x, layers, false)
	switch from, to := x.Shape(), y.Shape(); {
	case err != nil:
		return y, err
	case slices.Equal(from, to):
	case len(from) == 2:
		return y, fmt.Errorf("its layers turn a sequence of shape %v into %v, but must keep that shape", from, to)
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
		if w, err := windowOf(l); err == nil && slices.Contains(keys[l.Type], "stride") {
			stride *= w.Stride
		}
		stride *= totalStride(l.Layers)
	}
	return stride
}
