package prepare

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/data/holdout"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	coder.Register[holdout.Survey]()
	beam.RegisterDoFn(&surveyFn{})
	register.Function2x1(mergeSurveys)
	beam.RegisterDoFn(&ruleFn{})
	register.Emitter1[holdout.Survey]()
}

type surveyFn struct {
	Folder runfolder.Folder
	bundle bundle.Bundle[holdout.Survey]
}

func (fn *surveyFn) ProcessElement(ctx context.Context, in input, emit func(holdout.Survey)) {
	fn.bundle.Go(ctx, func(ctx context.Context) (survey holdout.Survey, err error) {
		run, err := fn.Folder.ReadRun(ctx)
		if err != nil || in.IsBlank() {
			return survey, err
		}
		if names := holdout.Columns(run.Job); names != nil {
			in.Split.Source.Columns = names
		}
		err = read(ctx, fn.Folder, trace.Survey, in, func(b table.Batch) error { return survey.Add(run.Job, b) })
		return survey, err
	})
	fn.bundle.Drain(emit)
}

func (fn *surveyFn) FinishBundle(emit func(holdout.Survey)) error { return fn.bundle.Finish(emit) }

func mergeSurveys(a, b holdout.Survey) holdout.Survey {
	a.Merge(b)
	return a
}

// ruleFn stores the rule that splits the rows.
type ruleFn struct{ Folder runfolder.Folder }

func (fn *ruleFn) ProcessElement(ctx context.Context, survey holdout.Survey) (string, error) {
	signal := fn.Folder.Dir
	run, due, err := isDue(ctx, fn.Folder, surveyPass)
	if err != nil || !due || !holdout.Needed(run.Job) {
		return signal, err
	}
	if run.Holdout, err = survey.Rule(run.Job); err != nil {
		return signal, err
	}
	return signal, fn.Folder.WriteRun(ctx, run)
}
