// Package prepare takes a run from its source to its blocks, in three passes:
//
//	survey   all rows, to choose the validation rows (only if they come from the same data)
//	profile  the training rows, to settle the features, the job's defaults and the first weights
//	encode   all rows, shuffled into blocks
//
// Each pass reads the source anew from its splits, so only handles and summaries
// go through the runner. Each leaves its result in the run folder, and is
// skipped if that is there already.
//
// Passes are ordered by a signal: a PCollection<string> of one element.
package prepare

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/holdout"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/wire"
	"github.com/gradbeam/gradbeam/io/table"
)

func init() {
	wire.Register[input]()
	register.DoFn1x1[table.Split, input](&tagFn{})
	register.DoFn4x1[context.Context, string, func(*input) bool, func(input), error](&gateFn{})
	register.Iter1[input]()
	register.Emitter1[input]()
}

// input is a split of the training data, or of a separate validation set.
type input struct {
	Split      table.Split
	Validation bool
}

// Inputs joins a PCollection<table.Split> of training data with one of
// validation data, if that is valid, for Profile and Encode.
func Inputs(s beam.Scope, training, validation beam.PCollection) beam.PCollection {
	s = s.Scope("prepare.Inputs")
	inputs := beam.ParDo(s, &tagFn{}, training)
	if validation.IsValid() {
		inputs = beam.Flatten(s, inputs, beam.ParDo(s, &tagFn{Validation: true}, validation))
	}
	return inputs
}

type tagFn struct{ Validation bool }

func (fn *tagFn) ProcessElement(split table.Split) input { return input{split, fn.Validation} }

// Profile surveys and profiles the inputs once ready signals that the run has
// begun. It signals when the folder holds the resolved job and the untrained model.
func Profile(s beam.Scope, folder runfolder.Folder, ready, inputs beam.PCollection) beam.PCollection {
	s = s.Scope("prepare.Profile")
	surveys := beam.ParDo(s, &surveyFn{Folder: folder}, gate(s, folder, surveyPass, ready, inputs))
	ruled := beam.ParDo(s, &ruleFn{Folder: folder}, ready, beam.SideInput{Input: beam.Combine(s, mergeSurveys, surveys)})
	profiles := beam.ParDo(s, &profileFn{Folder: folder}, gate(s, folder, profilePass, ruled, inputs))
	return beam.ParDo(s, &resolveFn{Folder: folder}, ruled, beam.SideInput{Input: beam.Combine(s, mergeProfiles, profiles)})
}

// Encode makes the blocks once ready signals that the run is profiled, and signals in turn.
func Encode(s beam.Scope, folder runfolder.Folder, ready, inputs beam.PCollection) beam.PCollection {
	s = s.Scope("prepare.Encode")
	pieces, counts := beam.ParDo2(s, &encodeFn{Folder: folder}, gate(s, folder, encodePass, ready, inputs))
	packed := beam.ParDo(s, &packFn{Folder: folder}, beam.GroupByKey(s, pieces))
	// The shuffle ends the heavy stage before the side input is taken.
	return beam.ParDo(s, &indexFn{Folder: folder}, ready,
		beam.SideInput{Input: beam.Reshuffle(s, packed)}, beam.SideInput{Input: beam.Combine(s, mergeCounts, counts)})
}

const (
	surveyPass  = "survey"
	profilePass = "profile"
	encodePass  = "encode"
)

// gate gives the inputs that a pass has to read, once ready is complete. The
// side input is taken in this light step, since Prism spins while a stage with one runs.
func gate(s beam.Scope, folder runfolder.Folder, pass string, ready, inputs beam.PCollection) beam.PCollection {
	s = s.Scope(pass)
	return beam.Reshuffle(s, beam.ParDo(s, &gateFn{folder, pass}, ready, beam.SideInput{Input: inputs}))
}

type gateFn struct {
	Folder runfolder.Folder
	Pass   string
}

func (fn *gateFn) ProcessElement(ctx context.Context, _ string, inputs func(*input) bool, emit func(input)) error {
	run, due, err := isDue(ctx, fn.Folder, fn.Pass)
	if err != nil || !due || fn.Pass == surveyPass && !holdout.Needed(run.Job) {
		return err
	}
	if fn.Pass == encodePass {
		if err := fn.Folder.RemoveRejects(ctx); err != nil {
			return err
		}
	}
	for in := (input{}); inputs(&in); in = (input{}) {
		if fn.Pass == encodePass || !in.Validation {
			emit(in)
		}
	}
	return nil
}

// isDue reports whether the folder still lacks the result of a pass.
func isDue(ctx context.Context, folder runfolder.Folder, pass string) (runfolder.Run, bool, error) {
	run, err := folder.ReadRun(ctx)
	if err != nil || pass != encodePass {
		return run, run.State == runfolder.Profiling, err
	}
	_, found, err := folder.ReadIndex(ctx)
	return run, run.State == runfolder.Training && !found, err
}

// readingPulse names the one pulse that all reading tasks share; workers' pulses go by their number.
const readingPulse = 1 << 32

// read streams an input, showing signs of life.
func read(ctx context.Context, folder runfolder.Folder, in input, use func(table.Batch) error) error {
	heart := folder.NewHeart(readingPulse)
	return table.ReadSplit(ctx, in.Split, func(b table.Batch) error {
		if err := heart.Beat(ctx, runfolder.Pulse{}); err != nil {
			return err
		}
		return use(b)
	})
}
