package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// Kept is the learner of a network that is trained as it is, with its own inputs and outputs.
type Kept struct{ Learner }

// Complete implements [learn.Completer]. With no label named, the outputs find theirs.
func (Kept) Complete(j job.Job) (job.Job, error) {
	switch {
	case j.Model.From == "":
		return j, errors.New("`model.head=keep` trains a network as it is, so the model must be an ONNX file")
	case j.Data.Task == features.Cluster:
		return j, errors.New("a network finds no clusters: choose kmeans, bisecting or gmm")
	case j.Train.FitHead != nil && *j.Train.FitHead:
		return j, errors.New("train.fit_head fits a new head, and this network keeps its own (leave it out)")
	case j.Data.Label == "":
		j.Data.Task = features.Unlabelled
	}
	return j, nil
}

// Features implements [learn.Learner].
func (Kept) Features(ctx context.Context, j job.Job) (options features.Options, _ *features.Spec, err error) {
	kept, err := readKept(ctx, j.Model.From)
	if err != nil {
		return options, nil, err
	}
	options = features.Options{Data: j.Data, Kept: &features.Kept{Network: kept, Train: j.Train}}
	for _, in := range kept.Inputs() {
		if len(in.Shape) == 4 && (in.Shape[1] == 1 || in.Shape[1] == 3) && options.ImageRecipe == nil {
			options.ImageRecipe, err = recipeFor(j.Data.Image, in.Shape[1:], nil)
		}
	}
	return options, nil, err
}

// Resolve implements [learn.Learner].
func (Kept) Resolve(ctx context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	// A smaller network has too few weights to show whether it has been trained.
	const leastPretrained = 100_000
	design, err := architecture.Design(j.Model).Resolve(nil, spec.Rows)
	if err != nil {
		return j, err
	}
	kept, err := readKept(ctx, j.Model.From)
	if err != nil {
		return j, err
	}
	j.Model = job.Model(design)
	w := workload{base: examine(kept), carriedOn: true}
	w.pretrained = !w.base.untrained && len(kept.Weights()) >= leastPretrained
	w.images = slices.ContainsFunc(spec.Inputs(), func(in features.Input) bool { return len(in.Shape) > 2 })
	return resolveUsually(j, spec, w)
}

// RefuseOtherKeys reports a key that j sets and no network has.
func RefuseOtherKeys(j job.Job) error {
	if key := j.FirstSet(slices.Concat(job.TreeKeys, job.ClusterKeys)...); key != "" {
		return fmt.Errorf("`%s` does not apply to a network: leave it out, or choose another model", key)
	}
	return nil
}

// resolveUsually fills in the length and the optimiser, with AdamW's usual decay.
func resolveUsually(j job.Job, spec *features.Spec, w workload) (job.Job, error) {
	w.rows, w.validates = spec.Rows, !j.Data.Validation.None
	if cmp.Or(j.Train.Optimizer, "adamw") == "adamw" {
		j.Train.WeightDecay = cmp.Or(j.Train.WeightDecay, new(float32(0.01)))
	}
	w.resolveLength(&j.Train)
	w.resolveOptimizer(&j.Train)
	err := cmp.Or(RefuseOtherKeys(j), j.Train.ResolveSync())
	return j, err
}

// Start implements [learn.Learner].
func (Kept) Start(ctx context.Context, j job.Job, spec *features.Spec) (model.Scorer, error) {
	initial, err := readKept(ctx, j.Model.From)
	if err == nil {
		initial, err = spec.Fit(initial)
	}
	if err == nil && j.Model.Trainable != "all" {
		initial, err = architecture.CarryOn(architecture.Design(j.Model), initial)
	}
	if err == nil {
		err = checkLearns(initial, spec)
	}
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", j.Model.From, err)
	}
	return network.New(initial, spec, nil), nil
}

// checkLearns tries a step, so that an operator with no gradient is named before any row is encoded.
func checkLearns(m *nn.Model, spec *features.Spec) error {
	trainer, err := nn.NewTrainer(m.WithWeights(slices.Clone(m.Weights())), spec.Loss())
	if err != nil {
		return err
	}
	blank := make([]byte, spec.RecordSize())
	inputs := spec.NewFeeder(job.Augment{}).Feed([][]byte{blank, blank}, nil)
	examples := nn.Examples{Inputs: inputs, Targets: make([]float32, 2*spec.Truths()), Seeds: []uint64{0, 1}}
	_, err = trainer.Gradient(examples, make([]float32, len(m.Weights())))
	return err
}

// lastKept spares each split of the data the import of the same file.
var lastKept struct {
	sync.Mutex
	sum     uint64
	network *nn.Model
}

func readKept(ctx context.Context, path string) (*nn.Model, error) {
	file, err := predictor.Locate(ctx, path)
	if err != nil {
		return nil, err
	}
	if hub.IsCheckpoint(file.Path) {
		return nil, fmt.Errorf("model %s has no ONNX file, which `model.head=keep` needs", path)
	}
	data, err := storage.ReadFile(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	if metadata := model.ReadMetadata(data); metadata.Ours() {
		if spec, err := metadata.Spec(); err != nil || !spec.IsKept() {
			return nil, fmt.Errorf("gradbeam built the model %s, so it keeps its head anyway: leave out `model.head`", path)
		}
	}
	lastKept.Lock()
	defer lastKept.Unlock()
	sum := mix.Bytes(data)
	if lastKept.network != nil && lastKept.sum == sum {
		return lastKept.network, nil
	}
	external := false
	kept, _, err := nn.UnmarshalONNX(data, nn.ForTraining(), nn.ExternalFiles(func(name string) ([]byte, error) {
		external = true // and so may change while this file does not
		return storage.ReadFile(ctx, storage.Join(storage.Dir(file.Path), name))
	}))
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", path, err)
	}
	if !external {
		lastKept.sum, lastKept.network = sum, kept
	}
	return kept, nil
}
