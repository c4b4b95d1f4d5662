package predicting

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/transforms/eval"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

// An Evaluation has the other parts of pipelines.EvaluateParams.
type Evaluation struct {
	Inputs    []string
	Date, By  string
	Threshold *float64
}

// Measured is a report, and the columns that its rows' labels and weights came from, if any.
type Measured struct {
	eval.Report
	Label, Weight string
}

// Evaluate is pipelines.Evaluate.
func Evaluate(ctx context.Context, j job.Job, model string, e Evaluation, c console.Console) (report Measured, err error) {
	inputs := e.Inputs
	j.Predict.Output, j.Predict.Text.Chunk = nil, 0 // a job file may serve predict too
	s, err := newScoring(ctx, j, model, e.Date, c)
	if err != nil {
		return report, err
	}
	label := s.settings.Data.Label
	var others []string
	if s.model.Spec != nil {
		others = slices.DeleteFunc(append(s.model.LabelNames(label), e.By), func(name string) bool { return name == "" })
	}
	if err := s.describe(ctx, others, append([]string{e.By}, inputs...), nil); err != nil {
		return report, err
	}
	if err := s.model.CheckEvaluate(s.data.Schema, label, inputs...); err != nil {
		return report, err
	}
	if err := s.model.CheckSlicing(s.data.Schema, predictor.Slicing{By: e.By, Threshold: e.Threshold}); err != nil {
		return report, err
	}
	options := predictor.EvaluationOptions(label, inputs)
	if err := s.settleInputs(ctx, &options); err != nil {
		return report, err
	}
	if err := s.checkPrecision(ctx, options); err != nil {
		return report, err
	}
	s.tellClasses()
	asked := []eval.Option{eval.Label(label), eval.Feeding(s.ref, options.Inputs), eval.By(e.By)}
	if e.Threshold != nil {
		asked = append(asked, eval.Threshold(*e.Threshold))
	}
	report.Report, err = s.evaluate(ctx, asked)
	report.Label = s.model.LabelColumn(label)
	if report.Weighted {
		report.Weight = s.model.Spec.Weight.Name
	}
	if s.data.Snapshot == nil { // a snapshot's files never change
		if changed := storage.CheckUnchanged(ctx, filesOf(s.data.Files)); errors.Is(changed, storage.ErrChanged) {
			return Measured{}, changed
		}
	}
	if err == nil && report.Rows == 0 {
		err = fmt.Errorf("%s has no rows to evaluate on", s.settings.Data.Path)
	}
	return report, err
}

// tellClasses says how labels that are numbers are matched with a foreign model's few named classes.
func (s scoring) tellClasses() {
	const few = 12
	if s.model.Spec != nil {
		return
	}
	if classes := s.model.ForeignClasses(); len(classes) > 0 && len(classes) <= few && classes[0] != "0" {
		s.console.Notice("Classes, which labels may name or count from 0: %s", strings.Join(classes, ", "))
	}
}

func filesOf(listing storage.Listing) iter.Seq[storage.File] {
	return func(yield func(storage.File) bool) {
		for i := 0; i < listing.Len() && yield(listing.At(i)); i++ {
		}
	}
}

// evaluate runs the job. On a cluster its report comes back by way of the model's folder.
func (s scoring) evaluate(ctx context.Context, asked []eval.Option) (report eval.Report, err error) {
	runner, err := driver.Open(ctx, s.settings.Platform, s.console)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	near := s.ref.Path
	if _, err := storage.Stat(ctx, near); err == nil {
		near = storage.Dir(near)
	}
	dir, remove := driver.ScratchDir(ctx, runner, near)
	defer remove()
	saved := storage.Join(dir, "report.json")
	err = s.showing("Evaluating", nil, func() error {
		supervisor := driver.Supervisor{Runner: runner, Platform: s.settings.Platform, Console: s.console, Scratch: dir}
		return supervisor.Run(ctx, func(scope beam.Scope) {
			eval.Evaluate(scope, infer.Load(scope, s.ref.Path), table.Read(scope, s.source),
				append(asked, eval.Save(saved), eval.MaxRejects(s.settings.Data.RejectLimit()))...)
		})
	})
	if err != nil {
		return report, err
	}
	return jsonfile.Read[eval.Report](ctx, saved)
}
