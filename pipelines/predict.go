package pipelines

import (
	"context"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/predicting"
	"github.com/gradbeam/gradbeam/transforms/eval"
)

// PredictParams says what [Predict] does.
type PredictParams struct {
	// Job gives the data, the platform and, under predict, how a foreign model is fed and read.
	Job Job
	// Model is a run folder, an ONNX file, hf://ORG/NAME[@REVISION] on the hub, or a folder downloaded from there.
	Model string
	// Out is one file if it ends in a format's name, such as .csv, and else a folder of parts in Format.
	Out, Format string
	// Keep names the input columns to write; nil is all of them.
	Keep []string
	// PartitionBy names columns, the model's too, whose values go into key=value folders and not into the parts.
	PartitionBy []string
	// ModelID adds the column model_id, which holds [PredictRun.ModelID].
	ModelID bool
	// Inputs names, in order, the columns that fill a foreign model's one input.
	Inputs []string
	// Probabilities adds a column for every class, and Top two for each of the likeliest.
	Probabilities bool
	Top           int
	// Threshold is the probability from which the positive class is predicted; nil is 0.5.
	Threshold *float64
	// Explain adds so many of the columns that moved each row's answer most, with their effects.
	Explain int
	// Verbatim leaves alone, in a single CSV file, text that a spreadsheet would run as a formula.
	Verbatim bool

	// Date is the day that placeholders such as {date} in paths stand for: 2026-03-01, yesterday, or "" for today.
	Date string
	// Rescore also scores the files whose scores the folder already holds.
	Rescore bool
	// Prune drops the scores of files that have gone from the data's folder.
	Prune bool
	// Copies says what a copy of scored files is: "same" keeps their scores, and
	// "add" scores it too. By default it is an error.
	Copies string
	// Table, if set, is the name under which to print a Hive statement for the folder.
	Table string

	Console Console
}

// PredictResult is what a folder's _SUCCESS holds, and `predict --json` prints.
type PredictResult struct {
	Rows    int64      `json:"rows"`    // in the whole output
	Rejects int64      `json:"rejects"` // likewise
	Files   int        `json:"files"`   // the input files that they came from
	LastRun PredictRun `json:"last_run"`
}

// PredictRun is what one call of [Predict] did.
type PredictRun struct {
	Rows           int64  `json:"rows"`
	Rejects        int64  `json:"rejects"`
	Files          int    `json:"files"`
	UnchangedFiles int    `json:"unchanged_files"` // scored before, and passed over
	DroppedRows    int64  `json:"dropped_rows"`    // earlier scores that were taken out
	ModelID        string `json:"model_id"`
	Precision      string `json:"precision,omitempty"` // of a network on gradbeam's own kernels
	Snapshot       string `json:"snapshot,omitempty"`  // the version of a Delta Lake or Iceberg table

	Neutralised  int64          `json:"neutralised,omitempty"` // cells that looked like formulas
	FirstRejects []table.Reject `json:"first_rejects,omitempty"`
	eval.Notices
	Drift []Drift `json:"drift,omitempty"` // the most changed column first
}

// Drift says how far a column's values are from those in training.
type Drift struct {
	Column  string  `json:"column"`
	Score   float64 `json:"score"`   // the population stability index
	Shifted bool    `json:"shifted"` // the score is high, and too high for chance
	Summary string  `json:"summary"` // the largest change, in words
}

// Predict writes the model's prediction for every row, and lists the rows that
// it could not score. Into a folder that it has written before, it scores only
// new and changed files. If it fails, the output's rows stay as they were.
func Predict(ctx context.Context, p PredictParams) (PredictResult, error) {
	result, err := predicting.Predict(ctx, predicting.Params{
		Job: p.Job.settings, Model: p.Model, Out: p.Out, Format: p.Format, Verbatim: p.Verbatim, PartitionBy: p.PartitionBy, ModelID: p.ModelID,
		Options: predictor.Options{Keep: p.Keep, Inputs: p.Inputs, AllProbabilities: p.Probabilities, Threshold: p.Threshold, Top: p.Top, Explain: p.Explain},
		Date:    p.Date, Rescore: p.Rescore, Prune: p.Prune, Copies: p.Copies, Table: p.Table, Console: console.Console(p.Console),
	})
	last := result.LastRun
	run := PredictRun{
		Rows: last.Rows, Rejects: last.Rejects, Files: last.Files, UnchangedFiles: last.UnchangedFiles, DroppedRows: last.DroppedRows,
		ModelID: last.ModelID, Precision: last.Precision, Snapshot: last.Snapshot,
		Neutralised: last.Neutralised, FirstRejects: last.FirstRejects, Notices: eval.Notices(last.Notices),
	}
	for _, d := range last.Drift {
		run.Drift = append(run.Drift, Drift(d))
	}
	return PredictResult{Rows: result.Rows, Rejects: result.Rejects, Files: result.Files, LastRun: run}, err
}

// EvaluateParams says what [Evaluate] does.
type EvaluateParams struct {
	// Job gives the data, the platform and, if it is not the model's own, the label.
	// Under predict it says how a foreign model is fed and read.
	Job Job
	// Model and Inputs are as in [PredictParams].
	Model  string
	Inputs []string
	// By names a column for each of whose values the figures are given too.
	By string
	// Threshold is as in [PredictParams].
	Threshold *float64
	// Date is the day that placeholders in paths stand for, as in [PredictParams].
	Date    string
	Console Console
}

// Evaluate measures a model on labelled data. It leaves printing the report to the caller.
func Evaluate(ctx context.Context, p EvaluateParams) (eval.Report, error) {
	measured, err := p.measure(ctx)
	return measured.Report, err
}

func (p EvaluateParams) measure(ctx context.Context) (predicting.Measured, error) {
	asked := predicting.Evaluation{Inputs: p.Inputs, Date: p.Date, By: p.By, Threshold: p.Threshold}
	return predicting.Evaluate(ctx, p.Job.settings, p.Model, asked, console.Console(p.Console))
}
