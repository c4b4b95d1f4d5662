package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/callsite"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/learners"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

func init() {
	beam.RegisterDoFn(&beginFn{})
	beam.RegisterDoFn(&endFn{})
	beam.RegisterType(reflect.TypeFor[HeldOut]())
}

// begin stages the rows and then opens the run folder for them, as a driver
// would before its job. It signals that they are listed there.
func begin(s beam.Scope, folder runfolder.Folder, c config, rows beam.PCollection) beam.PCollection {
	// The blank file has beginFn run, and say so, even if there are no rows.
	files := []beam.PCollection{beam.Create(s, staged{}), stage(s.Scope("training"), folder, rows, false)}
	if c.validation.IsValid() {
		files = append(files, stage(s.Scope("validation"), folder, c.validation, true))
	}
	settings, err := json.Marshal(c.job)
	if err != nil {
		callsite.Panicf("train.Fit: %v", err)
	}
	fn := &beginFn{Folder: folder, Job: string(settings), Overwrite: c.overwrite}
	return beam.ParDo(s, fn, beam.GroupByKey(s, beam.AddFixedKey(s, beam.Flatten(s, files...))))
}

type beginFn struct {
	Folder    runfolder.Folder
	Job       string
	Overwrite bool
}

func (fn *beginFn) ProcessElement(ctx context.Context, _ int, next func(*staged) bool) (string, error) {
	err := fn.begin(ctx, slices.Collect(coder.Values(next)))
	if err != nil {
		_ = fn.Folder.RemoveStaged(ctx) // the first error is the one to tell
	}
	return fn.Folder.Dir, err
}

func (fn *beginFn) begin(ctx context.Context, files []staged) error {
	var j job.Job
	if err := json.Unmarshal([]byte(fn.Job), &j); err != nil {
		return err
	}
	j, err := learners.Complete(j)
	if err != nil {
		return err
	}
	var inputs []runfolder.Input
	var digest uint64
	for _, file := range files {
		if !file.IsBlank() {
			inputs, digest = append(inputs, file.Input), digest+file.Digest
		}
	}
	first := slices.IndexFunc(files, func(file staged) bool { return file.Rows > 0 && !file.Validation })
	if first < 0 {
		return errors.New("train.Fit was given no rows")
	}
	err = fn.Folder.ReadRows(ctx, files[first].Input, func(b table.Batch) (err error) {
		j.Data, err = features.Bind(j.Data, b.Record.Schema())
		return err
	})
	if err != nil {
		return err
	}
	if err := fn.Folder.ClaimUnattended(ctx); err != nil {
		return err
	}
	_, err = fn.Folder.Begin(ctx, runfolder.Request{
		Job: j, Fingerprint: fmt.Sprintf("%016x", digest), Slots: 1,
		Overwrite: fn.Overwrite, Remedy: "train.Overwrite()",
	})
	if err == nil {
		err = fn.Folder.WriteInputs(ctx, slices.Values(inputs))
	}
	if err != nil {
		_ = fn.Folder.Release(ctx) // the first error is the one to tell
	}
	return err
}

// endFn clears up after the last round, and tells how the model did.
type endFn struct {
	Folder     runfolder.Folder
	KeepBlocks bool
}

func (fn *endFn) ProcessElement(ctx context.Context, _ string) (HeldOut, error) {
	run, err := fn.Folder.ReadRun(ctx)
	if err != nil {
		return HeldOut{}, err
	}
	if run.State != runfolder.Finished {
		return HeldOut{}, errors.New("train.Fit ran out of rounds: under sync: step each step takes one, so raise train.Rounds, or use pipelines.Train")
	}
	_ = fn.Folder.Tracer().Collect(ctx) // no trace is worth a run
	if !fn.KeepBlocks {
		if err := fn.Folder.RemoveBlocks(ctx); err != nil {
			return HeldOut{}, err
		}
	}
	if err := fn.Folder.Release(ctx); err != nil && !errors.Is(err, runfolder.ErrClaimLost) {
		return HeldOut{}, err
	}
	return HeldOut{
		Rows: run.Counts.Validation, Figures: run.Outcome.Validation, Baseline: run.Outcome.Baseline,
		FailsBaseline: run.FailsBaseline(), Epoch: run.Outcome.BestEpoch,
	}, nil
}
