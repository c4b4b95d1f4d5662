// Package prepare takes a run from its source to its blocks, in three passes:
//
//	survey   all rows, to choose the validation rows (only if they come from the same data)
//	profile  the training rows, to settle the features, the job's defaults and the first weights
//	encode   all rows, shuffled into blocks
//
// The profile is made again if it finds a category with more values than it had room for. Room for
// millions in every column would be wasted on those that only number the rows.
//
// Each pass reads the source anew from its splits, so only handles and summaries
// go through the runner. Each leaves its result in the run folder, and is
// skipped if that is there already.
//
// Passes are ordered by a signal: a PCollection<string> of one element. The graph
// is one chain with no side input, since Prism spins while a stage with one runs,
// and Flink and Spark walk every path. So the splits wait in the run folder.
package prepare

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"golang.org/x/sync/errgroup"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/data/holdout"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	coder.Register[input]()
	beam.RegisterDoFn(&groupsFn{})
	register.Function3x1(cutFn)
	beam.RegisterDoFn(&listFn{})
	beam.RegisterDoFn(&gateFn{})
	register.Iter1[input]()
	register.Emitter1[input]()
	register.Emitter2[int64, input]()
}

// input is a split to read. A pass that is skipped sends a blank one, so that the chain goes on.
type input = runfolder.Input

// List cuts the folder's groups of files into splits, stores those, and signals that Profile and Encode can read them.
func List(s beam.Scope, folder runfolder.Folder) beam.PCollection {
	s = s.Scope("prepare.List")
	groups := beam.ParDo(s, &groupsFn{Folder: folder}, beam.Impulse(s))
	inputs := beam.ParDo(s, cutFn, beam.Reshuffle(s, groups))
	return beam.ParDo(s, &listFn{Folder: folder}, beam.GroupByKey(s, inputs))
}

type groupsFn struct{ Folder runfolder.Folder }

func (fn *groupsFn) ProcessElement(ctx context.Context, _ []byte, emit func(input)) error {
	return fn.Folder.ReadGroups(ctx, emit)
}

func cutFn(ctx context.Context, group input, emit func(int64, input)) error {
	splits, err := group.Split.Cut(ctx, 0)
	for _, split := range splits {
		emit(0, input{Split: split, Validation: group.Validation})
	}
	return err
}

type listFn struct{ Folder runfolder.Folder }

func (fn *listFn) ProcessElement(ctx context.Context, _ int64, next func(*input) bool) (string, error) {
	return fn.Folder.Dir, fn.Folder.WriteInputs(ctx, coder.Values(next))
}

// Profile surveys and profiles the inputs once ready signals that they are
// listed. It signals when the folder holds the resolved job and the untrained model.
// A setting that has no effect is refused, but in a search, where it may be for other trials.
func Profile(s beam.Scope, folder runfolder.Folder, ready beam.PCollection, inSearch bool) beam.PCollection {
	s = s.Scope("prepare.Profile")
	surveys := beam.ParDo(s, &surveyFn{Folder: folder}, gate(s, folder, surveyPass, ready))
	signal := beam.ParDo(s, &ruleFn{Folder: folder}, beam.Combine(s, mergeSurveys, surveys))
	for _, pass := range []string{"first", "recount"} {
		s := s.Scope(pass)
		profiles := beam.ParDo(s, &profileFn{Folder: folder}, gate(s, folder, profilePass, signal))
		signal = beam.ParDo(s, &resolveFn{Folder: folder, InSearch: inSearch}, beam.Combine(s, mergeProfiles, profiles))
	}
	return signal
}

// Encode makes the blocks once ready signals that the run is listed and profiled, and signals in turn.
// A dry one stores none.
func Encode(s beam.Scope, folder runfolder.Folder, ready beam.PCollection, dry bool) beam.PCollection {
	s = s.Scope("prepare.Encode")
	parts := beam.ParDo(s, &encodeFn{Folder: folder, Dry: dry}, gate(s, folder, encodePass, ready))
	packed := beam.ParDo(s, &packFn{Folder: folder}, beam.GroupByKey(s, parts))
	return beam.ParDo(s, &indexFn{Folder: folder, Dry: dry}, beam.GroupByKey(s, packed))
}

const (
	surveyPass  = "survey"
	profilePass = "profile"
	encodePass  = "encode"
)

// gate gives the inputs that a pass has to read.
func gate(s beam.Scope, folder runfolder.Folder, pass string, ready beam.PCollection) beam.PCollection {
	s = s.Scope(pass)
	return beam.Reshuffle(s, beam.ParDo(s, &gateFn{folder, pass}, ready))
}

type gateFn struct {
	Folder runfolder.Folder
	Pass   string
}

func (fn *gateFn) ProcessElement(ctx context.Context, _ string, emit func(input)) error {
	run, due, err := isDue(ctx, fn.Folder, fn.Pass)
	if err != nil {
		return err
	}
	if !due || fn.Pass == surveyPass && !holdout.Needed(run.Job) {
		emit(input{})
		return nil
	}
	if fn.Pass == encodePass {
		if err := fn.Folder.RemoveRejects(ctx); err != nil {
			return err
		}
	}
	return fn.Folder.ReadInputs(ctx, func(in input) {
		if fn.Pass == encodePass || !in.Validation {
			emit(in)
		}
	})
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

// read streams an input, showing signs of life, and traces that as a task of a stage.
func read(ctx context.Context, folder runfolder.Folder, stage trace.Stage, in input, use func(table.Batch) error) error {
	defer liveness.Begin()()
	in, err := folder.WithAllFiles(ctx, in)
	if err != nil {
		return err
	}
	tracer := folder.Tracer()
	timer := tracer.StartTask(stage)
	defer func() { tracer.Save(timer.Stop()) }()
	timer.Count(trace.BytesRead, runfolder.StoredBytes(in.Split)+in.StagedBytes)

	// The next batch is read while this one is used, since a compressed file has no other way to keep two cores busy.
	batches := make(chan table.Batch)
	both, running := errgroup.WithContext(ctx)
	both.Go(bundle.Guarded(func() error {
		defer close(batches)
		return folder.ReadRows(running, in, func(b table.Batch) error {
			select {
			case batches <- b:
				return nil
			case <-running.Done():
				return context.Cause(running)
			}
		})
	}))
	both.Go(bundle.Guarded(func() error {
		for b := range batches {
			timer.Lap(trace.Read)
			timer.Count(trace.Rows, int64(b.Len()))
			liveness.Step()
			if err := use(b); err != nil {
				return err
			}
			timer.Lap(trace.Decode)
		}
		return nil
	}))
	return both.Wait()
}
