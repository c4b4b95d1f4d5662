package nn

import (
	"math/rand/v2"

	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

var adam = Optimizer{Kind: AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fashionMLP() *Model {
	b := NewBuilder()
	x := b.Flatten(b.Input("image", Float32, 1, 28, 28))
	x = b.Activate(b.Dense(x, 256), ReLU)
	x = b.Activate(b.Dense(x, 128), ReLU)
	return must(b.Model("logits", b.Dense(x, 10), 1))
}

func fashionCNN() *Model {
	b := NewBuilder()
	x := b.Input("image", Float32, 1, 28, 28)
	for _, filters := range []int{32, 64} {
		x = b.Conv(x, Convolution{Window: Window{Size: 3, Padding: SamePadding}, Filters: filters})
		x = b.MaxPool(b.Activate(x, ReLU), Window{Size: 2, Stride: 2})
	}
	x = b.Activate(b.Dense(b.Flatten(x), 128), ReLU)
	return must(b.Model("logits", b.Dense(x, 10), 1))
}

// everyLayer takes an image, a vector and a category.
func everyLayer() *Model {
	b := NewBuilder()
	conv := func(x Value, groups int) Value {
		return b.BatchNorm(b.Conv(x, Convolution{Window: Window{Size: 3, Padding: 1}, Filters: 8, Groups: groups}))
	}
	x := b.Activate(conv(b.Input("image", Float32, 3, 12, 12), 1), SiLU)
	x = b.Activate(b.Add(conv(x, 8), x), ReLU)
	x = b.LayerNorm(b.AveragePool(b.MaxPool(x, Window{Size: 2, Stride: 2}), Window{Size: 2}))
	x = b.Concat(b.GlobalAveragePool(x), b.Input("numbers", Float32, 5), b.Embedding(b.Input("category", Int64), levels, 3))
	x = b.Dropout(b.Activate(b.BatchNorm(b.Dense(x, 300)), GELU), 0.25)
	return must(b.Model("logits", b.Dense(x, 10), 1))
}

func textModel() *Model {
	b := NewBuilder()
	x := b.SequenceConv(b.Embedding(b.Tokens(b.Input("words", Int64, 7), 0), levels, 8), 16, 3)
	x = b.Recurrent(x, Recurrence{Cell: GRU, Units: 8, Bidirectional: true, EveryStep: true})
	return must(b.Model("logits", b.Dense(b.Concat(b.MaxOverTime(x), b.MeanOverTime(x), b.Recurrent(x, Recurrence{Units: 4})), 10), 1))
}

// levels bounds the categories in random examples.
const levels = 50

// randomExamples draws a batch for a model with ten classes.
func randomExamples(m *Model, n int, seed uint64) Examples {
	random := rand.New(rand.NewPCG(seed, 0))
	var ex Examples
	for _, in := range m.Inputs() {
		in.Shape[0] = n
		t := Tensor(tensor.New(tensor.DType(in.DType), in.Shape...))
		for i := range t.Floats {
			t.Floats[i] = random.Float32()
		}
		for i := range t.Ints {
			t.Ints[i] = random.Int64N(levels)
		}
		ex.Inputs = append(ex.Inputs, t)
	}
	for range n {
		ex.Targets, ex.Seeds = append(ex.Targets, float32(random.IntN(10))), append(ex.Seeds, random.Uint64())
	}
	return ex
}

// rowsOf returns rows lo to hi-1 of each input.
func rowsOf(inputs []Tensor, lo, hi int) []Tensor {
	var rows []Tensor
	for _, t := range inputs {
		size, part := tensor.Size(t.Shape[1:]), Tensor{Shape: append([]int{hi - lo}, t.Shape[1:]...)}
		if t.Ints != nil {
			part.Ints = t.Ints[lo*size : hi*size]
		} else {
			part.Floats = t.Floats[lo*size : hi*size]
		}
		rows = append(rows, part)
	}
	return rows
}

func stateFor(m *Model, opt Optimizer) []float32 {
	return make([]float32, opt.Slots()*len(m.Weights()))
}
