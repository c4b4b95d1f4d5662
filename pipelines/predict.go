package pipelines

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/metrics"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

// PredictParams says what [Predict] does.
type PredictParams struct {
	// Job gives the data and the platform.
	Job Job
	// Model is a run folder or an ONNX file.
	Model string
	// Out is one file if it ends in .csv, .jsonl or .parquet, and else a folder of parts in Format.
	Out, Format string
	// Keep names the input columns to write; nil is all of them.
	Keep []string
	// Probabilities adds a column for every class.
	Probabilities bool
	// Threshold is the probability from which the positive class is predicted; nil is 0.5.
	Threshold *float64
	// Verbatim leaves alone, in a single CSV file, text that a spreadsheet would run as a formula.
	Verbatim bool
	Console  Console
}

// Predict writes the model's prediction for every row, and lists the rows that
// it could not score. If it fails, it leaves no new output.
func Predict(ctx context.Context, p PredictParams) (summary table.Summary, err error) {
	if p.Out == "" {
		return summary, usage(errors.New("no output: give --out NAME.csv for one file, or --out DIR for parts"))
	}
	s, err := newScoring(ctx, p.Job, p.Model, p.Console)
	if err != nil {
		return summary, err
	}
	options := predictor.Options{Keep: p.Keep, AllProbabilities: p.Probabilities, Threshold: p.Threshold}
	if err := s.model.CheckPredict(s.data.Schema, options); err != nil {
		return summary, err
	}
	sink := table.Sink{Path: p.Out, Format: p.Format, Verbatim: p.Verbatim, RejectLimit: s.settings.Data.RejectLimit()}
	if err := makeAbsolute(&sink.Path); err != nil {
		return summary, err
	}
	if err := checkApart(sink.Path, s.settings.Data.Path, s.data.Files); err != nil {
		return summary, err
	}

	var notices metrics.Notices
	started := false
	err = s.run(ctx, "Predicting", storage.Dir(sink.Path), &notices, func(scope beam.Scope, model infer.Model, rows beam.PCollection, noticesPath string) error {
		if err := sink.Prepare(ctx); err != nil {
			return err
		}
		started = true
		table.Write(scope, sink, infer.Predict(scope, model, rows, p.inferOptions(noticesPath)...).Rows)
		return nil
	})
	if err != nil {
		if started {
			err = errors.Join(err, sink.Discard(context.WithoutCancel(ctx)))
		}
		return summary, err
	}
	if summary, err = sink.Result(context.WithoutCancel(ctx)); err != nil {
		return summary, err
	}
	p.Console.warn(notices.Lines()...)
	printWritten(p.Console, sink, summary)
	return summary, nil
}

func (p PredictParams) inferOptions(noticesPath string) []infer.Option {
	options := []infer.Option{infer.SaveNotices(noticesPath)}
	if p.Keep != nil {
		options = append(options, infer.Keep(p.Keep...))
	}
	if p.Probabilities {
		options = append(options, infer.AllProbabilities())
	}
	if p.Threshold != nil {
		options = append(options, infer.Threshold(*p.Threshold))
	}
	return options
}

func printWritten(c Console, sink table.Sink, summary table.Summary) {
	if summary.Neutralised > 0 {
		c.warn(fmt.Sprintf("%s that a spreadsheet would run as a formula got a leading apostrophe; --verbatim turns that off",
			count(summary.Neutralised, "cell")))
	}
	if summary.Rejects > 0 {
		c.warn(fmt.Sprintf("%s could not be scored, such as %s; see %s", count(summary.Rejects, "row"), summary.FirstRejects[0], sink.RejectsPath()))
	}
	c.result("Wrote %s to %s (%s)", count(summary.Rows, "row"), sink.Path, count(summary.Rejects, "reject"))
}
