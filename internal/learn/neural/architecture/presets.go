package architecture

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// preset is a named design.
type preset struct {
	layers   func(Design, extent) []Layer
	minSide  int  // 0 if it needs no image
	sequence bool // it needs text or a sequence
}

// An extent is what of the data a preset's layers depend on.
type extent struct {
	side   int // the images' shorter one
	inputs int
	rows   int64
	series bool // its sequences are of numbers, and none is text
}

var presets = map[string]preset{
	"linear": {layers: func(Design, extent) []Layer { return nil }},
	"mlp":    {layers: mlp},
	"cnn":    {layers: cnn, minSide: 4},
	"lenet5": {layers: lenet5, minSide: 12},
	"resnet": {layers: resnet, minSide: 4},

	"bag":         {layers: bag, sequence: true},
	"textcnn":     {layers: textCNN, sequence: true},
	"lstm":        {layers: recurrent, sequence: true},
	"gru":         {layers: recurrent, sequence: true},
	"recommender": {layers: recommender},
}

// smallImage is the longest side for which cnn is the default.
const smallImage = 64

// manyLevels is how many categories make a column a user or an item.
const manyLevels = 100

func defaultPreset(inputs []Input) string {
	ids := slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool { return !isCategory(in) || in.Levels <= manyLevels })
	switch short, long := imageSides(inputs); {
	case short == 0 && slices.ContainsFunc(inputs, Input.IsText):
		return "bag"
	case short == 0 && slices.ContainsFunc(inputs, isSequence):
		return "gru"
	case short == 0 && slices.ContainsFunc(inputs, isSparse):
		return "linear"
	case short == 0 && len(ids) >= 2:
		return "recommender"
	case short < presets["cnn"].minSide:
		return "mlp"
	case long <= smallImage:
		return "cnn"
	default:
		return "resnet"
	}
}

// imageSides returns the sides of the first image, or zeros.
func imageSides(inputs []Input) (short, long int) {
	for _, in := range inputs {
		if len(in.Shape) == 3 {
			return slices.Min(in.Shape[1:]), slices.Max(in.Shape[1:])
		}
	}
	return 0, 0
}

// expand fills in the layers of d's preset.
func (d Design) expand(inputs []Input, rows int64) (Design, error) {
	p, ok := presets[d.Preset]
	side, _ := imageSides(inputs)
	series := slices.ContainsFunc(inputs, func(in Input) bool { return in.Steps }) && !slices.ContainsFunc(inputs, Input.IsText)
	switch {
	case !ok:
		return d, unknown("preset", d.Preset, presets)
	case side == 0 && p.minSide > 0:
		return d, fmt.Errorf("preset %s needs images; for a table use mlp or linear", d.Preset)
	case p.sequence && (side > 0 || !slices.ContainsFunc(inputs, isSequence)):
		return d, fmt.Errorf("preset %s needs a text column or lists of numbers, and no images (set data.columns.NAME to text or sequence)", d.Preset)
	case side < p.minSide:
		return d, fmt.Errorf("preset %s needs images at least %d pixels a side, not %d; use mlp", d.Preset, p.minSide, side)
	case len(d.Hidden) > 0 && d.Preset != "mlp":
		return d, fmt.Errorf("hidden sets the widths of mlp, but the preset is %s", d.Preset)
	case slices.ContainsFunc(d.Hidden, func(units int) bool { return units < 1 }):
		return d, fmt.Errorf("hidden is %v, but each width must be at least 1", d.Hidden)
	case d.Dropout != nil && !(*d.Dropout >= 0 && *d.Dropout < 1):
		return d, fmt.Errorf("dropout is %v, but must be from 0 to below 1", *d.Dropout)
	case d.Preset == "linear" && len(d.dropout()) > 0:
		return d, errors.New("preset linear has no dropout; remove it, or use mlp")
	case d.Preset == "mlp":
		d = d.sizedFor(side > 0, numberSteps(inputs, rows) > 0, rows)
	case d.Preset == "bag" && d.Dropout == nil:
		d.Dropout = new(bagDropout(rows))
	case p.sequence && d.Dropout == nil && !series:
		d.Dropout = new(float32(0.3))
	case d.Preset == "recommender" && d.Dropout == nil:
		d.Dropout = new(float32(0.2))
	}
	layers := p.layers(d, extent{side, len(inputs), rows, series})
	// A job that spells out the layers of an earlier release keeps them.
	if steps := numberSteps(inputs, rows); d.Preset == "mlp" && steps > 0 && !reflect.DeepEqual(d.Layers, layers) {
		layers = slices.Insert(layers, 0, Layer{Type: "numbers", Units: steps})
	}
	if len(d.Layers) > 0 && !reflect.DeepEqual(d.Layers, layers) {
		return d, fmt.Errorf("there is both a preset, %s, and a list of layers; keep one", d.Preset)
	}
	d.Layers = layers
	return d, nil
}

// numberSteps is how finely an mlp embeds each number of a table. It is 0 for other data, and for very many numbers.
func numberSteps(inputs []Input, rows int64) int {
	const mostNumbers = 256
	if len(inputs) == 0 || inputs[0].Numbers == 0 || inputs[0].Numbers > mostNumbers || slices.ContainsFunc(inputs, func(in Input) bool { return in.IsImage() || isSequence(in) }) {
		return 0
	}
	return min(max(int(math.Sqrt(float64(rows))/4), 4), 32, 1024/inputs[0].Numbers)
}

// sizedFor gives an mlp what it lacks. More data bears more weights and needs
// less dropout, and embedded numbers are many inputs.
func (d Design) sizedFor(images, embedded bool, rows int64) Design {
	hidden, rate := []int{256, 128}, float32(0.1)
	switch {
	case rows >= 200_000:
		rate = 0
	case images:
	case rows >= 5_000 && embedded:
	case rows >= 5_000:
		hidden = []int{128, 64}
	default:
		hidden = []int{128, 128}
	}
	if len(d.Hidden) == 0 {
		d.Hidden = hidden
	}
	if d.Dropout == nil {
		d.Dropout = &rate
	}
	return d
}

// dropout returns a dropout layer, if the design asks for one.
func (d Design) dropout() []Layer {
	if d.Dropout == nil || *d.Dropout == 0 {
		return nil
	}
	return []Layer{{Type: "dropout", Rate: *d.Dropout}}
}

func dense(units int) Layer { return Layer{Type: "dense", Units: units, Activation: "relu"} }

func mlp(d Design, _ extent) []Layer {
	var layers []Layer
	for _, units := range d.Hidden {
		layers = append(append(layers, dense(units)), d.dropout()...)
	}
	return layers
}

func cnn(d Design, _ extent) []Layer {
	return append([]Layer{
		{Type: "conv", Filters: 32, Activation: "relu"}, {Type: "maxpool"},
		{Type: "conv", Filters: 64, Activation: "relu"}, {Type: "maxpool"},
		dense(128),
	}, d.dropout()...)
}

func lenet5(d Design, _ extent) []Layer {
	return append([]Layer{
		{Type: "conv", Filters: 6, Kernel: 5, Activation: "relu"}, {Type: "maxpool"},
		{Type: "conv", Filters: 16, Kernel: 5, Padding: "valid", Activation: "relu"}, {Type: "maxpool"},
		dense(120), dense(84),
	}, d.dropout()...)
}

// resnet has one block at each of three resolutions. Images over 32 pixels a side are
// first shrunk by four, and those over 128 get a fourth block.
func resnet(d Design, data extent) []Layer {
	norm := Layer{Type: "batchnorm", Activation: "relu"}
	block := func(filters, stride int) Layer {
		return Layer{Type: "residual", Activation: "relu", Layers: []Layer{
			{Type: "conv", Filters: filters, Stride: stride}, norm, {Type: "conv", Filters: filters}, {Type: "batchnorm"},
		}}
	}
	layers := []Layer{{Type: "conv", Filters: 16}, norm, block(16, 1), block(32, 2), block(64, 2)}
	if data.side > 32 {
		layers = []Layer{
			{Type: "conv", Filters: 32, Kernel: 5, Stride: 2}, norm, {Type: "maxpool"},
			block(32, 1), block(64, 2), block(128, 2),
		}
	}
	if data.side > 128 {
		layers = append(layers, block(256, 2))
	}
	return append(append(layers, Layer{Type: "globalpool"}), d.dropout()...)
}

// textCNN finds phrases of up to three words, anywhere in the text.
func textCNN(d Design, _ extent) []Layer {
	return d.afterSequence(Layer{Type: "conv", Filters: 128, Activation: "relu"})
}

// recurrent takes the largest state over all steps, which learns from long texts
// far sooner than the last state does. In a series it is the end that matters most.
func recurrent(d Design, data extent) []Layer {
	if data.series {
		return append([]Layer{{Type: d.Preset, Units: 64}, dense(64)}, d.dropout()...)
	}
	return d.afterSequence(Layer{Type: d.Preset, Units: 64, Bidirectional: true})
}

// afterSequence ends in a dense layer, in which the other columns meet the text.
func (d Design) afterSequence(first Layer) []Layer {
	return slices.Concat([]Layer{first, {Type: "globalmaxpool"}, dense(64)}, d.dropout())
}

// recommender gives the head both an MLP's view of all columns and the products
// of the embeddings, which an MLP is slow to learn.
func recommender(d Design, _ extent) []Layer {
	return append([]Layer{dense(64), {Type: "interactions"}}, d.dropout()...)
}

// ReadsSequences reports whether the design begins by working along a sequence.
func (d Design) ReadsSequences() bool {
	return presets[d.Preset].sequence && d.Preset != "bag" || d.Preset == "" && takesSequence(d.Layers)
}

// IsPreset reports whether name is a preset's.
func IsPreset(name string) bool {
	_, known := presets[name]
	return known
}
