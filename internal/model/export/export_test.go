package export_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model/export"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A scenario is a kind of model. Its label is y.
type scenario struct {
	preset       string
	columns      map[string]source
	later        map[string]source // what differs in the scored rows
	missing      []string
	classWeights []float32
	// adjust makes the first column one that only far more data would give.
	adjust func(*features.Column)
}

func sparseOf(length int) func(*features.Column) {
	return func(c *features.Column) {
		sparse := &features.Sparse{Length: length, Scale: 0.5, Apart: []int32{1}, Scales: []float32{3}}
		*c = features.Column{Name: c.Name, Type: c.Type, Open: true, Sparse: sparse}
	}
}

var scenarios = map[string]scenario{
	"table": {
		preset: "mlp", classWeights: []float32{1, 1.5}, missing: []string{"NA", "-999"},
		columns: map[string]source{
			"y": oneOf("no", "yes"), "age": normal.or("", "NA", "-999"), "amount": heavy, "member": oneOf("yes", "no", ""),
			"colour": oneOf("red", "grün", "3", "", "NA"), "shape": oneOf("round", "flat"), "user_id": ids.or(""),
			"when": moment.or(leapDays...).or(""), "v": pair.or("", "[1, null]"), "w": pair.or("[]"),
			"features": normal, "logits": normal, "prediction": normal, "step20": normal,
		},
		later: map[string]source{"colour": oneOf("red", "grün", "gru\u0308n", "3.0", "blue", "NA"), "shape": oneOf("round", "", "new"), "amount": heavy.or("1e30", "-5", "")},
	},
	"placeholders": {preset: "mlp", columns: map[string]source{
		"y": normal, "age": normal.or("-999", "9999").or(""), "height": normal.or("-999"), "until": moment.or("9999-12-31", "9999-12-31 23:59:59", ""),
	}},
	"classes":    {preset: "linear", classWeights: []float32{1, 2, 0.5}, columns: map[string]source{"y": oneOf("a", "b", "007"), "x": normal}},
	"regression": {preset: "mlp", columns: map[string]source{"y": heavy.or("2000000"), "when": moment.or(leapDays...)}},
	"ratings":    {columns: map[string]source{"y": normal, "user_id": ids, "movieId": ids}},
	"hashed ids": {
		columns: map[string]source{"y": normal, "user_id": ids}, later: map[string]source{"user_id": ids.or("", "NA", "new", "neu", "99999")},
		adjust: func(c *features.Column) { c.Buckets = 50 },
	},
	"sparse":          {columns: map[string]source{"y": normal, "v": pair.or("", "[0, null]", "[0, 2]"), "x": normal}, adjust: sparseOf(2)},
	"long and sparse": {preset: "mlp", columns: map[string]source{"y": normal, "v": pair.or("", "[0, null]")}, adjust: sparseOf(70_000)},
	"textcnn":         {preset: "textcnn", columns: map[string]source{"y": oneOf("0", "1"), "review": source(sentence).or(""), "x": normal}},
	"lstm":            {preset: "lstm", columns: map[string]source{"y": oneOf("a", "b", "c"), "review": source(sentence).or("")}},
	"gru":             {preset: "gru", columns: map[string]source{"y": normal, "review": source(sentence).or("")}},
	"image":           {preset: "cnn", columns: map[string]source{"y": oneOf("a", "b", "c"), "image": picture}},
}

// model returns one with random weights, none of them 0.
func (s scenario) model(t *testing.T) *network.Scorer {
	t.Helper()
	batch, _ := generate(s.columns, 600, 1)
	options := features.Options{Data: job.Data{Label: "y", Missing: s.missing}}
	var profile features.Profile
	if err := profile.Add(options, batch); err != nil {
		t.Fatal(err)
	}
	spec := must(profile.Spec(options))
	if len(spec.Dropped) > 0 {
		t.Fatalf("dropped %v", spec.Dropped)
	}
	if s.adjust != nil {
		s.adjust(&spec.Columns[0])
	}
	head := architecture.Head{Outputs: 1}
	if n := len(spec.Label.Classes); n > 2 {
		head.Outputs = n
	}
	built := must(architecture.Build(must(architecture.Design{Preset: s.preset}.Resolve(spec.Inputs(), 600)), spec.Inputs(), head, 1))
	random := rand.New(rand.NewPCG(2, 3))
	for i := range built.Weights() {
		built.Weights()[i] += float32(0.05 * random.NormFloat64())
	}
	return network.New(built, spec, s.classWeights)
}

func write(t *testing.T, folder, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestONNXRuntimeGivesOurPredictions(t *testing.T) {
	python := os.Getenv("GRADBEAM_PYTHON")
	if python == "" {
		t.Skip("set GRADBEAM_PYTHON to an interpreter that has onnx, onnxruntime and pillow")
	}
	arguments := []string{"testdata/run.py"}
	checks := map[string]func(*testing.T){}
	for name, s := range scenarios {
		m, folder := s.model(t), t.TempDir()
		columns := maps.Clone(s.columns)
		maps.Copy(columns, s.later)
		batch, cells := generate(columns, 200, 2)
		write(t, folder, "model.onnx", must(export.Marshal(m.Network(), m.Spec(), m.ClassWeights(), nil)))
		write(t, folder, "cells.json", must(json.Marshal(cells)))
		p := predictor.New(m)
		ours := must(p.Answer(batch, predictor.Options{AllProbabilities: len(m.Spec().Label.Classes) > 0}))
		arguments = append(arguments, folder)
		checks[name] = func(t *testing.T) { wantOutputs(t, folder, &m.Spec().Label, ours) }
	}
	if output, err := exec.CommandContext(t.Context(), python, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for name, check := range checks {
		t.Run(name, check)
	}
}

func wantOutputs(t *testing.T, folder string, label *features.Label, ours predictor.Answers) {
	var theirs struct {
		Prediction                 []any
		Probability, Probabilities []float32
	}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "outputs.json"))), &theirs); err != nil || len(theirs.Prediction) != len(ours.Rows) {
		t.Fatalf("%d predictions for %d rows: %v", len(theirs.Prediction), len(ours.Rows), err)
	}
	for i, value := range ours.Values {
		if math.Abs(theirs.Prediction[i].(float64)-value) > 1e-5*label.Scale {
			t.Fatalf("row %d is %v, want %v", i, theirs.Prediction[i], value)
		}
	}
	for i, class := range ours.Classes {
		if theirs.Prediction[i] != label.Classes[class] {
			t.Fatalf("row %d is %v, want %v", i, theirs.Prediction[i], label.Classes[class])
		}
	}
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-5 }
	if !slices.EqualFunc(theirs.Probability, ours.Probability, near) || !slices.EqualFunc(theirs.Probabilities, ours.Probabilities, near) {
		t.Errorf("the probabilities are\n%v, want\n%v", theirs.Probabilities, ours.Probabilities)
	}
}

func TestTheBareNetworkComesBack(t *testing.T) {
	m := scenarios["table"].model(t)
	file := must(export.Marshal(m.Network(), m.Spec(), m.ClassWeights(), map[string]string{"key": "value"}))
	if !slices.Equal(file, must(export.Marshal(m.Network(), m.Spec(), m.ClassWeights(), map[string]string{"key": "value"}))) {
		t.Error("one model gives two files")
	}
	network, metadata, err := nn.UnmarshalONNX(file)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(network.Weights(), m.Network().Weights()) || len(network.Inputs()) != len(m.Spec().Inputs()) || metadata["key"] != "value" {
		t.Errorf("got inputs %v and the metadata %v", network.Inputs(), slices.Collect(maps.Keys(metadata)))
	}
}
