package nn

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// Package nn/internal/onnx has the other tests of import and export.
func TestAttentionComesBackFromONNX(t *testing.T) {
	m, random := attentionModel(10, 12), rand.New(rand.NewPCG(3, 0))
	back, _, err := UnmarshalONNX(must(m.MarshalONNX(nil)))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(back.Params(), m.Params()) {
		t.Errorf("the parameters %v came back as %v", m.Params(), back.Params())
	}
	batch := needles(random, 4, 6)
	for _, model := range []*Model{m, back} {
		must(must(NewTrainer(model, Loss{})).Step(batch, adam, stateFor(model, adam), 1, 0.01))
	}
	if !slices.Equal(back.Weights(), m.Weights()) {
		t.Error("a step gives other weights")
	}
	for _, length := range []int{2, 11} {
		inputs := needles(random, 3, length).Inputs
		if got, want := must(back.Run(inputs...)), must(m.Run(inputs...)); !reflect.DeepEqual(got, want) {
			t.Errorf("length %d: got %v, want %v", length, got, want)
		}
	}
}
