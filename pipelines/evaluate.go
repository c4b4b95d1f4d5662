package pipelines

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/transforms/eval"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

// EvaluateParams says what [Evaluate] does.
type EvaluateParams struct {
	// Job gives the data, the platform and, if it is not the model's own, the label.
	Job Job
	// Model is a run folder or an ONNX file.
	Model   string
	Console Console
}

// Evaluate measures a model on labelled data. It leaves printing the report to the caller.
func Evaluate(ctx context.Context, p EvaluateParams) (report eval.Report, err error) {
	s, err := newScoring(ctx, p.Job, p.Model, p.Console)
	if err != nil {
		return report, err
	}
	label := s.settings.Data.Label
	if err := s.model.CheckEvaluate(s.data.Schema, label); err != nil {
		return report, err
	}
	near := s.modelPath
	if _, err := storage.Stat(ctx, near); err == nil {
		near = storage.Dir(near)
	}
	err = s.run(ctx, "Evaluating", near, &report, func(scope beam.Scope, model infer.Model, rows beam.PCollection, reportPath string) error {
		eval.Evaluate(scope, model, rows, eval.Label(label), eval.Save(reportPath))
		return nil
	})
	switch total := report.Rows + report.Rejects; {
	case err != nil:
		return report, err
	case total == 0:
		return report, fmt.Errorf("%s has no rows to evaluate on", s.settings.Data.Path)
	case report.Rows == 0 || s.settings.Data.RejectLimit().Exceeded(report.Rejects, total):
		return report, fmt.Errorf("%d of %d rows cannot be scored, such as %s\nMend them, or raise data.max_rejects",
			report.Rejects, total, report.FirstRejects[0])
	}
	return report, nil
}
