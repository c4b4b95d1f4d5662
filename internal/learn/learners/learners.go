// Package learners holds the table of learners, and does for a run what is the same for all of them.
package learners

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn"
	"github.com/gradbeam/gradbeam/internal/learn/clustering"
	"github.com/gradbeam/gradbeam/internal/learn/ensemble"
	"github.com/gradbeam/gradbeam/internal/learn/neural"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
)

// Table has the learners by the value of model.preset that asks for each.
// The one with no name takes every other job.
var Table = map[string]learn.Learner{
	"":                    usual{},
	ensemble.PresetBoost:  ensemble.Boost{},
	ensemble.PresetForest: ensemble.Forest{},
	ensemble.PresetTree:   ensemble.Forest{Single: true},

	neural.PresetAutoencoder: neural.Autoencoder{},

	string(clustering.KMeans):    clustering.KMeans,
	string(clustering.Bisecting): clustering.Bisecting,
	string(clustering.Mixture):   clustering.Mixture,
}

// For gives the learner of a job.
func For(j job.Job) learn.Learner {
	if j.Model.Head == job.KeepHead {
		return neural.Kept{}
	}
	return cmp.Or(Table[j.Model.Preset], Table[""])
}

// Complete settles what a job's learner implies about its data. A job that asks for clusters and names no model gets k-means.
func Complete(j job.Job) (job.Job, error) {
	if j.Model.Preset == "" && (j.Data.Task == features.Cluster || j.Model.Clusters > 0) {
		j.Model.Preset = string(clustering.KMeans)
	}
	if c, ok := For(j).(learn.Completer); ok {
		return c.Complete(j)
	}
	if j.Data.Task = j.ImpliedTasks(); j.Data.Task == features.Unlabelled {
		return j, errors.New("`data.task=none` is for an autoencoder, and for a network that computes its own loss")
	}
	if j.Data.Task == features.Cluster {
		return j, fmt.Errorf("the model %s finds no clusters: choose kmeans, bisecting or gmm", j.Model.Preset)
	}
	return j, nil
}

// IsPreset reports whether name is a value of model.preset.
func IsPreset(name string) bool { return Table[name] != nil || architecture.IsPreset(name) }

// Open reads a run that has been profiled, and readies its learner.
func Open(ctx context.Context, folder runfolder.Folder) (*learn.Run, learn.Trainer, error) {
	run, err := readRun(ctx, folder)
	if err != nil {
		return nil, nil, err
	}
	trainer, err := For(run.Record.Job).Open(run)
	return run, trainer, err
}

// OpenLean is Open for the rounds. They meet only records, so they need not hold the names of millions of ids.
func OpenLean(ctx context.Context, folder runfolder.Folder) (*learn.Run, learn.Trainer, error) {
	run, err := readRun(ctx, folder)
	if err != nil {
		return nil, nil, err
	}
	start, able := run.Start.(model.Respecifier)
	if spec := run.Start.Spec().WithoutIDs(); able && spec != nil {
		run.Start, run.Lean = start.WithSpec(spec), true
		predictor.Forget(folder.StartPath())
	}
	trainer, err := For(run.Record.Job).Open(run)
	return run, trainer, err
}

func readRun(ctx context.Context, folder runfolder.Folder) (*learn.Run, error) {
	record, err := folder.ReadRun(ctx)
	if err != nil {
		return nil, err
	}
	index, encoded, err := folder.ReadIndex(ctx)
	if err != nil {
		return nil, err
	}
	start, err := predictor.Shared(ctx, folder.StartPath())
	if err != nil {
		return nil, err
	}
	if start.Scorer == nil {
		return nil, fmt.Errorf("%s was not written by gradbeam", folder.StartPath())
	}
	return &learn.Run{Folder: folder, Record: record, Index: index, Encoded: encoded, Start: start.Scorer}, nil
}
