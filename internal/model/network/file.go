package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/export"
	"github.com/gradbeam/gradbeam/nn"
)

const classWeightsKey = "gradbeam.class_weights"

// Marshal implements [model.Scorer].
func (s *Scorer) Marshal() ([]byte, error) {
	if err := s.validate(); err != nil {
		return nil, fmt.Errorf("saving the model: %w", err)
	}
	metadata, err := model.NewMetadata(s.spec)
	if err != nil {
		return nil, err
	}
	if len(s.classWeights) > 0 {
		weights, err := json.Marshal(s.classWeights)
		if err != nil {
			return nil, fmt.Errorf("saving the model's class weights: %w", err)
		}
		metadata[classWeightsKey] = string(weights)
	}
	metadata[model.ChecksumKey] = s.checksum(metadata)
	return export.Marshal(s.network, s.spec, s.classWeights, metadata)
}

// Read is the [model.Reader] of networks.
func Read(file model.File) (model.Scorer, error) {
	network, _, err := nn.UnmarshalONNX(file.Data, nn.ExternalFiles(file.Beside))
	if err != nil {
		return nil, err
	}
	s := New(network, nil, nil)
	if err := s.restore(file.Metadata); err != nil {
		return nil, model.Damaged(err)
	}
	return s, nil
}

func (s *Scorer) restore(metadata model.Metadata) (err error) {
	if metadata[model.ChecksumKey] != s.checksum(metadata) {
		return errors.New("its weights or features have changed since gradbeam wrote it")
	}
	if s.spec, err = metadata.Spec(); err != nil {
		return err
	}
	if weights, ok := metadata[classWeightsKey]; ok {
		if err := json.Unmarshal([]byte(weights), &s.classWeights); err != nil {
			return fmt.Errorf("its class weights cannot be read: %w", err)
		}
	}
	return s.validate()
}

// checksum covers what ONNX itself cannot show to be damaged: the weights, and
// our metadata.
func (s *Scorer) checksum(metadata model.Metadata) string {
	sum := mix.Hash(mix.String(metadata[model.SpecKey]), mix.String(metadata[classWeightsKey]))
	for _, param := range s.network.Params() {
		weights := s.network.Weights()[param.Offset:][:param.Size()]
		sum = mix.Hash(sum, mix.Bytes(arrow.Float32Traits.CastToBytes(weights)))
	}
	return fmt.Sprintf("%016x", sum)
}

// validate checks that the parts fit each other, so that scoring need not.
func (s *Scorer) validate() error {
	if s.spec == nil {
		return errors.New("it has no features")
	}
	classes := len(s.spec.Label.Classes)
	if s.spec.IsPlain() && (s.spec.Label.Task == features.Regress) != (classes == 0) {
		return fmt.Errorf("its task is %q with %d classes", s.spec.Label.Task, classes)
	}
	unusable := func(w float32) bool { return !(w > 0 && w <= math.MaxFloat32) }
	if n := len(s.classWeights); n > 0 && n != classes || slices.ContainsFunc(s.classWeights, unusable) {
		return fmt.Errorf("its class weights are not %d positive numbers", classes)
	}
	inputs, fed := s.network.Inputs(), s.spec.Inputs()
	if len(inputs) != len(fed) {
		return fmt.Errorf("its network has %d inputs and its features give %d", len(inputs), len(fed))
	}
	for i, in := range inputs {
		if len(in.Shape) == 0 || !slices.Equal(in.Shape[1:], fed[i].Shape) {
			return fmt.Errorf("its network's input %q has shape %v and its features give rows of %v", in.Name, in.Shape, fed[i].Shape)
		}
	}
	scores := 0
	for _, out := range s.network.Outputs() {
		scores += (&features.Label{Shape: out.Shape[min(1, len(out.Shape)):]}).Size()
	}
	if scores != s.spec.Scores() {
		return fmt.Errorf("its network does not give %d outputs a row", s.spec.Scores())
	}
	return nil
}
