// Package export writes a trained model as an ONNX file that other runtimes run
// from raw columns. The nodes before the network do what package features does to
// parsed cells, and those after it turn logits into predictions.
package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// inputsKey is the metadata that tells a caller how to prepare each input.
const inputsKey = "gradbeam.inputs"

// Marshal returns the ONNX file, from which nn.UnmarshalONNX reads the bare
// network and metadata. classWeights may be nil. Equal models give equal bytes.
func Marshal(network *nn.Model, spec *features.Spec, classWeights []float32, metadata map[string]string) ([]byte, error) {
	g := &graph{taken: map[string]bool{}}
	inputs := g.declareInputs(spec)
	w := nn.Wrapper{Feeds: g.prepare(spec, inputs)}
	w.Before, g.nodes = g.nodes, nil
	for range network.Outputs() {
		w.Results = append(w.Results, g.unique("logits"))
	}
	w.Outputs = g.answers(w.Results, spec, classWeights)
	w.After = g.nodes
	values, all, err := describeInputs(inputs, metadata)
	if err != nil {
		return nil, err
	}
	w.Inputs = values
	return network.MarshalWrappedONNX(w, all)
}

// describeInputs gives their declarations, and the metadata with their descriptions added.
func describeInputs(inputs []input, metadata map[string]string) (values []nn.ONNXValue, all map[string]string, err error) {
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.absent })
	for _, in := range inputs {
		values = append(values, in.value)
	}
	described, err := json.Marshal(inputs)
	if err != nil {
		return nil, nil, fmt.Errorf("describing the model's inputs: %w", err)
	}
	all = map[string]string{inputsKey: string(described)}
	maps.Copy(all, metadata)
	return values, all, nil
}
