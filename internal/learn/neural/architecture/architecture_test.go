package architecture

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func image(side int) Input { return Input{Name: "image", Shape: []int{1, side, side}} }

var (
	numbers = Input{Name: "numbers", Shape: []int{5}}
	user    = Input{Name: "user", Levels: 300}
	item    = Input{Name: "item", Levels: 200}
	review  = Input{Name: "review", Shape: []int{-1}, Levels: 30}
	title   = Input{Name: "title", Shape: []int{-1}, Levels: 30}
	series  = Input{Name: "series", Shape: []int{9, 2}}
)

func build(d Design, outputs int, inputs ...Input) *nn.Model {
	return must(Build(must(d.Resolve(inputs, 1000)), inputs, Head{Outputs: outputs}, 1))
}

func TestDefaultsSuitTheInputs(t *testing.T) {
	for want, inputs := range map[string][]Input{
		"mlp (dense 128, dropout 0.1, dense 128, dropout 0.1)": {numbers, user},
		"cnn (conv 32, maxpool, conv 64, maxpool, dense 128)":  {image(28), numbers, review},
		"bag (bag 256, residual [dense 64])":                   {numbers, review, title},
		"gru (gru 64, globalmaxpool, dense 64, dropout 0.3)":   {series},
		"recommender (":    {user, item, numbers},
		"resnet (conv 32,": {image(96)},
	} {
		d := must(Design{}.Resolve(inputs, 1000))
		if !strings.HasPrefix(d.String(), want) {
			t.Errorf("got %s, want %s", d, want)
		}
		if again := must(d.Resolve(inputs, 1000)); !reflect.DeepEqual(again, d) {
			t.Errorf("%s resolves to %s", d, again)
		}
	}
}

// The counts are worked out from the layers in docs/models.md.
func TestPresetsHaveTheirWeights(t *testing.T) {
	const afterText = 128*64 + 64 + 64*10 + 10
	for preset, c := range map[string]struct {
		input   Input
		weights int
	}{
		"linear":  {image(28), 7850},
		"mlp":     {image(28), 784*256 + 256 + 256*128 + 128 + 1290},
		"cnn":     {image(28), 320 + 18496 + 3136*128 + 128 + 1290},
		"lenet5":  {image(28), 61706},
		"resnet":  {image(28), 144 + 2*2304 + 4608 + 9216 + 512 + 18432 + 36864 + 2048 + 4*(3*16+3*32+3*64) + 650},
		"textcnn": {review, 30*64 + 128*64*3 + 128 + afterText},
		"lstm":    {review, 30*64 + 2*256*(64+64+2) + afterText},
		"gru":     {review, 30*64 + 2*192*(64+64+2) + afterText},
	} {
		if got := len(build(Design{Preset: preset}, 10, c.input).Weights()); got != c.weights {
			t.Errorf("%s has %d weights, want %d", preset, got, c.weights)
		}
	}
}

func TestTheSeedAndTheHeadDecideTheFirstWeights(t *testing.T) {
	inputs := []Input{numbers, user}
	d, head := must(Design{}.Resolve(inputs, 1000)), Head{Outputs: 2, Bias: []float32{-3, 1}}
	weights := func(seed uint64) []float32 { return must(Build(d, inputs, head, seed)).Weights() }
	if w := weights(1); !slices.Equal(w, weights(1)) || slices.Equal(w, weights(2)) || !slices.Equal(w[len(w)-2:], head.Bias) {
		t.Error("the weights do not follow the seed, or the head's bias is not set")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	layers := func(l ...Layer) Design { return Design{Layers: l} }
	for want, c := range map[string]struct {
		Design
		input Input
	}{
		`unknown preset "resnt"`:                  {Design{Preset: "resnt"}, numbers},
		"preset cnn needs images":                 {Design{Preset: "cnn"}, numbers},
		"at least 12 pixels a side, not 8":        {Design{Preset: "lenet5"}, image(8)},
		"preset lstm needs a text column":         {Design{Preset: "lstm"}, numbers},
		"two columns with many categories":        {Design{Preset: "recommender"}, user},
		"hidden sets the widths of mlp":           {Design{Preset: "cnn", Hidden: []int{3}}, image(8)},
		"both a preset":                           {Design{Preset: "mlp", Layers: []Layer{dense(3)}}, numbers},
		"embedding is -1":                         {Design{Embedding: -1}, user},
		"trainable is for fine-tuning":            {Design{Trainable: "head"}, numbers},
		`trainable is "most"`:                     {Design{From: "m.onnx", Trainable: "most"}, numbers},
		"so it takes no preset":                   {Design{From: "m.onnx", Preset: "mlp"}, numbers},
		"layer 2 (dense): needs units":            {layers(dense(3), Layer{Type: "dense"}), numbers},
		"has no key filters":                      {layers(Layer{Type: "dense", Units: 3, Filters: 3}), numbers},
		`unknown activation "rleu"`:               {layers(Layer{Type: "activation", Activation: "rleu"}), numbers},
		"layer 1 (conv): needs an image":          {layers(Layer{Type: "conv", Filters: 3}), numbers},
		"layer 1 (gru): needs text or a sequence": {layers(Layer{Type: "gru", Units: 3}), image(8)},
		"takes only filters, kernel":              {layers(Layer{Type: "conv", Filters: 3, Stride: 2}), review},
		"larger than the image":                   {layers(Layer{Type: "maxpool", Kernel: 9}), image(8)},
		"over the limit":                          {layers(Layer{Type: "lstm", Units: 1 << 20}), review},
	} {
		if _, err := c.Resolve([]Input{c.input}, 1000); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFineTuningTakesWhatTheBaseWantsAndJoinsTheRest(t *testing.T) {
	base, photo := build(Design{Preset: "lenet5"}, 10, image(12)), Input{Name: "photo", Shape: []int{1, 12, 12}}
	m := must(FineTune(Design{Trainable: "head"}, base, []Input{numbers, photo}, Head{Outputs: 2}, 1))
	trained := slices.DeleteFunc(slices.Clone(m.Params()), func(p nn.Param) bool { return p.Kind == nn.Frozen })
	if len(trained) != 2 || !slices.Equal(trained[0].Shape, []int{84 + 5, 2}) {
		t.Errorf("it trains %v", trained)
	}
	must(FineTune(Design{}, build(Design{Preset: "resnet"}, 10, image(12)), []Input{image(20)}, Head{Outputs: 2}, 1))
	for want, in := range map[string]Input{
		"it takes images, and the data has none": numbers,
		"does not work on [1 20 20]":             image(20),
		"[1 12 12] an example, not [3 12 12]":    {Name: "colour", Shape: []int{3, 12, 12}},
	} {
		if _, err := FineTune(Design{}, base, []Input{in}, Head{Outputs: 2}, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
