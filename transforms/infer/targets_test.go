package infer_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/trees"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

func TestStructsGetAnAnswerForEachTarget(t *testing.T) {
	spec := &features.Spec{
		Raw:     true,
		Columns: []features.Column{{Name: "X", Type: features.TypeNumber, Numbers: []features.Scaling{{Scale: 1}}}},
		Label:   features.Label{Name: "price", Task: features.Regress, Mean: 10, Scale: 2, Quantiles: []float64{0.1, 0.9}},
		More:    []features.Label{{Name: "tags", Task: features.Multilabel, Classes: []string{"a", "b", "c"}, Shares: []float64{0.5, 0.5, 0.5}}},
	}
	// The quantiles cross, and the tags are not in the order of their logits.
	scorer, err := trees.New(&trees.Ensemble{Inputs: 1, Base: []float32{0.5, 1, -1, 1, -1, 2}}, trees.Plain, spec)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "model.onnx")
	if file, err := scorer.Marshal(); err != nil || os.WriteFile(path, file, 0o600) != nil {
		t.Fatal("cannot write the model:", err)
	}
	model, err := infer.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	answers, err := model.Predict([]struct{ X float64 }{{1}})
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"price":{"probability":0,"value":11,"quantiles":[{"level":0.1,"value":8},{"level":0.9,"value":12}]},` +
		`"tags":{"probability":0,"value":0,"tags":["c","a"]}}`
	if got, _ := json.Marshal(answers[0].Targets); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
