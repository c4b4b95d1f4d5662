package network

import (
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

// withoutLoss leaves out the outputs that are only for training, if view has the network's own.
func (s *Scorer) withoutLoss(view *nn.Model) *nn.Model {
	labels := s.spec.Targets()
	own := slices.EqualFunc(view.Outputs(), labels, func(out nn.ValueInfo, l *features.Label) bool { return out.Name == l.Output })
	var names []string
	for _, l := range labels {
		if !l.Hidden {
			names = append(names, l.Output)
		}
	}
	if !own || len(names) == len(labels) {
		return view
	}
	answers, err := view.WithOutputs(names...)
	if err != nil {
		panic(fmt.Sprintf("a network lacks some of its own outputs: %v", err))
	}
	return answers
}

// appendScores appends one row of each result.
func appendScores(scores []float32, results []nn.Tensor, slot int) []float32 {
	for _, result := range results {
		width := (len(result.Floats) + len(result.Ints) + len(result.Bools)) / result.Shape[0]
		for i := slot * width; i < (slot+1)*width; i++ {
			switch {
			case result.Floats != nil:
				scores = append(scores, result.Floats[i])
			case result.Ints != nil:
				scores = append(scores, float32(result.Ints[i]))
			case result.Bools[i]:
				scores = append(scores, 1)
			default:
				scores = append(scores, 0)
			}
		}
	}
	return scores
}

// Judge implements [model.Judge]. A kept network's own loss may compare the rows of a batch, so it gets them in batches.
func (s *Scorer) Judge(records [][]byte, visit func(i int, scores []float32)) error {
	const batch = 32
	if !s.spec.IsKept() || !slices.ContainsFunc(s.spec.Targets(), func(l *features.Label) bool { return l.Loss == job.OwnLoss }) {
		return s.Score(records, visit)
	}
	feeder := s.spec.NewFeeder(job.Augment{})
	var scores []float32
	for first := 0; first < len(records); first += batch {
		some := records[first:min(first+batch, len(records))]
		results, err := s.network.Run(feeder.Feed(some, nil)...)
		if err != nil {
			return fmt.Errorf("running the model: %w", err)
		}
		for slot := range some {
			scores = appendScores(scores[:0], results, slot)
			visit(first+slot, scores)
		}
	}
	return nil
}

// Shifted implements [model.Shifter], by the bias of the head. A kept network stays as it is.
func (s *Scorer) Shifted(by []float32) (model.Scorer, error) {
	if s.spec.IsKept() {
		return s, nil
	}
	weights := slices.Clone(s.network.Weights())
	bias := weights[len(weights)-len(by):]
	for i, shift := range by {
		bias[i] += shift
	}
	return New(s.network.WithWeights(weights), s.spec, s.classWeights), nil
}

// Weights implements [model.Lender] for a kept network.
func (s *Scorer) Weights() ([]byte, error) {
	if !s.spec.IsKept() {
		return nil, nil
	}
	tensors := map[string]nn.Tensor{}
	for _, p := range s.network.Params() {
		tensors[p.Name] = nn.Tensor{Shape: p.Shape, Floats: s.network.Weights()[p.Offset:][:p.Size()]}
	}
	return safetensors.Marshal(tensors, map[string]string{"format": "pt"})
}

// Tell implements [model.Teller].
func (s *Scorer) Tell() []string {
	lost := slices.DeleteFunc(slices.Clone(s.network.Params()), nn.Param.IsNamed)
	if !s.spec.IsKept() || len(lost) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The export has renamed %d of the network's tensors, such as %q, so they cannot go back into its module. "+
		"PyTorch keeps the names with optimize=False, or with dynamo=False and do_constant_folding=False.", len(lost), lost[0].Name)}
}
