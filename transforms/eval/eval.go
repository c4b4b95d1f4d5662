// Package eval measures a model against labelled rows in a Beam pipeline.
package eval

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/data/rejects"
	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/infer"
	"github.com/gradbeam/gradbeam/transforms/internal/scoring"
)

func init() {
	beam.RegisterDoFn(&tallyFn{})
	beam.RegisterDoFn(&reportFn{})
	register.Emitter1[[]byte]()
}

// An Option changes what Evaluate does.
type Option func(*settings)

type settings struct {
	label, savePath string
	spellings       predictor.Spellings
	limit           table.RejectLimit
	setup           predictor.Setup
	inputs          []string
	slicing         predictor.Slicing
}

// By also gives the figures for each value of a column, as the Report's Slices.
func By(column string) Option {
	return func(set *settings) { set.slicing.By = column }
}

// Threshold predicts the positive one of two classes from this probability up, in place of 0.5.
func Threshold(probability float64) Option {
	return func(set *settings) { set.slicing.Threshold = &probability }
}

// Feeding is exported only for the evaluate command, and may change in any release.
func Feeding(ref predictor.Ref, inputs []string) Option {
	return func(set *settings) { set.setup, set.spellings, set.inputs = ref.Setup, ref.Spellings, inputs }
}

// Text names the column that a foreign text model reads, or two with a comma between.
func Text(columns string) Option {
	return func(set *settings) { set.setup.Text.Column = columns }
}

// Precision is [infer.Precision].
func Precision(name string) Option {
	return func(set *settings) { set.setup.Precision = name }
}

// XLA is [infer.XLA].
func XLA(device string, memoryShare float64) Option {
	return func(set *settings) {
		set.setup.Engine, set.setup.Device, set.setup.MemoryShare = "xla", device, memoryShare
	}
}

// WithSpellings reads the rows' text cells by s.
func WithSpellings(s infer.Spellings) Option {
	return func(set *settings) { set.spellings = predictor.Spellings(s) }
}

// MaxRejects fails the pipeline if more rows cannot be used than limit allows, or if none can.
func MaxRejects(limit table.RejectLimit) Option {
	return func(s *settings) { s.limit = limit }
}

// Label names the column of true labels. By default it is named as in training
// or, for a foreign model, "label".
func Label(column string) Option {
	return func(s *settings) { s.label = column }
}

// Save also writes the Report as JSON to a file at path, on any store.
func Save(path string) Option {
	return func(s *settings) { s.savePath = scoring.Abs("eval.Save", path) }
}

// Evaluate scores rows, a bounded PCollection of table.Batch or of structs (see
// [infer.Predict]), and compares the answers with their labels. It returns a
// PCollection<Report> of one element in the global window, which covers all
// windows. Its bits do not depend on the order or batching of the rows.
func Evaluate(s beam.Scope, model infer.Model, rows beam.PCollection, opts ...Option) beam.PCollection {
	s = s.Scope("eval.Evaluate")
	var set settings
	for _, opt := range opts {
		opt(&set)
	}
	ref := predictor.Ref{Path: scoring.Model("eval.Evaluate's model", model.Path), Setup: set.setup, Spellings: set.spellings}
	fn := &tallyFn{Model: ref, Label: set.label, Inputs: set.inputs, Slicing: set.slicing, Limit: set.limit, Job: rand.Text()}
	// FinishBundle can emit only in the global window.
	batches := beam.WindowInto(s, window.NewGlobalWindows(), table.Batches(s, rows))
	tallies := beam.ParDo(s, fn, scoring.After(s, batches, model.Ready))
	return beam.ParDo(s, &reportFn{SavePath: set.savePath, Limit: set.limit}, scoring.Total(s, tallies))
}

// tallyFn emits one marshalled tally a bundle.
type tallyFn struct {
	Model   predictor.Ref
	Label   string
	Inputs  []string
	Slicing predictor.Slicing
	Limit   table.RejectLimit
	Job     string // tells this transform's rejects from others in the process

	model scoring.BundleModel
	tally *metrics.Tally
}

// StartBundle drops what a failed bundle left behind.
func (fn *tallyFn) StartBundle(func([]byte)) { fn.reset() }

func (fn *tallyFn) reset() {
	fn.model.Release()
	fn.tally = nil
}

func (fn *tallyFn) ProcessElement(ctx context.Context, b table.Batch, _ func([]byte)) error {
	model, err := fn.model.Get(ctx, fn.Model)
	if err != nil {
		return err
	}
	if fn.tally == nil {
		fn.tally = model.NewTally()
	}
	b = b.WithFields(slices.Concat(model.Named(predictor.Options{Inputs: fn.Inputs}), model.LabelNames(fn.Label), []string{fn.Slicing.By})...)
	lost, err := model.EvaluateSlices(fn.tally, b, fn.Slicing, fn.Label, fn.Inputs)
	if err != nil || len(lost) == 0 {
		return err
	}
	return rejects.Count(fn.Job, fmt.Sprint(lost[0].Origin), fn.Limit).Add(lost)
}

func (fn *tallyFn) FinishBundle(emit func([]byte)) error {
	defer fn.reset()
	if fn.tally == nil {
		return nil
	}
	data, err := fn.tally.MarshalBinary()
	if err == nil {
		emit(data)
	}
	return err
}

type reportFn struct {
	SavePath string
	Limit    table.RejectLimit
}

func (fn *reportFn) ProcessElement(ctx context.Context, total []byte) (Report, error) {
	figures, err := scoring.Report(total)
	report := recast[Report](figures)
	tooMany := fn.Limit.Exceeded(report.Rejects, report.Rows+report.Rejects)
	noneLeft := fn.Limit != table.RejectLimit{} && report.Rows == 0 && report.Rejects > 0
	switch {
	case noneLeft:
		return report, fmt.Errorf("no row could be used: %d of %[1]d were rejected\nthe first: %s", report.Rejects, report.FirstRejects[0])
	case tooMany:
		return report, fmt.Errorf("%d of %d rows could not be used; mend them or raise data.max_rejects\nthe first: %s",
			report.Rejects, report.Rows+report.Rejects, report.FirstRejects[0])
	case err != nil || fn.SavePath == "":
		return report, err
	}
	return report, jsonfile.WriteLine(ctx, fn.SavePath, report)
}
