package architecture

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// Layer is an entry in a design's list of layers.
type Layer = job.Layer

// keys lists, for each type of layer, the keys that it takes.
var keys = map[string][]string{
	"dense":         {"units", "activation"},
	"conv":          {"filters", "kernel", "stride", "padding", "dilation", "groups", "activation"},
	"maxpool":       {"kernel", "stride", "padding"},
	"avgpool":       {"kernel", "stride", "padding"},
	"globalpool":    nil,
	"globalmaxpool": nil,
	"interactions":  nil,
	"numbers":       {"units"},
	"lstm":          {"units", "bidirectional"},
	"gru":           {"units", "bidirectional"},
	"bag":           {"units", "kernel", "rate"},
	"flatten":       nil,
	"batchnorm":     {"activation"},
	"layernorm":     {"activation"},
	"dropout":       {"rate"},
	"activation":    {"activation"},
	"residual":      {"layers", "activation"},
}

// required names the key that a type of layer cannot do without.
var required = map[string]string{
	"bag": "units", "dense": "units", "numbers": "units", "lstm": "units", "gru": "units",
	"conv": "filters", "dropout": "rate", "activation": "activation", "residual": "layers",
}

var cells = map[string]nn.Cell{"lstm": nn.LSTM, "gru": nn.GRU}

var activations = map[string]nn.Activation{
	"relu": nn.ReLU, "leaky_relu": nn.LeakyReLU, "gelu": nn.GELU, "silu": nn.SiLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh,
}

// checkLayer finds the mistakes that do not depend on the layer's input.
func checkLayer(l Layer) error {
	allowed, ok := keys[l.Type]
	if !ok {
		return unknown("type", l.Type, keys)
	}
	for field, value := range reflect.ValueOf(l).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case value.IsZero() && key == required[l.Type]:
			return fmt.Errorf("needs %s", key)
		case value.IsZero() || key == "type":
		case !slices.Contains(allowed, key):
			return fmt.Errorf("has no key %s; its keys are %s", key, strings.Join(append([]string{"type"}, allowed...), ", "))
		case value.CanInt() && value.Int() < 0:
			return fmt.Errorf("%s is %d, but must be at least 1", key, value.Int())
		}
	}
	if _, ok := activations[l.Activation]; !ok && l.Activation != "" {
		return unknown("activation", l.Activation, activations)
	}
	_, err := windowOf(l)
	return err
}

// windowOf fills in the defaults of a convolution or pooling.
func windowOf(l Layer) (nn.Window, error) {
	w := nn.Window{Size: cmp.Or(l.Kernel, 3), Stride: cmp.Or(l.Stride, 1), Dilation: l.Dilation, Padding: nn.SamePadding}
	if l.Type != "conv" {
		w = nn.Window{Size: cmp.Or(l.Kernel, 2), Stride: cmp.Or(l.Stride, l.Kernel, 2)}
	}
	switch pixels, err := strconv.Atoi(l.Padding); {
	case l.Padding == "":
	case l.Padding == "same":
		w.Padding = nn.SamePadding
	case l.Padding == "valid":
		w.Padding = 0
	case err == nil && pixels >= 0:
		w.Padding = pixels
	default:
		return w, fmt.Errorf("padding is %q, but must be same, valid or a number of pixels%s", l.Padding, suggest.Hint(l.Padding, []string{"same", "valid"}))
	}
	return w, nil
}

func unknown[V any](what, word string, known map[string]V) error {
	words := slices.Sorted(maps.Keys(known))
	return fmt.Errorf("unknown %s %q%s; choose from %s", what, word, suggest.Hint(word, words), strings.Join(words, ", "))
}

// describe lists layers by their types and sizes.
func describe(layers []Layer) string {
	words := make([]string, len(layers))
	for i, l := range layers {
		switch words[i] = l.Type; l.Type {
		case "bag", "dense", "numbers", "conv", "lstm", "gru":
			words[i] += " " + strconv.Itoa(l.Units+l.Filters)
		case "dropout":
			words[i] += fmt.Sprint(" ", l.Rate)
		case "activation":
			words[i] = l.Activation
		case "residual":
			sized := slices.DeleteFunc(slices.Clone(l.Layers), func(l Layer) bool { return l.Units+l.Filters == 0 })
			words[i] += " [" + describe(sized) + "]"
		}
	}
	return strings.Join(words, ", ")
}
