package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/network"
)

// PresetAutoencoder is the value of model.preset that asks for an [Autoencoder].
const PresetAutoencoder = "autoencoder"

// Autoencoder is the learner of a network that restores its rows, and needs no label.
type Autoencoder struct{ Learner }

// Complete implements [learn.Completer].
func (Autoencoder) Complete(j job.Job) (job.Job, error) {
	switch {
	case j.Data.Label != "":
		return j, fmt.Errorf("an autoencoder takes no `data.label`: to leave %q out, name it in `data.ignore`", j.Data.Label)
	case j.Data.Task != "" && j.Data.Task != features.Unlabelled:
		return j, errors.New("an autoencoder takes no `data.task`")
	}
	j.Data.Task = features.Unlabelled
	return j, j.Refuse("model.head", "train.fit_head", "train.loss", "train.quantiles")
}

// Targets implements [learn.Aimer]. Categories are restored one-hot, so those of very many values are left out.
func (Autoencoder) Targets(j job.Job, spec *features.Spec) (*features.Spec, error) {
	const mostValues = 1000
	columns := slices.DeleteFunc(slices.Clone(spec.Columns), func(c features.Column) bool {
		return c.Type == features.TypeText || len(c.Vocabulary) > mostValues
	})
	if len(columns) == 0 {
		return nil, errors.New("an autoencoder restores numbers, categories and images, and this data has only text and ids")
	}
	for i := range columns {
		columns[i].Embedded = false
	}
	spec = spec.WithColumns(columns, "an autoencoder restores no text or ids")
	design, err := architecture.Design(j.Model).ResolveAutoencoder(spec.Inputs())
	return spec.WithTargets(
		features.Label{Name: architecture.EmbeddingOutput, Task: features.Unlabelled, Shape: []int{design.Embedding}},
		features.Label{Name: architecture.ScoreOutput, Task: features.Unlabelled, Loss: job.OwnLoss},
	), err
}

// Resolve implements [learn.Learner].
func (Autoencoder) Resolve(_ context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	design, err := architecture.Design(j.Model).ResolveAutoencoder(spec.Inputs())
	if err != nil {
		return j, err
	}
	j.Model = job.Model(design)
	j.Train.LearningRate = cmp.Or(j.Train.LearningRate, 0.002)
	return resolveUsually(j, spec, workload{})
}

// Start implements [learn.Learner].
func (Autoencoder) Start(_ context.Context, j job.Job, spec *features.Spec) (model.Scorer, error) {
	initial, err := architecture.Autoencoder(architecture.Design(j.Model), spec.Inputs(), uint64(j.Train.Seed))
	if err != nil {
		return nil, err
	}
	return network.New(initial, spec, nil), nil
}
