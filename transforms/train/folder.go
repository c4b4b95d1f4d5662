package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/gradbeam/gradbeam/internal/callsite"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/prepare"
	"github.com/gradbeam/gradbeam/internal/runfolder"
	"github.com/gradbeam/gradbeam/internal/wire"
	"github.com/gradbeam/gradbeam/io/table"
)

func init() {
	register.DoFn3x2[context.Context, []byte, func(*staged) bool, string, error](&beginFn{})
	register.DoFn2x2[context.Context, string, string, error](&endFn{})
}

// begin stages the rows and then opens the run folder for them, as a driver
// would before its job. It gives the signal and the inputs that prepare takes.
func begin(s beam.Scope, folder runfolder.Folder, c config, rows beam.PCollection) (begun, inputs beam.PCollection) {
	files := stage(s.Scope("training"), folder, rows)
	training := beam.ParDo(s, stagedSplit, files)
	var validation beam.PCollection
	if c.validation.IsValid() {
		more := stage(s.Scope("validation"), folder, c.validation)
		validation, files = beam.ParDo(s, stagedSplit, more), beam.Flatten(s, files, more)
	}
	settings, err := json.Marshal(c.job)
	if err != nil {
		callsite.Panicf("train.Fit: %v", err)
	}
	fn := &beginFn{Folder: folder, Job: string(settings), Overwrite: c.overwrite}
	return beam.ParDo(s, fn, beam.Impulse(s), beam.SideInput{Input: files}), prepare.Inputs(s, training, validation)
}

type beginFn struct {
	Folder    runfolder.Folder
	Job       string
	Overwrite bool
}

func (fn *beginFn) ProcessElement(ctx context.Context, _ []byte, next func(*staged) bool) (string, error) {
	err := fn.begin(ctx, wire.Collect(next))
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
	var all staged
	for _, file := range files {
		if file.Rows > 0 {
			all = staged{file.Split, all.Rows + file.Rows, all.Digest + file.Digest}
		}
	}
	if all.Rows == 0 {
		return errors.New("train.Fit was given no rows")
	}
	err := table.ReadSplit(ctx, all.Split, func(b table.Batch) (err error) {
		j.Data, err = j.Data.Bind(b.Record.Schema())
		return err
	})
	if err != nil {
		return err
	}
	if err := fn.Folder.ClaimUnattended(ctx); err != nil {
		return err
	}
	_, err = fn.Folder.Begin(ctx, runfolder.Request{
		Job: j, Fingerprint: fmt.Sprintf("%016x", all.Digest), Slots: 1,
		Overwrite: fn.Overwrite, Remedy: "train.Overwrite()",
	})
	if err != nil {
		_ = fn.Folder.Release(ctx) // the first error is the one to tell
	}
	return err
}

// endFn clears up after the last round.
type endFn struct {
	Folder     runfolder.Folder
	KeepBlocks bool
}

func (fn *endFn) ProcessElement(ctx context.Context, signal string) (string, error) {
	run, err := fn.Folder.ReadRun(ctx)
	if err != nil {
		return signal, err
	}
	if run.State != runfolder.Finished {
		return signal, errors.New("train.Fit ran out of rounds: under sync: step each step takes one, so raise train.Rounds, or use pipelines.Train")
	}
	if !fn.KeepBlocks {
		if err := fn.Folder.RemoveBlocks(ctx); err != nil {
			return signal, err
		}
	}
	if err := fn.Folder.Release(ctx); err != nil && !errors.Is(err, runfolder.ErrClaimLost) {
		return signal, err
	}
	return signal, nil
}
