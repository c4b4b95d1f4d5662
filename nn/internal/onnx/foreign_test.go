package onnx_test

import (
	"flag"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/nn"
)

var foreign = flag.String("foreign", "testdata/foreign.tar.gz", "an archive written by testdata/make_foreign.py")

func foreignCase(name string) folder {
	for found, f := range foldersIn("testdata/foreign.tar.gz") {
		if found == name {
			return f
		}
	}
	panic("no case " + name)
}

// matchRuntime allows an error of 1e-4 of each output's largest value.
func matchRuntime(t *testing.T, got, want []nn.Tensor) {
	t.Helper()
	for i := range want {
		largest := 0.0
		for _, v := range want[i].Floats {
			largest = max(largest, math.Abs(float64(v)))
		}
		if err := compare(got[i], want[i], 0, 1e-4*largest); err != nil {
			t.Errorf("output %d: %v", i+1, err)
		}
	}
}

func TestForeignModelsMatchONNXRuntime(t *testing.T) {
	for name, f := range foldersIn(*foreign) {
		t.Run(name, func(t *testing.T) {
			m, err := f.load()
			if err != nil {
				t.Fatal(err)
			}
			for set := range f.dataSets() {
				inputs, _ := f.tensors(set, "input")
				want, _ := f.tensors(set, "output")
				got, err := m.Run(inputs...)
				if err != nil {
					t.Fatal(err)
				}
				matchRuntime(t, got, want)
			}
		})
	}
}

func TestForeignModelsCanBeSavedAgain(t *testing.T) {
	exported := map[string]folder{}
	for name, f := range foldersIn("testdata/foreign.tar.gz") {
		t.Run(name, func(t *testing.T) {
			inputs, _ := f.tensors(f.dataSets()-1, "input")
			exported[name] = roundTrip(t, must(f.load()), inputs)
		})
	}
	checkInRuntime(t, exported)
}

func TestForeignImageModelsTrain(t *testing.T) {
	for name, f := range foldersIn("testdata/foreign.tar.gz") {
		m := must(f.load())
		if m.Inputs()[0].Name != "image" || m.Inputs()[0].Shape[0] != -1 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			inputs, _ := f.tensors(1, "input")
			losses := train(t, m, nn.Examples{Inputs: inputs, Targets: []float32{4, 0, 2}, Seeds: []uint64{1, 2, 3}}, 60)
			if first, last := losses[0], losses[len(losses)-1]; !(last < first/4) {
				t.Errorf("the loss went from %v to %v", first, last)
			}
		})
	}
}

// train takes steps on one batch, and returns their losses.
func train(t *testing.T, m *nn.Model, batch nn.Examples, steps int) (losses []float64) {
	t.Helper()
	trainer := must(nn.NewTrainer(m, nn.Loss{Kind: nn.CrossEntropy}))
	adam := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: 0.1}
	state := make([]float32, adam.Slots()*len(m.Weights()))
	for step := range steps {
		loss, err := trainer.Step(batch, adam, state, step+1, 0.01)
		if err != nil {
			t.Fatal(err)
		}
		losses = append(losses, loss)
	}
	return losses
}

func TestEmbeddingsOfForeignModelsAreRows(t *testing.T) {
	for _, name := range []string{"bert_torchscript", "bert_dynamo"} {
		params := must(foreignCase(name).load()).Params()
		i := slices.IndexFunc(params, func(p nn.Param) bool { return strings.HasSuffix(p.Name, "word_embeddings.weight") })
		if i < 0 || params[i].Kind != nn.Rows {
			t.Errorf("%s: the word embeddings are not rows in %v", name, params)
		}
	}
}

func TestRunRowsWithABatchFixedAtOne(t *testing.T) {
	f := foreignCase("vit_batch1")
	stack := func(role string) (all nn.Tensor) {
		for set := range f.dataSets() {
			one, _ := f.tensors(set, role)
			all = nn.Tensor{Shape: append([]int{set + 1}, one[0].Shape[1:]...), Floats: append(all.Floats, one[0].Floats...)}
		}
		return all
	}
	matchRuntime(t, must(must(f.load()).RunRows(stack("input"))), []nn.Tensor{stack("output")})
}
