package pipelines

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/batchscore"
	"github.com/gradbeam/gradbeam/internal/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

// PredictParams says what [Predict] does.
type PredictParams struct {
	// Job gives the data, the platform and, under predict, how a foreign model is fed and read.
	Job Job
	// Model is a run folder or an ONNX file.
	Model string
	// Out is one file if it ends in a format's name, such as .csv, and else a folder of parts in Format.
	Out, Format string
	// Keep names the input columns to write; nil is all of them.
	Keep []string
	// Probabilities adds a column for every class, and Top two for each of the likeliest.
	Probabilities bool
	Top           int
	// Threshold is the probability from which the positive class is predicted; nil is 0.5.
	Threshold *float64
	// Verbatim leaves alone, in a single CSV file, text that a spreadsheet would run as a formula.
	Verbatim bool

	// Date is the day that placeholders such as {date} in paths stand for: 2026-03-01, yesterday, or "" for today.
	Date string
	// Rescore also scores the files whose scores the folder already holds.
	Rescore bool
	// Prune drops the scores of files that have gone from the data's folder.
	Prune bool
	// Table, if set, is the name under which to print a Hive statement for the folder.
	Table string

	Console Console
}

// PredictResult is what a folder's _SUCCESS holds, and `predict --json` prints:
//
//	Rows, Rejects int64 // in the whole output
//	Files         int   // the input files that they came from
//	LastRun       struct {
//		Rows, Rejects, DroppedRows      int64
//		Files, UnchangedFiles           int
//		ModelID                         string
//		FirstRejects                    []table.Reject
//		UnseenCategories, UnparsedCells map[string]int64 // by column
//		Drift                           []struct{ Column string; Score float64; Shifted bool; Summary string }
//	}
type PredictResult = batchscore.Result

// Predict writes the model's prediction for every row, and lists the rows that
// it could not score. Into a folder that it has written before, it scores only
// new and changed files. If it fails, the output's rows stay as they were.
func Predict(ctx context.Context, p PredictParams) (result PredictResult, err error) {
	options := predictor.Options{Keep: p.Keep, AllProbabilities: p.Probabilities, Threshold: p.Threshold, Top: p.Top}
	if p.Out == "" {
		return result, usage(errors.New("no output: give --out NAME.csv for one file, or --out DIR for parts"))
	}
	if err := cmp.Or(options.Check(), p.checkOutput()); err != nil {
		return result, usage(err)
	}
	s, err := newScoring(ctx, p.Job, p.Model, p.Date, p.Console, &p.Out)
	if err != nil {
		return result, err
	}
	if err := s.describe(ctx, p.Keep); err != nil {
		return result, err
	}
	if err := s.model.CheckPredict(s.data.Schema, options); err != nil {
		return result, err
	}
	sink := table.Sink{Path: p.Out, Format: p.Format, Verbatim: p.Verbatim, RejectLimit: s.settings.Data.RejectLimit()}
	if err := makeAbsolute(&sink.Path); err != nil {
		return result, err
	}
	if err := checkApart(sink.Path, s.source.Path, s.data.Files); err != nil {
		return result, err
	}
	run, err := batchscore.Open(ctx, batchscore.Params{
		Model: s.ref, Options: options, Source: s.source, Data: s.data, Sink: sink, Rescore: p.Rescore, Prune: p.Prune,
		Untraced: !s.settings.Platform.Traced(),
	})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	statement, err := p.hiveStatement(run)
	if err != nil {
		return result, err
	}
	if err := s.predict(run); err != nil {
		return result, err
	}
	if result, err = run.Commit(); err != nil {
		return result, err
	}
	p.Console.warnOfTrace(run.KeepTrace(result))
	p.printOutcome(run, result, statement)
	return result, nil
}

func (p PredictParams) checkOutput() error {
	sink := table.Sink{Path: p.Out, Format: p.Format}
	if err := sink.Validate(); err != nil {
		return err
	}
	if sink.IsFile() && (p.Prune || p.Table != "") {
		return errors.New("--prune and --table are for a folder of parts, and --out names one file")
	}
	return nil
}

// predict runs the job, if there is anything to score.
func (s scoring) predict(run *batchscore.Run) (err error) {
	if !run.HasWork() {
		return run.Begin()
	}
	ctx := run.Context()
	runner, err := openThreadedRunner(ctx, s.settings.Platform, s.console)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	if err := run.Begin(); err != nil {
		return err
	}
	return s.showing("Predicting", progressOf(run), func() error {
		return runRecovering(ctx, runner, s.settings.Platform, s.console, run.Scratch(), func(scope beam.Scope) error {
			run.Build(scope)
			return nil
		})
	})
}

// progressOf asks a run how far it has come, the less often the longer that takes.
func progressOf(run *batchscore.Run) func() float64 {
	const restPerLook, longestRest = 50, 10 * time.Second
	var done float64
	var due time.Time
	return func() float64 {
		if began := time.Now(); began.After(due) {
			if now, err := run.Progress(run.Context()); err == nil { // the job reports a store's faults
				done = now
			}
			due = began.Add(min(restPerLook*time.Since(began), longestRest))
		}
		return done
	}
}
