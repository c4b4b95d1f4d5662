// Package train fits a model inside a Beam pipeline.
package train

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/callsite"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/transforms/infer"
	"github.com/gradbeam/gradbeam/transforms/train/internal/prepare"
	"github.com/gradbeam/gradbeam/transforms/train/internal/rounds"
)

// HeldOut says how a model did on the rows that were kept out of its training.
type HeldOut struct {
	// Rows is how many there were. With none, there are no figures.
	Rows int64
	// Figures are by name: loss and accuracy, among others, for classes, and rmse for numbers.
	Figures map[string]float64
	// Baseline has the figures, on the same rows, of a guess that ignores their columns.
	Baseline map[string]float64
	// FailsBaseline is set if the rows do not show the model to be better than that guess.
	FailsBaseline bool
	// Epoch is how many epochs the model's weights were trained for.
	Epoch float64
}

// Fit trains a model on a bounded PCollection of structs or of table.Batch, and
// returns it for later steps of the same pipeline:
//
//	model := train.Fit(s, customers, train.Label("Churned"), train.WorkDir(dir))
//	scored := infer.Predict(s, model, prospects)
//
// It profiles the rows, chooses whatever the options leave open, and keeps the
// weights that do best on held-out rows. The same rows and options give the same
// model, in whatever order the rows come. The result's HeldOut is a
// PCollection<[HeldOut]> with the figures of those weights.
//
// The work folder becomes a run folder like that of the train command. A
// pipeline that is run again resumes from it, and fails if it holds a run with
// other rows or options, unless [Overwrite] is given. Rows that cannot be used
// are listed in its _rejects folder.
//
// Fit panics if an option is wrong or [WorkDir] is missing.
func Fit(s beam.Scope, rows beam.PCollection, opts ...Option) infer.Model {
	s = s.Scope("train.Fit")
	c, err := configure(opts)
	if err != nil {
		callsite.Panicf("train.Fit: %v", err)
	}
	folder := runfolder.Folder{Dir: c.dir, Attempt: runfolder.NewID(), Untraced: !c.job.Platform.Traced()}

	profiled := prepare.Profile(s, folder, begin(s, folder, c, rows), false)
	encoded := prepare.Encode(s, folder, profiled, false)
	trained := rounds.Train(s, folder, encoded, c.rounds+1, c.job.Platform.Peers)
	done := beam.ParDo(s, &endFn{Folder: folder, KeepBlocks: c.job.Platform.KeepBlocks}, trained)
	return infer.Model{Path: folder.ModelPath(), Ready: done, HeldOut: done}
}
