package nn

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestTheEmbeddingIsWhatTheHeadReads(t *testing.T) {
	m, _, _ := UnmarshalONNX(must(fashionCNN().MarshalONNX(nil)))
	inputs := randomExamples(m, 3, 1).Inputs
	named := must(m.WithOutputs("activation3", "maxpool1", "logits"))
	if got := named.Outputs()[1]; !reflect.DeepEqual(got, ValueInfo{"maxpool1", Float32, []int{-1, 32, 14, 14}}) {
		t.Errorf("the second output is %v", got)
	}
	outputs := must(named.Run(inputs...))
	requireNear(t, "logits", outputs[2].Floats, must(m.Run(inputs...))[0].Floats, 1e-6)
	requireNear(t, "embedding", must(must(m.Embedding()).Run(inputs...))[0].Floats, outputs[0].Floats, 1e-6)
	if _, err := m.WithOutputs("maxpol1"); err == nil || !strings.Contains(err.Error(), "maxpool1") {
		t.Errorf("a misspelt name gave %v", err)
	}
}

func TestTrainingLastChangesOnlyThoseLayers(t *testing.T) {
	for layers, want := range map[int]string{
		1:           "dense2",
		2:           "dense1 batchnorm3 dense2",
		math.MaxInt: "conv1 batchnorm1 conv2 batchnorm2 layernorm1 embedding1 dense1 batchnorm3 dense2",
	} {
		m := must(must(everyLayer().TrainingLast(1)).TrainingLast(layers))
		before := slices.Clone(m.Weights())
		must(must(NewTrainer(m, Loss{})).Step(randomExamples(m, 4, 1), adam, stateFor(m, adam), 1, 0.01))
		var changed []string
		for _, p := range m.Params() {
			if layer, _, _ := strings.Cut(p.Name, "."); !slices.Equal(m.Weights()[p.Offset:][:p.Size()], before[p.Offset:][:p.Size()]) {
				changed = append(changed, layer)
			}
		}
		if got := strings.Join(slices.Compact(changed), " "); got != want {
			t.Errorf("training the last %d changed %s, want %s", layers, got, want)
		}
		if layers == math.MaxInt && !reflect.DeepEqual(m.Params(), everyLayer().Params()) {
			t.Errorf("thawing gave %v", m.Params())
		}
	}
}
