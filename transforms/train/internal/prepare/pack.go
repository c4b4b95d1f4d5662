package prepare

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/base/liveness"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	coder.Register[packed]()
	beam.RegisterDoFn(&packFn{})
	beam.RegisterDoFn(&indexFn{})
	register.Iter1[part]()
	register.Iter1[packed]()
	register.Emitter2[int64, packed]()
}

// packed is a bucket's blocks or, under countsKey, the counts of all inputs.
type packed struct {
	Key    int64
	Blocks blocks.Set
	Counts counts
}

// packFn makes a bucket's blocks from its pieces.
type packFn struct {
	Folder runfolder.Folder
	bundle bundle.Bundle[packed]
}

func (fn *packFn) ProcessElement(ctx context.Context, key int64, next func(*part) bool, emit func(int64, packed)) {
	if key == countsKey {
		total := packed{Key: key}
		for p := range coder.Values(next) {
			total.Counts = mergeCounts(total.Counts, p.Counts)
		}
		emit(0, total)
		return
	}
	var pieces []blocks.Piece
	for p := range coder.Values(next) {
		pieces = append(pieces, p.Piece)
	}
	fn.bundle.Go(ctx, func(ctx context.Context) (packed, error) {
		start, err := predictor.Shared(ctx, fn.Folder.StartPath())
		if err != nil {
			return packed{}, err
		}
		run, err := fn.Folder.ReadRun(ctx)
		if err != nil {
			return packed{}, err
		}
		defer liveness.Begin()()
		tracer := fn.Folder.Tracer()
		timer := tracer.StartTask(trace.Pack)
		made, err := shuffleOf(fn.Folder, run, start.Spec, int(key%2)).Pack(ctx, pieces)
		timer.Lap(trace.Write)
		timer.Count(trace.Rows, made.Rows())
		timer.Count(trace.BytesWritten, blocks.Bytes(made.Rows(), start.Spec.MeanRecordSize()))
		tracer.Save(timer.Stop())
		return packed{Key: key, Blocks: made}, err
	})
}

func (fn *packFn) FinishBundle(emit func(int64, packed)) error {
	return fn.bundle.Finish(func(p packed) { emit(0, p) })
}

// indexFn commits the blocks, unless the data has changed or too many rows were lost.
type indexFn struct {
	Folder runfolder.Folder
	Dry    bool
}

func (fn *indexFn) ProcessElement(ctx context.Context, _ int64, made func(*packed) bool) (string, error) {
	signal := fn.Folder.Dir
	run, due, err := isDue(ctx, fn.Folder, encodePass)
	if err != nil || !due {
		return signal, err
	}
	start, err := predictor.Shared(ctx, fn.Folder.StartPath())
	if err != nil {
		return signal, err
	}
	all := slices.SortedFunc(coder.Values(made), func(a, b packed) int { return cmp.Compare(a.Key, b.Key) })
	total, all := all[0].Counts, all[1:]
	remedy := "All are listed in " + fn.Folder.RejectsDir() + ": mend them"
	if fn.Dry {
		remedy = "Mend them"
	}
	if err := cmp.Or(fn.Folder.CheckSources(ctx), total.check(run.Job.Data.RejectLimit(), start.Spec.Label.Classes, remedy)); err != nil {
		return signal, err
	}
	if fn.Dry {
		run.Counts.Rejected, run.Counts.Unparsed = total.Lost.Count, total.Notices.UnparsedCells
		run.Counts.FirstReject = total.Lost.First.String()
		return signal, fn.Folder.WriteRun(ctx, run)
	}

	var sets [2]blocks.Set
	for _, p := range all {
		sets[p.Key%2] = append(sets[p.Key%2], p.Blocks...)
	}
	index := runfolder.Index{Training: sets[trainingSet], Validation: sets[validationSet]}
	run.Counts = runfolder.Counts{
		Training: index.Training.Rows(), Validation: index.Validation.Rows(),
		Rejected: total.Lost.Count, Unparsed: total.Notices.UnparsedCells,
	}
	switch {
	case run.Counts.Training == 0:
		return signal, errors.New("no row is left to train on: see " + fn.Folder.RejectsDir())
	case run.Counts.Validation == 0 && run.Job.Data.Validation.Path != "":
		return signal, errors.New("data.validation: " + run.Job.Data.Validation.Path + " has no usable row")
	}
	if err := fn.Folder.WriteRun(ctx, run); err != nil {
		return signal, err
	}
	return signal, fn.Folder.WriteIndex(ctx, index)
}
