package learners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
)

// Resolve fills in what the user left open, from the profile of the training rows. Workers must be set.
func Resolve(ctx context.Context, j job.Job, spec *features.Spec) (job.Job, error) {
	if j.Train.Augment != (job.Augment{}) && !slices.ContainsFunc(spec.Inputs(), features.Input.IsImage) {
		return j, errors.New("train.augment changes images, and this data has none")
	}
	if _, clusters := For(j).(learn.Completer); !clusters && spec.Label.Task == features.Cluster {
		return j, fmt.Errorf("the model %s needs `data.label`", j.Model.Preset)
	}
	spec, err := aimed(j, spec)
	if err != nil {
		return j, err
	}
	if !spec.IsPlain() {
		if j.FirstSet("train.class_weights") != "" {
			return j, errors.New("train.class_weights is for a model that gradbeam builds for one label of classes: use `data.weight`")
		}
		j.Train.Metric = cmp.Or(j.Train.Metric, "loss")
	}
	if j, err = For(j).Resolve(ctx, j, spec); err != nil {
		return j, err
	}
	j.Data.Label, j.Data.Task = spec.Settings()
	j.Train.Metric = cmp.Or(j.Train.Metric, defaultMetric(spec.Label))
	j.Train.Patience = cmp.Or(j.Train.Patience, new(0))
	return j, j.Train.CheckMetric(predictor.FigureNames(spec))
}

// aimed gives the features with the targets and losses that the job asks for.
func aimed(j job.Job, spec *features.Spec) (*features.Spec, error) {
	if aimer, ok := For(j).(learn.Aimer); ok {
		return aimer.Targets(j, spec)
	}
	return spec.WithLosses(j.Train)
}

// Embeds reports whether the job's model learns something for each value of a large category.
func Embeds(ctx context.Context, j job.Job, spec *features.Spec) bool {
	resolved, err := Resolve(ctx, j, spec)
	return err == nil && resolved.Train.Optimizer != ""
}

// CheckEffect refuses a setting that can have no effect on this data. It is for a run or a search that is new.
func CheckEffect(j job.Job, spec *features.Spec) error {
	images := slices.ContainsFunc(spec.Inputs(), features.Input.IsImage)
	text := slices.ContainsFunc(spec.Inputs(), features.Input.IsText)
	switch d := j.Data; {
	case !images && cmp.Or(d.Image.Height, d.Image.Width, d.Image.Channels) != 0:
		return errors.New("data.image.height, width and channels are for images, and this data has none: leave them out")
	case !text && cmp.Or(d.Text.Length, d.Text.Vocabulary) != 0:
		return errors.New("data.text.length and vocabulary are for text, and no column is read as text: leave them out, or name one in data.columns")
	case d.Validation.None && j.Train.Patience != nil && *j.Train.Patience > 0:
		return errors.New("train.patience watches held-out rows, and data.validation is none: leave one of them out")
	}
	return nil
}

func defaultMetric(label features.Label) string {
	switch len(label.Classes) {
	case 0:
		return "rmse"
	case 2:
		return "loss" // accuracy says little when one class is rare
	}
	return "accuracy"
}

// Settle resolves the run's job, and stores it with the untrained model.
func Settle(ctx context.Context, folder runfolder.Folder, run runfolder.Run, spec *features.Spec) (err error) {
	start, err := begin(ctx, &run, spec)
	if err != nil {
		return err
	}
	predictor.Forget(run.Job.Model.From)
	file, err := start.Marshal()
	if err != nil {
		return err
	}
	if err := folder.CheckClaim(ctx); err != nil {
		return err
	}
	if err := storage.WriteFile(ctx, folder.StartPath(), file); err != nil {
		return err
	}
	run.State, run.KernelTier = runfolder.Training, nn.KernelTier()
	return folder.WriteRun(ctx, run)
}

// begin resolves the run's job, and gives its untrained model. A job that names no
// workers comes with one for each slot, of which the learner may use fewer.
func begin(ctx context.Context, run *runfolder.Run, spec *features.Spec) (start model.Scorer, err error) {
	asked, slots := run.Job, run.Job.Train.Workers
	open := run.Requested.Train.Workers == 0 && slots > 1
	if open {
		asked.Train.Workers = 1
	}
	if run.Job, err = Resolve(ctx, asked, spec); err != nil {
		return nil, err
	}
	if spec, err = aimed(run.Job, spec); err != nil {
		return nil, err
	}
	if start, err = For(run.Job).Start(ctx, run.Job, spec); err != nil || !open {
		return start, err
	}
	spread := learn.Spread{Workers: slots}
	if spreader, ok := For(run.Job).(learn.Spreader); ok {
		spread = spreader.Spread(asked, run.Job, start, slots)
		run.WhyWorkers = fmt.Sprintf("training takes %d of the %d slots, since %s", spread.Workers, slots, spread.Reason)
	}
	asked.Train.Workers, asked.Train.Sync = spread.Workers, cmp.Or(spread.Sync, asked.Train.Sync)
	run.Job, err = Resolve(ctx, asked, spec)
	return start, err
}

// Derive settles the run that has begun in folder, unless it is settled, without
// reading the data. It takes the profile of another run, which must have the same
// data settings but for the size of blocks, the same seed and the same model to start from.
func Derive(ctx context.Context, folder runfolder.Folder, profiled *learn.Run) error {
	run, err := folder.ReadRun(ctx)
	if err != nil || run.State != runfolder.Profiling {
		return err
	}
	run.Holdout, run.Counts = profiled.Record.Holdout, profiled.Record.Counts
	return Settle(ctx, folder, run, profiled.Start.Spec())
}
