package nn

import (
	"bytes"
	"maps"
	"strings"
	"testing"
)

// clashingWrapper uses the names of the model's own values, and their prefix.
func clashingWrapper() Wrapper {
	return Wrapper{
		Inputs: []ONNXValue{{Name: "logits", Type: ONNXString, Shape: []int{-1, 1, 28, 28}}},
		Before: []ONNXNode{{
			Operator: "ai.onnx.ml.LabelEncoder", Inputs: []string{"logits"}, Outputs: []string{"network/image"},
			Attributes: map[string]any{"keys_strings": []string{"ink"}, "values_floats": []float32{1}},
		}},
		Feeds:   []string{"network/image"},
		Results: []string{"dense1.weight"},
		After:   []ONNXNode{{Operator: "Softmax", Inputs: []string{"dense1.weight"}, Outputs: []string{"image"}}},
		Outputs: []ONNXValue{{Name: "image", Type: ONNXFloat32, Shape: []int{-1, 10}}},
	}
}

func TestAWrappedModelComesBackBare(t *testing.T) {
	m, metadata := fashionMLP(), map[string]string{"key": "value"}
	back, got, err := UnmarshalONNX(must(m.MarshalWrappedONNX(clashingWrapper(), metadata)))
	if err != nil || !maps.Equal(got, metadata) {
		t.Fatalf("got %v, %v", got, err)
	}
	if !bytes.Equal(must(back.MarshalONNX(nil)), must(m.MarshalONNX(nil))) {
		t.Error("the model that came back gives another file")
	}
}

func TestAWrongWrapperIsRefused(t *testing.T) {
	for want, damage := range map[string]func(*Wrapper){
		"0 feeds":                       func(w *Wrapper) { w.Feeds = nil },
		`reads "ink", which nothing`:    func(w *Wrapper) { w.Feeds[0] = "ink" },
		`"logits" is empty or given`:    func(w *Wrapper) { w.Results[0] = "logits" },
		"attribute axis cannot be a []": func(w *Wrapper) { w.After[0].Attributes = map[string]any{"axis": []bool{}} },
	} {
		w := clashingWrapper()
		damage(&w)
		if _, err := fashionMLP().MarshalWrappedONNX(w, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
