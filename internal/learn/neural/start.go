package neural

import (
	"context"
	"fmt"
	"math"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/nn"
)

// loadBase gives the model to fine-tune, or nil.
func loadBase(ctx context.Context, j job.Job) (*predictor.Predictor, error) {
	if j.Model.From == "" {
		return nil, nil
	}
	base, err := predictor.Shared(ctx, j.Model.From)
	if err == nil && base.Network == nil {
		return nil, fmt.Errorf("model %s is no network, so it cannot be fine-tuned", j.Model.From)
	}
	if err == nil && base.Spec != nil && base.Spec.IsKept() {
		return nil, fmt.Errorf("model %s was trained as it is: carry on with `model.head=keep`", j.Model.From)
	}
	return base, err
}

func isForeign(base *predictor.Predictor) bool { return base != nil && base.Spec == nil }

// Start implements [learn.Learner].
func (Learner) Start(ctx context.Context, j job.Job, spec *features.Spec) (model.Scorer, error) {
	base, err := loadBase(ctx, j)
	if err != nil {
		return nil, err
	}
	weights, err := learn.ClassWeights(j.Train.ClassWeights, spec.Label)
	if err != nil {
		return nil, err
	}
	design, head, seed := architecture.Design(j.Model), priorHead(spec.Label, weights), uint64(j.Train.Seed)
	if !spec.IsPlain() {
		head = architecture.Head{Outputs: spec.Scores(), Bias: spec.Guess()}
	}
	var initial *nn.Model
	switch {
	case base == nil:
		initial, err = architecture.Build(design, hollowed(spec.Inputs()), head, seed)
	case !isForeign(base) && spec.SameAnswers(base.Spec):
		initial, err = architecture.CarryOn(design, base.Network)
	default:
		initial, err = architecture.FineTune(design, base.Network, spec.Inputs(), head, seed)
	}
	if err == nil && fixesStatistics(j.Train, spec.Rows) {
		initial, err = initial.WithFixedStatistics()
	}
	if err != nil {
		return nil, err
	}
	return network.New(initial, spec, weights), nil
}

// priorHead starts a classifier at the classes' shares, so that the first rounds
// are not spent learning that a class is rare.
func priorHead(label features.Label, classWeights []float32) architecture.Head {
	bias := make([]float32, len(label.Classes))
	for i, share := range label.Shares {
		if classWeights != nil {
			share *= float64(classWeights[i])
		}
		bias[i] = float32(math.Log(max(share*float64(len(bias)), 1e-9)))
	}
	switch len(bias) {
	case 0:
		return architecture.Head{Outputs: 1}
	case 2:
		return architecture.Head{Outputs: 1, Bias: []float32{bias[1] - bias[0]}}
	default:
		return architecture.Head{Outputs: len(bias), Bias: bias}
	}
}

// With fewer than fewRows, fine-tuning keeps close to the pretrained layers.
const fewRows = 500

// fixesStatistics reports whether a pretrained BatchNorm keeps its own. Those of few rows are
// noisy, and undo the fitted head in more steps than the run has to mend it.
func fixesStatistics(t job.Train, rows int64) bool {
	return t.FitHead != nil && *t.FitHead && rows < fewRows
}
