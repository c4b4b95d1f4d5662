package prepare

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/blocks"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/rejects"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/bundle"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	coder.Register[part]()
	beam.RegisterDoFn(&encodeFn{})
	register.Emitter2[int64, part]()
}

// The two sets of examples. A bucket's key is 2 × its number + its set.
const (
	trainingSet = iota
	validationSet
)

// countsKey takes the counts of rows along the way that the pieces go.
const countsKey = -1

type encoded struct {
	pieces [2][]blocks.Piece
	counts counts
}

// encodeFn turns an input into spill files, and emits their pieces by bucket.
type encodeFn struct {
	Folder runfolder.Folder
	Dry    bool
	bundle bundle.Bundle[encoded]
}

func (fn *encodeFn) ProcessElement(ctx context.Context, in input, emit func(int64, part)) {
	fn.bundle.Go(ctx, func(ctx context.Context) (encoded, error) { return encodeInput(ctx, fn.Folder, in, fn.Dry) })
	fn.bundle.Drain(func(e encoded) { e.emit(emit) })
}

func (fn *encodeFn) FinishBundle(emit func(int64, part)) error {
	return fn.bundle.Finish(func(e encoded) { e.emit(emit) })
}

func (e encoded) emit(emit func(int64, part)) {
	for set, pieces := range e.pieces {
		for _, p := range pieces {
			emit(int64(2*p.Bucket+set), part{Piece: p})
		}
	}
	emit(countsKey, part{Counts: e.counts})
}

func encodeInput(ctx context.Context, folder runfolder.Folder, in input, dry bool) (out encoded, err error) {
	run, err := folder.ReadRun(ctx)
	if err != nil || in.IsBlank() {
		return out, err
	}
	start, err := predictor.Shared(ctx, folder.StartPath())
	if err != nil {
		return out, err
	}
	e := encoder{
		spec: start.Spec, seed: mix.Hash(uint64(run.Job.Train.Seed), mix.String("shuffle")),
		counts: newCounts(len(start.Spec.Label.Classes)),
		log:    rejectLog{path: folder.RejectsPath(idOf(in))},
		lost:   countRejects(folder, run, encodePass, in), dry: dry,
	}
	defer e.log.abort()
	for set := range e.sets {
		e.sets[set] = shuffleOf(folder, run, start.Spec, set).NewSpiller()
	}

	err = read(ctx, folder, trace.Encode, in, func(b table.Batch) error {
		if in.Validation {
			return e.encode(ctx, validationSet, b)
		}
		training, held, err := run.Holdout.Split(run.Job, b)
		if err != nil {
			return err
		}
		if err := e.encode(ctx, trainingSet, training); err != nil || len(held) == 0 {
			return err
		}
		validation := b.Keep(held)
		validation.Rejects = nil
		return e.encode(ctx, validationSet, validation)
	})
	for set := 0; err == nil && set < len(e.sets); set++ {
		out.pieces[set], err = e.sets[set].Close(ctx)
	}
	if err != nil {
		return out, err
	}
	out.counts = e.counts
	return out, e.log.commit()
}

// shuffleOf goes by the profile alone, so that the blocks are the same whenever they are made.
func shuffleOf(folder runfolder.Folder, run runfolder.Run, spec *features.Spec, set int) blocks.Shuffle {
	s := blocks.Shuffle{Dir: folder.BlocksDir(), FeatureBytes: spec.RecordSize(), Tails: spec.HasTails()}
	s.Bytes = blocks.Bytes(spec.Rows, spec.MeanRecordSize())
	s.Blocks = blocks.Count(s.Bytes, run.Job.Data.BlockMB)
	if set == validationSet {
		s.Blocks, s.Bytes = 1+s.Blocks/4, s.Bytes/4
	}
	return s
}

// countRejects begins an input's share of a pass's rejects.
func countRejects(folder runfolder.Folder, run runfolder.Run, pass string, in input) *rejects.Counter {
	return rejects.Count(folder.Attempt+pass, fmt.Sprint(idOf(in)), run.Job.Data.RejectLimit())
}

// idOf is the same each time that an input is read, so a retry replaces its rejects.
func idOf(in input) uint64 {
	return mix.String(fmt.Sprint(in.Validation, in.Split.Source.Path, in.Split.Pieces, in.Staged))
}

type encoder struct {
	spec   *features.Spec
	seed   uint64
	sets   [2]*blocks.Spiller
	counts counts
	log    rejectLog
	lost   *rejects.Counter
	dry    bool
}

func (e *encoder) encode(ctx context.Context, set int, b table.Batch) error {
	use := features.Training
	if set == validationSet {
		use = features.Evaluating
	}
	rows, err := e.spec.Encode(b, use)
	if err != nil {
		return err
	}
	lost := b.WithRejects(rows.Rejects...).Rejects
	e.counts.add(rows, lost)
	if err := e.lost.Add(lost); err != nil || e.dry {
		return err
	}
	for i, row := range rows.Rows {
		origin := b.Origins[row]
		example := blocks.Example{
			Key:    mix.Hash(e.seed, uint64(origin.File), uint64(origin.Row)),
			Target: rows.Targets[i], Weight: 1, Features: rows.Records[i],
		}
		if rows.Weights != nil {
			example.Weight = rows.Weights[i]
		}
		if err := e.sets[set].Add(ctx, example); err != nil {
			return err
		}
	}
	return e.log.write(ctx, lost)
}
