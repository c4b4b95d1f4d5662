//go:build xla

package xla_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/xla"
)

// Every model here has ten outputs, and categories below levels.
const classes, levels = 10, 50

var (
	adam = nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: 0.01}
	sgd  = nn.Optimizer{Kind: nn.SGD, Momentum: 0.9, WeightDecay: 0.01, ClipNorm: 1}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T) nn.Device {
	t.Helper()
	if os.Getenv("GRADBEAM_PJRT") == "" {
		t.Skip("set GRADBEAM_PJRT to a PJRT plugin")
	}
	return must(xla.Open(xla.Options{}))
}

func finish(b *nn.Builder, x nn.Value) *nn.Model {
	return must(b.Model("logits", b.Dense(x, classes), 1))
}

func mlp() *nn.Model {
	b := nn.NewBuilder()
	x := b.Activate(b.Dense(b.Flatten(b.Input("image", nn.Float32, 1, 28, 28)), 256), nn.ReLU)
	return finish(b, b.Activate(b.Dense(b.Dropout(x, 0.2), 128), nn.ReLU))
}

func cnn() *nn.Model {
	b := nn.NewBuilder()
	x := b.Input("image", nn.Float32, 1, 28, 28)
	for _, filters := range []int{32, 64} {
		x = b.Conv(x, nn.Convolution{Window: nn.Window{Size: 3, Padding: nn.SamePadding}, Filters: filters})
		x = b.Dropout(b.MaxPool(b.Activate(x, nn.ReLU), nn.Window{Size: 2, Stride: 2}), 0.1)
	}
	return finish(b, b.Activate(b.Dense(b.Flatten(x), 128), nn.ReLU))
}

func lstm() *nn.Model {
	b := nn.NewBuilder()
	x := b.Embedding(b.Tokens(b.Input("words", nn.Int64, 12), 0), levels, 16)
	return finish(b, b.Recurrent(x, nn.Recurrence{Units: 24, Bidirectional: true}))
}

func recommender() *nn.Model {
	b := nn.NewBuilder()
	user, item := b.Embedding(b.Input("user", nn.Int64), 1000, 8), b.Embedding(b.Input("item", nn.Int64), levels, 8)
	return finish(b, b.Concat(b.Multiply(user, item, 1), user, item))
}

// normalised has an image of three channels, an embedding and two BatchNorms.
func normalised() *nn.Model {
	b := nn.NewBuilder()
	x := b.Conv(b.Input("image", nn.Float32, 3, 6, 5), nn.Convolution{Window: nn.Window{Size: 3}, Filters: 4})
	x = b.Concat(b.GlobalAveragePool(b.Activate(b.BatchNorm(x), nn.SiLU)), b.Embedding(b.Input("category", nn.Int64), levels, 3))
	return finish(b, b.Activate(b.BatchNorm(b.Dense(x, 16)), nn.GELU))
}

func resnet18() *nn.Model {
	b := nn.NewBuilder()
	conv := func(x nn.Value, filters, size, stride int) nn.Value {
		return b.BatchNorm(b.Conv(x, nn.Convolution{Window: nn.Window{Size: size, Stride: stride, Padding: size / 2}, Filters: filters}))
	}
	x := b.Activate(conv(b.Input("image", nn.Float32, 3, 64, 64), 64, 7, 2), nn.ReLU)
	x = b.MaxPool(x, nn.Window{Size: 3, Stride: 2, Padding: 1})
	for block := range 8 {
		filters, stride, shortcut := 64<<(block/2), 1, x
		if block > 0 && block%2 == 0 {
			stride, shortcut = 2, conv(x, filters, 1, 2)
		}
		x = b.Activate(b.Add(conv(b.Activate(conv(x, filters, 3, stride), nn.ReLU), filters, 3, 1), shortcut), nn.ReLU)
	}
	return finish(b, b.GlobalAveragePool(x))
}

func bert() *nn.Model {
	const width = 32
	random, tensors := rand.New(rand.NewPCG(1, 0)), map[string]nn.Tensor{}
	draw := func(name string, mean float32, shape ...int) {
		t := nn.Tensor{Shape: shape}
		for range (nn.Param{Shape: shape}).Size() {
			t.Floats = append(t.Floats, mean+float32(random.NormFloat64()/10))
		}
		tensors[name] = t
	}
	layer := func(name string, mean float32, shape ...int) {
		draw(name+".weight", mean, shape...)
		draw(name+".bias", 0, shape[0])
	}
	for _, name := range []string{"word", "token_type", "position"} {
		draw("embeddings."+name+"_embeddings.weight", 0, levels, width)
	}
	layer("embeddings.LayerNorm", 1, width)
	for i := range 2 {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			layer(prefix+"attention."+name, 0, width, width)
		}
		layer(prefix+"attention.output.LayerNorm", 1, width)
		layer(prefix+"intermediate.dense", 0, 4*width, width)
		layer(prefix+"output.dense", 0, width, 4*width)
		layer(prefix+"output.LayerNorm", 1, width)
	}
	layer("pooler.dense", 0, width, width)
	layer("classifier", 0, classes, width)
	config := `{"model_type": "bert", "num_attention_heads": 4, "hidden_act": "gelu", "hidden_dropout_prob": 0.1}`
	return must(nn.Checkpoint{Config: []byte(config), Tensors: tensors, Classifies: true}.Model())
}

// examples draws a batch. Its sequences end in padding of different lengths.
func examples(m *nn.Model, n int, seed uint64) (ex nn.Examples) {
	const length = 12
	random := rand.New(rand.NewPCG(seed, 0))
	for _, in := range m.Inputs() {
		t := nn.Tensor{Shape: append([]int{n}, in.Shape[1:]...)}
		if i := slices.Index(t.Shape, -1); i >= 0 {
			t.Shape[i] = length
		}
		for i := range (nn.Param{Shape: t.Shape}).Size() {
			switch {
			case in.DType == nn.Float32:
				t.Floats = append(t.Floats, random.Float32())
			case len(t.Shape) == 2 && i%length >= length-i/length%5:
				t.Ints = append(t.Ints, 0)
			case in.Name == "attention_mask":
				t.Ints = append(t.Ints, 1)
			default:
				t.Ints = append(t.Ints, 1+random.Int64N(levels-1))
			}
		}
		ex.Inputs = append(ex.Inputs, t)
	}
	for range n {
		ex.Targets, ex.Seeds = append(ex.Targets, float32(random.IntN(classes))), append(ex.Seeds, random.Uint64())
		ex.Weights = append(ex.Weights, 0.5+random.Float32())
	}
	return ex
}

// copyOn gives a model with weights of its own.
func copyOn(d nn.Device, m *nn.Model) *nn.Model {
	return m.WithWeights(slices.Clone(m.Weights())).On(d)
}

// requireClose compares relative to the largest value wanted, or to 1.
func requireClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
	largest, worst := 1.0, 0.0
	for i, w := range want {
		largest, worst = max(largest, math.Abs(float64(w))), max(worst, math.Abs(float64(got[i]-w)))
	}
	if t.Logf("%s: within %.2g", what, worst/largest); !(worst <= tolerance*largest) {
		t.Errorf("%s: differs by %g, where the largest is %g", what, worst, largest)
	}
}
